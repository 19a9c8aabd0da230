package kernel

import (
	"math"
	"slices"
)

// Weights is a hyperplane: one weight for each feature, and a bias.
type Weights struct {
	W []float64
	B float64
}

// Clone returns weights that share no memory with w.
func (w Weights) Clone() Weights {
	return Weights{slices.Clone(w.W), w.B}
}

// Equal reports whether two hyperplanes have the same weights and bias.
func (w Weights) Equal(other Weights) bool { return w.B == other.B && slices.Equal(w.W, other.W) }

// Score is the definition of a row's score. The conversion rounds each product,
// which forbids the compiler to fuse it with the addition.
func (w Weights) Score(x []float64) float64 {
	s := 0.0
	for j, wj := range w.W[:len(x)] {
		s += float64(wj * x[j])
	}
	return s + w.B
}

// Finite reports whether all the weights and the bias are finite.
func (w Weights) Finite() bool {
	return Finite(w.B) && !slices.ContainsFunc(w.W, func(wj float64) bool { return !Finite(wj) })
}

// Norm is the length of a vector, as root * 2^exponent, so that it can neither
// overflow nor underflow.
type Norm struct {
	root     float64
	exponent int
}

// NormOf returns the length of w.
func NormOf(w []float64) Norm {
	largest := 0.0
	for _, wj := range w {
		largest = max(largest, math.Abs(wj))
	}
	if !Finite(largest) {
		return Norm{root: math.NaN()}
	}
	_, exponent := math.Frexp(largest)
	squares := 0.0
	for _, wj := range w {
		scaled := math.Ldexp(wj, -exponent)
		squares += float64(scaled * scaled)
	}
	return Norm{math.Sqrt(squares), exponent}
}

// Distance returns score / norm: the signed distance from a point with that score
// to the boundary of weights with this norm. It is not finite if the norm is zero.
func (n Norm) Distance(score float64) float64 {
	fraction, exponent := math.Frexp(score)
	return math.Ldexp(fraction/n.root, exponent-n.exponent) + 0 // adding zero turns -0 into 0
}

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool {
	return math.Abs(v) <= math.MaxFloat64
}
