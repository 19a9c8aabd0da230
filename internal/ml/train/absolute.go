package train

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// absolute adds the smallest whole multiple of rate*y*z that leaves the row no mistake.
type absolute struct {
	online
	stillMistaken func(row int, after *linear.Step) bool
}

// Mistake searches by trial, because the textbook's floor(-y*s / (rate*|z|^2)) + 1
// can be wrong either way once the update and the score are rounded.
func (r absolute) Mistake(m *scan.Mistake, rate float64) *linear.Step {
	times := func(multiple float64) *linear.Step { return m.Towards(multiple * rate) }
	if rate == 0 || m.Z.B == 0 && !slices.ContainsFunc(m.Z.W, func(v float64) bool { return v != 0 }) {
		return times(1) // No multiple can move the score.
	}
	tooFew, enough := 0.0, 1.0
	for r.stillMistaken(m.Row, times(enough)) {
		tooFew, enough = enough, 2*enough
	}
	for {
		switch middle := math.Floor(tooFew/2 + enough/2); {
		case middle <= tooFew || middle >= enough:
			return times(enough)
		case r.stillMistaken(m.Row, times(middle)):
			tooFew = middle
		default:
			enough = middle
		}
	}
}

// newTrial returns a function that reports whether a row would call for another update after a step. A score that
// overflows does not, which ends the search.
func (t *Trainer) newTrial() func(row int, after *linear.Step) bool {
	var trial linear.Hyperplane // of just the weights that the step changes
	return func(row int, after *linear.Step) bool {
		now := t.weights.Weights()[0]
		trial = linear.Hyperplane{W: linear.Gather(trial.W, now.W, after.At), B: now.B}
		trial.Add(after.Sign()*after.Size, after.Z)
		if t.state.Scaler != nil {
			trial = t.state.Scaler.FoldAt(trial.W, trial, after.At)
		}
		s := trial.Score(t.row(row).Values)
		return linear.Finite(s) && float64(t.problem.Y[row])*s <= t.settings.MinScore
	}
}
