// Package linear defines rows, hyperplanes, scores and predictions, as plain loops. All faster code must give the
// same bits as these.
package linear

import (
	"math"
	"slices"
)

// Hyperplane is a weight for each feature, and a bias.
type Hyperplane struct {
	W []float64
	B float64
}

// Score is the definition of a row's score. The conversion rounds each product,
// which forbids the compiler to fuse it with the addition.
func (h Hyperplane) Score(x []float64) float64 {
	s := 0.0
	for j, w := range h.W[:len(x)] {
		s += float64(w * x[j])
	}
	return s + h.B
}

// ScoreOf is Score for a row that may be sparse.
func (h Hyperplane) ScoreOf(x Vector) float64 {
	if x.Indices == nil {
		return h.Score(x.Values)
	}
	s, values := 0.0, x.Values[:len(x.Indices)]
	for i, j := range x.Indices {
		s += float64(h.W[j] * values[i])
	}
	return s + h.B
}

// AddAt is Add for a z that has weights only at some indices. If at is nil, it has them all.
func (h *Hyperplane) AddAt(size float64, z Hyperplane, at []int32) {
	if at == nil {
		h.Add(size, z)
		return
	}
	w, values := h.W, z.W[:len(at)]
	for i, j := range at {
		w[j] += float64(size * values[i])
	}
	h.B += float64(size * z.B)
}

// Add does h += size*z, with each product rounded.
func (h *Hyperplane) Add(size float64, z Hyperplane) {
	for j, v := range z.W {
		h.W[j] += float64(size * v)
	}
	h.B += float64(size * z.B)
}

// Clone returns a hyperplane that shares no memory with h.
func (h Hyperplane) Clone() Hyperplane { return Hyperplane{slices.Clone(h.W), h.B} }

// Equal reports whether two hyperplanes have the same weights and bias.
func (h Hyperplane) Equal(other Hyperplane) bool { return h.B == other.B && slices.Equal(h.W, other.W) }

// Finite reports whether all the weights and the bias are finite.
func (h Hyperplane) Finite() bool { return Finite(h.B) && Finite(MaxAbs(h.W)) }

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// FirstNotFinite returns the index of the first value that is infinite or NaN, or -1.
func FirstNotFinite(values []float64) int {
	return slices.IndexFunc(values, func(v float64) bool { return !Finite(v) })
}
