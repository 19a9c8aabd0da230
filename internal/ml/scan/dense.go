package scan

import (
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

const (
	// blockValues bounds the values that one call into assembly reads. Assembly
	// cannot be preempted, so this bounds the wait for a cancel or for the
	// garbage collector to some tens of microseconds.
	blockValues = 1 << 17
	// prefetchValues is how far ahead of the scan rows are fetched: 16 KiB.
	prefetchValues = 1 << 11
	// visitWork is what a visit costs beside its features, counted in features.
	visitWork = 16
	// widest is the float64 values in the widest vector.
	widest = 8
)

// denseRows is what a scanner knows of its rows.
type denseRows struct {
	x                *linear.Matrix
	y                []int8
	columnMaxAbs     []float64 // padded
	squaredNormBound float64   // of any z
	block            int       // blockValues, in rows
	fusion           fusion
}

func (r *denseRows) bind(x *linear.Matrix, y []int8, features int) {
	if x.Sparse() || x.Features() != features || len(y) != x.Rows() {
		panic("scan: rows do not match weights or labels")
	}
	r.x, r.y, r.columnMaxAbs, r.block = x, y, PaddedZeros(features), max(1, blockValues/(features+visitWork))
	copy(r.columnMaxAbs, x.MaxAbs())
	r.squaredNormBound = dot(r.columnMaxAbs, r.columnMaxAbs) + 1
	r.fusion.x, r.fusion.y, r.fusion.features, r.fusion.ahead = x.Values(), y, features, max(1, prefetchValues/(features+visitWork))
}

// set copies h to a padded hyperplane. It returns a bound on the sum of magnitudes in any row's score.
func (r *denseRows) set(b *backend, to *linear.Hyperplane, h linear.Hyperplane) (terms float64) {
	copy(to.W, h.W[:len(to.W)])
	to.B = h.B
	// Adding -0 times a magnitude changes no bit, not even the sign of a zero.
	return b.add(to.W, r.columnMaxAbs, r.columnMaxAbs, math.Copysign(0, -1)) + math.Abs(to.B)
}

// add is [linear.Hyperplane.Add] on a padded hyperplane, and returns what set does.
func (r *denseRows) add(b *backend, to *linear.Hyperplane, size float64, z linear.Hyperplane) (terms float64) {
	to.B += float64(size * z.B)
	return b.add(to.W, z.W[:len(to.W)], r.columnMaxAbs, size) + math.Abs(to.B)
}

// PaddedZeros returns n zeros, with more zeros behind them up to a whole number of
// the widest vectors, so that assembly needs no mask to read or write them.
func PaddedZeros(n int) []float64 {
	return make([]float64, n, Padded(n))
}

// RoundingBound takes a bound on the sum of magnitudes in any row's score. It is +Inf if a sum could overflow.
//
// A sum of d+1 rounded terms, in any order and fused or not, is within about
// (d+1) * 2^-53 of that bound from the true value, so two such sums are within
// twice that of each other. The result doubles it again, to cover the rounding of
// the bound and of the comparisons, and adds a constant for products that
// underflow.
func RoundingBound(terms float64, features int) float64 {
	if terms < math.MaxFloat64/2 {
		return terms*(float64(features+2)*0x1p-51) + 0x1p-1000
	}
	return math.Inf(1)
}
