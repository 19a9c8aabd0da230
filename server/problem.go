package server

import (
	"strings"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/evaluate"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/lift"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// problem is the rows of a request, ready for an algorithm.
type problem struct {
	shape
	task   *dataset.Task
	origin *lift.Origin  // of the task's rows; nil at degree 1
	held   *dataset.Task // nil without a holdout
}

// taskRowBytes covers what a run keeps for each row: its class, its sign and its place
// in the order.
const taskRowBytes = 32

// shapeOf returns the shape of a new model for set.
func (c *call) shapeOf(set *dataset.Set, positive, degreeField string, degree int32) (shape, error) {
	labeling, err := set.Labeling(positive)
	if err != nil {
		return shape{}, err
	}
	return c.newShape(labeling, set.FeatureNames, degreeField, degree)
}

// newTask gives set the features and the classes of s. Faults name field as its place.
func (c *call) newTask(s shape, field string, set *dataset.Set) (task *dataset.Task, origin *lift.Origin, err error) {
	if err := c.lease.Take(field, taskRowBytes*float64(set.X.Rows())); err != nil {
		return nil, nil, err
	}
	if set, err = set.Select(field, s.lift.Inputs, c.lease); err != nil {
		return nil, nil, err
	}
	if task, err = set.Task(field, s.Labeling); err != nil || s.lift.Degree == 1 {
		return task, nil, err
	}
	task.X, err = s.lift.Matrix(c.ctx, set.X, c.lease)
	return task, &lift.Origin{Lift: s.lift, X: set.X}, err
}

const testField = "holdout.test"

// holdOut sets the problem's held-out rows, from set itself or from elsewhere.
func (c *call) holdOut(p *problem, set *dataset.Set, h *pb.Holdout, seed uint64) error {
	switch fraction := h.GetFraction(); {
	case h == nil:
		return nil
	case (h.GetTest() == nil) == (h.Fraction == nil):
		return fault.Invalid("holdout", "set one of holdout.test and holdout.fraction")
	case h.GetTest().GetPositive() != "":
		return fault.Invalid(testField+".positive", "the test rows take the classes of the run")
	case h.GetTest() != nil:
		test, err := c.dataset(testField, h.GetTest())
		if err == nil {
			p.held, _, err = c.newTask(p.shape, testField, test)
		}
		return inTest(err)
	case !(0 < fraction && fraction < 1):
		return fault.Invalid("holdout.fraction", "%v is not above 0 and below 1", fraction)
	}
	if err := c.lease.Take("holdout.fraction", 2*taskRowBytes*float64(set.X.Rows())); err != nil {
		return err
	}
	training, held := evaluate.Split(p.task, set.Group, h.GetFraction(), seed)
	if len(held) == 0 {
		return fault.Invalid("holdout.fraction", "no row or group can be held out and leave each class a row to train on")
	}
	p.task, p.held = p.task.With(training), p.task.With(held)
	return nil
}

// inTest says of a fault in some row that it is a row of the test set.
func inTest(err error) error {
	return fault.Restate(err, func(f *fault.Error) {
		if f.Row != fault.NoRow && !strings.HasPrefix(f.Field, testField) {
			f.Field = testField
		}
	})
}
