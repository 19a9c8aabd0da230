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

// Score is the definition of a row's score. The conversion rounds each product,
// which forbids the compiler to fuse it with the addition.
func (w Weights) Score(x []float64) float64 {
	s := 0.0
	for j, wj := range w.W[:len(x)] {
		s += float64(wj * x[j])
	}
	return s + w.B
}

// Distance returns score / norm(W), the signed distance to the boundary of a
// point with that score. It is not finite when every weight is zero.
func (w Weights) Distance(score float64) float64 {
	largest := 0.0
	for _, wj := range w.W {
		largest = max(largest, math.Abs(wj))
	}
	// Powers of two are taken out first, so that no square overflows or vanishes.
	_, normExp := math.Frexp(largest)
	squares := 0.0
	for _, wj := range w.W {
		scaled := math.Ldexp(wj, -normExp)
		squares += float64(scaled * scaled)
	}
	fraction, scoreExp := math.Frexp(score)
	return math.Ldexp(fraction/math.Sqrt(squares), scoreExp-normExp)
}

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool {
	return math.Abs(v) <= math.MaxFloat64
}
