package scan

import (
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// sparsePass is a scan of sparse rows of two classes, with fixed weights. Any number of goroutines may use it.
type sparsePass struct {
	backend         *backend
	x               *linear.Matrix
	y               []int8
	h               linear.Hyperplane
	minScore, bound float64 // the latter on rounding
	ahead           int
	packed          *packedRows // may be nil
	rough           []float32   // the weights for that
}

// scan passes over up to count visits while y*s is surely above minScore. If it stops at one, it returns a y*s that is on
// the same side of minScore and of 0 as the defined one, or NaN if it cannot tell.
func (p *sparsePass) scan(visits []int32, count int) (passed int, ys float64) {
	if p.packed == nil {
		return p.scanWhole(visits, count)
	}
	for ; passed < count; passed++ {
		more, ys, within := p.packed.scan(p, visits[passed:], count-passed)
		if passed += more; passed == count || p.settles(ys, within) {
			return passed, ys
		}
		if more, ys = p.scanWhole(visits[passed:][:1], 1); more == 0 {
			return passed, ys
		}
	}
	return count, 0
}

// scanWhole is scan on the rows as they are.
func (p *sparsePass) scanWhole(visits []int32, count int) (passed int, ys float64) {
	indices, starts := p.x.Compressed()
	passed, ys = p.backend.scanSparse(indices, starts, p.x.Values(), p.y, visits, p.h.W, p.h.B, p.minScore+p.bound, count, p.ahead)
	if !p.settles(ys, p.bound) {
		return passed, math.NaN()
	}
	return passed, ys
}

// settles reports whether a y*s that may be off by so much is surely below minScore, and has its sign.
func (p *sparsePass) settles(ys, within float64) bool {
	return ys < p.minScore-within && math.Abs(ys) > within
}
