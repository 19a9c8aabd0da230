package train

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/kernel"
)

// absolute adds the smallest whole multiple of rate*y*z that leaves the row no
// mistake.
type absolute struct {
	fixed
	trial kernel.Weights
}

func (r *absolute) learn(row int) error {
	step, z := r.rate()*r.y(row), r.z(row)
	return r.update(r.multiple(step, z, row)*step, z, row)
}

// multiple searches by trial, because the textbook's floor(-y*s / (rate*|z|^2)) + 1
// can be wrong either way once the update and the score are rounded.
func (r *absolute) multiple(step float64, z kernel.Weights, row int) float64 {
	if step == 0 || z.B == 0 && !slices.ContainsFunc(z.W, func(v float64) bool { return v != 0 }) {
		return 1 // No multiple can move the score.
	}
	tooFew, enough := 0.0, 1.0
	for r.stillCalls(enough*step, z, row) {
		tooFew, enough = enough, 2*enough
	}
	for {
		middle := math.Floor(tooFew/2 + enough/2)
		switch {
		case middle <= tooFew || middle >= enough:
			return enough
		case r.stillCalls(middle*step, z, row):
			tooFew = middle
		default:
			enough = middle
		}
	}
}

// stillCalls reports whether the row would call for another update after this one.
// A score that overflows does not, which ends the search.
func (r *absolute) stillCalls(step float64, z kernel.Weights, row int) bool {
	u := r.units[0]
	r.trial.W, r.trial.B = append(r.trial.W[:0], u.trained().W...), u.trained().B
	addScaled(&r.trial, step, z)
	s := u.inUserUnits(r.trial).Score(r.task.X.Row(row))
	return kernel.Finite(s) && r.y(row)*s <= r.MinScore
}
