package train

import (
	"context"
	"strings"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// Online is one endless cyclic epoch, over rows that come in parts. It predicts each
// row before it learns from it.
type Online struct {
	Observer
	learner  *learner
	previous kernel.Classifier // the weights before the update in hand
	own      kernel.Classifier // likewise, in the scaler's units
	scores   []float64
	errors   int64
}

// NewOnline tells the observer of the start. The settings may call for no limit or
// order, nor for the batch rule.
func NewOnline(labeling dataset.Labeling, features int, settings Settings, observer Observer) (*Online, error) {
	o := &Online{Observer: observer}
	l, err := newLearner(dataset.NewTask(kernel.NewMatrix(features, 0), labeling, nil), settings, o)
	if err != nil {
		return nil, err
	}
	l.epochs = 1
	o.learner, o.previous, o.scores = l, l.weights.Clone(), make([]float64, len(l.weights))
	for _, u := range l.units {
		o.own = append(o.own, u.own.Clone())
	}
	return o, nil
}

// Learn visits the rows of part. Updates and faults number the rows over all parts.
// After a fault, all stands as it did before that row.
func (o *Online) Learn(ctx context.Context, part *dataset.Task) error {
	l := o.learner
	before := l.visits
	l.bind(part)
	_, err := l.epoch(ctx, part.Rows)
	return fault.Restate(err, func(f *fault.Error) {
		if f.Kind == fault.KindNotFinite {
			f.Row += int(before)
			f.Cause = strings.Replace(f.Cause, "settings.standardize", "smaller features", 1) // It needs all the rows.
			l.visits, l.weights = int64(f.Row), o.previous.Clone()
			for k, own := range o.own {
				l.units[k].own = own.Clone()
			}
			l.bind(part)
		}
	})
}

// Updated judges the prediction. Under every rule a wrong one calls for an update,
// so no other row need be looked at.
func (o *Online) Updated(u Update) error {
	task := o.learner.task
	if predicted, _ := o.previous.Predict(task.X.Row(u.Row), o.scores); predicted != int(task.Class[u.Row]) {
		o.errors++
	}
	o.previous.CopyFrom(u.Weights)
	for k := 0; o.learner.Scaler != nil && k < len(o.own); k++ {
		o.own[k : k+1].CopyFrom(kernel.Classifier{o.learner.units[k].own})
	}
	u.Row = int(u.Visits - 1)
	return o.Observer.Updated(u)
}

// Tally returns the rows so far, and how many of them were predicted wrongly.
func (o *Online) Tally() (rows, errors int64) { return o.learner.visits, o.errors }

// Result returns the weights so far.
func (o *Online) Result() (Result, error) { return o.learner.result(EndOfInput) }
