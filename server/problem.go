package server

import (
	"strings"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/evaluate"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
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
func (c *call) shapeOf(set *dataset.Set, d *pb.Dataset, degreeField string, degree int32) (shape, error) {
	labeling, err := set.Labeling(d.GetPositive(), label.Case(d.GetLabelCase()))
	if err != nil {
		return shape{}, err
	}
	return c.newShape(labeling, set.FeatureNames, degreeField, degree)
}

// newTask gives set the features and the classes of s. Faults name field as its place.
func (c *call) newTask(s shape, field string, set *dataset.Set) (task *dataset.Task, origin *lift.Origin, err error) {
	if _, task, err = c.selectTask(s, field, set); err == nil {
		origin, err = c.liftTask(s, task)
	}
	return task, origin, err
}

// selectTask returns set with just the inputs of s, and its task before any lift.
func (c *call) selectTask(s shape, field string, set *dataset.Set) (_ *dataset.Set, task *dataset.Task, err error) {
	if err := c.lease.Take(field, taskRowBytes*float64(set.X.Rows())); err != nil {
		return nil, nil, err
	}
	if set, err = set.Select(field, s.lift.Inputs, c.lease); err == nil {
		task, err = set.Task(field, s.Labeling)
	}
	return set, task, err
}

// liftTask replaces the rows of task with their monomials.
func (c *call) liftTask(s shape, task *dataset.Task) (origin *lift.Origin, err error) {
	if s.lift.Degree > 1 {
		origin = &lift.Origin{Lift: s.lift, X: task.X}
		task.X, err = s.lift.Matrix(c.ctx, task.X, c.lease)
	}
	return origin, err
}

const testField = "holdout.test"

// split checks a holdout, and sets the problem's held-out rows if they are a share of its own.
func (c *call) split(p *problem, set *dataset.Set, h *pb.Holdout, seed uint64) error {
	switch fraction := h.GetFraction(); {
	case h == nil:
		return nil
	case (h.GetTest() == nil) == (h.Fraction == nil):
		return fault.Invalid("holdout", "set one of holdout.test and holdout.fraction")
	case h.GetTest().GetPositive() != "":
		return fault.Invalid(testField+".positive", "the test rows take the classes of the run")
	case h.GetTest().GetLabelCase() != pb.LabelCase_LABEL_CASE_UNSPECIFIED:
		return fault.Invalid(testField+".label_case", "the test rows follow dataset.label_case")
	case h.GetTest() != nil:
		return nil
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
