package train

import (
	"slices"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// learner is the state of a run, which the rules act on.
type learner struct {
	Settings
	observer Observer
	task     *dataset.Task
	rule     rule
	units    []*unit
	weights  kernel.Classifier // a view of the units'
	scaled   []float64

	epochs, updates, visits int64
}

// newLearner tells the observer of the start.
func newLearner(task *dataset.Task, settings Settings, observer Observer) (*learner, error) {
	features, scaler := task.X.Features(), settings.Scaler
	l := &learner{Settings: settings, observer: observer, scaled: make([]float64, features)}
	if l.Prior.Sums != nil && !l.Average {
		// The run goes on from the mean.
		l.Prior.Running, l.Prior.Sums, l.Prior.AveragedVisits = nil, nil, 0
	}
	start, units := settings.start(len(task.Classes), features), scaler
	if l.Prior.Running != nil {
		start, units = l.Prior.Running, l.Prior.Scaler
	} else if l.Init == GivenStart {
		units = nil
	}
	l.weights = rescale(start, units, nil)
	if l.Init == GivenStart && l.Prior.Sums == nil {
		l.weights = l.Given.Clone() // Scaling them and folding them back could round.
	}
	for k, own := range rescale(start, units, scaler) {
		if !l.weights[k].Finite() {
			return nil, fault.NotFinite(fault.NoRow, "a starting weight")
		}
		u := &unit{scaler: scaler, own: own, folded: make([]float64, features)}
		if l.Prior.Sums != nil {
			sum := l.Prior.Sums[k]
			u.sum = &Sum{rescale(kernel.Classifier{sum.Weights}, l.Prior.Scaler, scaler)[0], sum.Visits}
		} else if l.Average {
			u.sum = &Sum{Weights: kernel.Weights{W: make([]float64, features)}}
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
		return l.Rate / float64(l.Prior.Updates+l.updates+1)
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
	if l.Scaler != nil {
		l.Scaler.Apply(l.scaled, z.W)
		z.W = l.scaled
	}
	return z
}

// add adds step*z to hyperplane k, because of row.
func (l *learner) add(k int, step float64, z kernel.Weights, row int) error {
	if !l.units[k].add(step, z, l.Prior.AveragedVisits+l.visits) {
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
	result := Result{Stop: stop, Epochs: l.epochs, Updates: l.updates, Weights: l.weights.Clone(), State: l.state()}
	if l.Average {
		result.Running = result.Weights
	}
	if result.State.AveragedVisits > 0 {
		result.Weights = result.State.Weights()
	}
	if slices.ContainsFunc(result.Weights, func(w kernel.Weights) bool { return !w.Finite() }) {
		return Result{}, fault.NotFinite(fault.NoRow, "the mean of the weights")
	}
	return result, nil
}
