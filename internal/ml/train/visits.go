package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Visit is one look at a row, before any update that it causes. Its slices are valid until the next one.
type Visit struct {
	Number, Epoch int64
	Row, Class    int
	X             linear.Vector
	Scores        linear.Scores
	Mistake       bool // the row calls for an update
}

// Visits lists the visits of a run from its events. It walks the same order with its own copy of the weights, so the
// run is no different for being listed.
type Visits struct {
	problem *data.Problem
	orders  orders
	earlier int64 // the epochs that earlier runs have drawn
	trigger scan.Trigger
	weights linear.Classifier
	changed []float64
	last    Visit
}

// NewVisits returns the visits of a trainer that has made none.
func NewVisits(t *Trainer) *Visits {
	return &Visits{
		problem: t.problem, orders: newOrders(t.settings, t.problem.Rows), earlier: t.state.Earlier.Epochs,
		trigger: t.trigger, weights: t.state.Weights.Clone(),
	}
}

// Follow takes each of the run's events in turn. It hands list the visits since the last one whose numbers are from first
// to last.
func (v *Visits) Follow(ctx context.Context, e *Event, first, last int64, list func(*Visit) error) error {
	rows, at := int64(len(v.problem.Rows)), &v.last
	for at.Number = max(at.Number+1, first); at.Number <= min(e.Visits, last); at.Number++ {
		at.Epoch = (at.Number-1)/rows + 1
		order, err := v.orders.of(ctx, v.earlier+at.Epoch)
		if err != nil {
			return err
		}
		at.Row = int(order[(at.Number-1)%rows])
		at.Class, at.X = int(v.problem.Class[at.Row]), v.problem.X.Vector(at.Row)
		at.Scores = v.weights.ScoreOf(at.Scores, at.X)
		at.Mistake = v.trigger.Fires(at.Scores, at.Class)
		if err := list(at); err != nil {
			return err
		}
	}
	if at.Number = e.Visits; e.Kind != Updated {
		return nil
	}
	for k := range e.Hyperplanes {
		v.changed = linear.Gather(v.changed, e.Weights[k].W, e.Changed)
		linear.Scatter(v.weights[k].W, v.changed, e.Changed)
		v.weights[k].B = e.Weights[k].B
	}
	return nil
}

// Made returns the number of visits before the last event.
func (v *Visits) Made() int64 { return v.last.Number }
