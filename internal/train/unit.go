package train

import (
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/scale"
)

// unit is one hyperplane in training.
//
// Its plane is always in the user's units, and decides every mistake on the user's
// rows. When standardizing, the updates go to weights of its own, which are folded
// into the plane after each one. Folding rounds, so only then is "converged" true
// of the weights that are reported.
type unit struct {
	plane *kernel.Plane
	sum   *Sum // nil unless averaging

	scaler *scale.Scaler // nil unless standardizing
	own    kernel.Weights
	folded []float64
}

// trained returns the weights that updates are added to.
func (u *unit) trained() kernel.Weights {
	if u.scaler != nil {
		return u.own
	}
	return u.plane.Weights()
}

// inUserUnits takes weights like those of trained. The answer is valid until the
// next call.
func (u *unit) inUserUnits(w kernel.Weights) kernel.Weights {
	if u.scaler != nil {
		return u.scaler.Fold(u.folded, w)
	}
	return w
}

// add adds step*z at the given visit, and reports whether the weights are still
// finite.
func (u *unit) add(step float64, z kernel.Weights, visit int64) bool {
	if u.sum != nil {
		u.sum.extend(u.trained(), visit-1)
	}
	if u.scaler == nil {
		return u.plane.Add(step, z.W, float64(step*z.B))
	}
	addScaled(&u.own, step, z)
	return u.plane.Set(u.inUserUnits(u.own))
}

// addScaled does w += step*z, with each product rounded.
func addScaled(w *kernel.Weights, step float64, z kernel.Weights) {
	for j, zj := range z.W {
		w.W[j] += float64(step * zj)
	}
	w.B += float64(step * z.B)
}
