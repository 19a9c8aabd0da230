package separate

import "math"

// Bounds is the terms of the convergence theorem, each rounded to the safe side. One that
// is not known, or that a float64 cannot hold, is zero.
//
// The theorem is about real numbers, and training rounds. Let u = 2^-53, and take the rate as 1. After k updates the
// weights are at most about sqrt(k*M) long. So adding a row moves them by up to u*(sqrt(k) + 1)*sqrt(M) more than it
// should, and a row that is taken for a mistake may have a true y*s of up to (d+1)*u*sqrt(k)*M. Adding these up over
// k updates, with e = 4*u*(k + (d+4)*sqrt(k)) at most 1/16, gives
//
//	(k * (g - 4*u*sqrt(k*M)))^2 * (1 - e)  <=  squared norm  <=  k*M*(1 + e).
//
// The constants leave room for the rounding of the squared norm, and of these formulas.
type Bounds struct {
	SquaredNorm float64 // M, the largest of any z
	Margin      float64 // g, that of some separator of the y*z through the origin
	Features    int     // d
}

const mostRounding = 1.0 / 16

// rounding returns e.
func (b Bounds) rounding(k float64) float64 {
	return 0x1p-51 * (k + float64(float64(b.Features+4)*math.Sqrt(k)))
}

// inRange reports whether v is so far inside the range of a float64 that overflow cannot happen within the updates
// that mostRounding allows, and that underflow is far less than rounding.
func inRange(v float64) bool { return 0x1p-900 <= v && v <= 0x1p900 }

// holdAt reports whether the scores and the steps at a rate are in range.
func (b Bounds) holdAt(rate float64) bool {
	return inRange(rate*b.SquaredNorm) && inRange(rate*math.Sqrt(b.SquaredNorm))
}

// Updates returns the most updates that the fixed increment can make from zero at a rate: M/g^2, and a little for
// rounding. It returns zero if rounding, underflow or overflow could keep the run from converging.
func (b Bounds) Updates(rate float64) float64 {
	if b.Margin == 0 || !b.holdAt(rate) {
		return 0
	}
	// For k above M/g^2, 4*u*sqrt(k*M) is below e*g. The first k past the answer is at most 1.25*M/g^2 + 1, and there
	// the weights would have to be longer than they can be.
	ideal := b.SquaredNorm / b.Margin / b.Margin
	e := b.rounding(float64(1.25*ideal) + 1)
	if !(e <= mostRounding) {
		return 0
	}
	return ideal * (1 + e) / (1 - 2*e)
}

// Limits returns what the squared norm of the weights and the bias lies between, after a number of updates from zero
// at rate. A limit that is not known is NaN.
func (b Bounds) Limits(rate float64, updates int64) (lower, upper float64) {
	k := float64(updates)
	e, squaredStep := b.rounding(k), rate*b.SquaredNorm*rate
	if e > mostRounding || !b.holdAt(rate) || !inRange(squaredStep) {
		return math.NaN(), math.NaN()
	}
	upper = squaredStep * k * (1 + e)
	if b.Margin == 0 {
		return math.NaN(), upper
	}
	length := rate * max(0, b.Margin-0x1p-51*math.Sqrt(k)*math.Sqrt(b.SquaredNorm)) * k
	if !inRange(length * length) {
		return 0, upper
	}
	return length * length * (1 - e), upper
}
