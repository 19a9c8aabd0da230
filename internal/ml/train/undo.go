package train

import "github.com/perceptron/perceptron/internal/ml/linear"

// undoable takes back a step that has made a weight overflow, and the visit that called for it.
type undoable struct {
	weights
	trainer *Trainer
	saved   [2]struct {
		running, scaled linear.Hyperplane
		sum             Sum
	}
}

func (u *undoable) Apply(step *linear.Step) bool {
	state, i := &u.trainer.state, 0
	save := func(to *linear.Hyperplane, from linear.Hyperplane) {
		to.W, to.B = linear.Gather(to.W, from.W, step.At), from.B
	}
	for k := range step.Changes {
		saved := &u.saved[i]
		save(&saved.running, state.Weights[k])
		if state.Scaler != nil {
			save(&saved.scaled, state.Scaled[k])
		}
		if i++; state.Sums != nil {
			save(&saved.sum.Hyperplane, state.Sums[k].Hyperplane)
			saved.sum.Visits = state.Sums[k].Visits
		}
	}
	if u.weights.Apply(step) {
		return true
	}
	u.undo(step)
	return false
}

func (u *undoable) undo(step *linear.Step) {
	state, i := &u.trainer.state, 0
	restore := func(to *linear.Hyperplane, from linear.Hyperplane) {
		linear.Scatter(to.W, from.W, step.At)
		to.B = from.B
	}
	for k := range step.Changes {
		saved := &u.saved[i]
		u.trainer.scanner.SetHyperplane(k, saved.running, step.At)
		if state.Scaler != nil {
			restore(&state.Scaled[k], saved.scaled)
		}
		if i++; state.Sums != nil {
			restore(&state.Sums[k].Hyperplane, saved.sum.Hyperplane)
			state.Sums[k].Visits = saved.sum.Visits
		}
	}
	u.trainer.moveTo(state.EpochVisits - 1)
}
