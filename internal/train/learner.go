package train

import (
	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/scale"
)

// learner is the state of a run, which the rules act on.
type learner struct {
	Settings
	observer Observer
	task     *dataset.Task
	rule     rule
	units    []*unit
	weights  kernel.Classifier // a view of the units'
	scaler   *scale.Scaler     // nil unless standardizing
	scaled   []float64

	epochs, updates, visits int64
}

// newLearner tells the observer of the start.
func newLearner(task *dataset.Task, settings Settings, scaler *scale.Scaler, observer Observer) (*learner, error) {
	features := task.X.Features()
	l := &learner{Settings: settings, observer: observer, scaler: scaler, scaled: make([]float64, features)}
	l.weights = settings.start(len(task.Classes), features)
	for k, w := range l.weights {
		u := &unit{scaler: scaler}
		if scaler != nil {
			// Given weights are in the user's units, and the others in those of training.
			u.own, u.folded = w, make([]float64, features)
			if settings.Init == GivenStart {
				u.own = scaler.Unfold(w)
			} else if l.weights[k] = scaler.Fold(u.folded, w); !l.weights[k].Finite() {
				return nil, fault.NotFinite(fault.NoRow, "a starting weight")
			}
		}
		if settings.Average {
			u.average = newAverage(features)
		}
		l.units = append(l.units, u)
	}
	l.bind(task)
	return l, observer.Started(l.weights)
}

// bind turns the learner, with its weights, to the rows of task.
func (l *learner) bind(task *dataset.Task) {
	l.task = task
	var planes []*kernel.Plane
	if task.Y == nil {
		contest := kernel.NewContest(task.X, task.Class, len(task.Classes))
		planes, l.rule = contest.Planes, joint{l, contest}
	} else {
		planes = []*kernel.Plane{kernel.NewPlane(task.X, task.Y)}
		l.rule = l.Rule.apply(fixed{l, planes[0]})
	}
	for k, plane := range planes {
		plane.Set(l.weights[k])
		l.units[k].plane, l.weights[k] = plane, plane.Weights()
	}
}

// rate returns the rate of the next update.
func (l *learner) rate() float64 {
	if l.Schedule == Inverse {
		return l.Rate / float64(l.updates+1)
	}
	return l.Rate
}

// z returns a row as training sees it, and the constant that stands for the bias.
// It is valid until the next call.
func (l *learner) z(row int) kernel.Weights {
	z := kernel.Weights{W: l.task.X.Row(row), B: 1}
	if l.NoBias {
		z.B = 0
	}
	if l.scaler != nil {
		l.scaler.Apply(l.scaled, z.W)
		z.W = l.scaled
	}
	return z
}

// add adds step*z to hyperplane k, because of row.
func (l *learner) add(k int, step float64, z kernel.Weights, row int) error {
	if !l.units[k].add(step, z, l.visits) {
		return fault.NotFinite(row, "a weight")
	}
	l.weights[k] = l.units[k].plane.Weights()
	return nil
}

// update is a whole update for two classes: w += step*z.
func (l *learner) update(step float64, z kernel.Weights, row int) error {
	if err := l.add(0, step, z, row); err != nil {
		return err
	}
	return l.updated(row, 0, 0)
}

// updated counts an update that has been added, and tells the observer.
func (l *learner) updated(row, raised, lowered int) error {
	l.updates++
	err := l.observer.Updated(Update{Number: l.updates, Epoch: l.epochs, Visits: l.visits, Row: row, Raised: raised, Lowered: lowered, Weights: l.weights})
	if err == nil && l.updates == l.MaxUpdates {
		return errMaxUpdates
	}
	return err
}

func (l *learner) result(stop Stop) (Result, error) {
	result := Result{Stop: stop, Epochs: l.epochs, Updates: l.updates, Weights: l.weights.Clone()}
	if !l.Average {
		return result, nil
	}
	result.Running = l.weights.Clone()
	for k, u := range l.units {
		if result.Weights[k] = u.mean(l.visits); !result.Weights[k].Finite() {
			return Result{}, fault.NotFinite(fault.NoRow, "the mean of the weights")
		}
	}
	return result, nil
}
