package scan

import (
	"math"
	"math/bits"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// roughByFeature is like [ByFeature] in float32, and only says whether a row is surely no mistake.
type roughByFeature struct {
	of      linear.Classifier
	weights []float32
	sums    []float32 // as many as a feature has weights
}

// roughStride returns the room for a feature's weights, so that a few never straddle a line of the cache.
func roughStride(classes int) int {
	if classes > 2*widest {
		return classes
	}
	return 1 << bits.Len(uint(classes-1))
}

func newRoughByFeature(c linear.Classifier) *roughByFeature {
	stride := roughStride(len(c))
	r := &roughByFeature{c, linear.Allocate[float32](stride*len(c[0].W) + widest), make([]float32, stride, Padded(stride))}
	const block = 1 << 8 // features, whose weights stay in the cache until every class has written its own
	for from, features := 0, len(c[0].W); from < features; from += block {
		for k, h := range c {
			for j, w := range h.W[from:min(from+block, features)] {
				r.weights[(from+j)*stride+k] = float32(w)
			}
		}
	}
	return r
}

// follow copies the weights of class k at some indices, or at all if at is nil.
func (r *roughByFeature) follow(k int, at []int32) {
	into, stride, w := r.weights[k:], len(r.sums), r.of[k].W
	for j := 0; at == nil && j < len(w); j++ {
		into[j*stride] = float32(w[j])
	}
	for _, j := range at {
		into[int(j)*stride] = float32(w[j])
	}
}

// leastLead returns a lower bound on the true lead of a row's own class. No weight may pass largest in magnitude.
func (r *roughByFeature) leastLead(x linear.Vector, own int, largest float64) float64 {
	clear(r.sums[:cap(r.sums)])
	chosen.sumRoughRows(r.sums, r.weights, x.Indices, x.Values[:len(x.Indices)])
	rival, size, n := int64(math.MinInt64), 0.0, float64(len(x.Values))
	for _, v := range x.Values {
		size += math.Abs(v)
	}
	for k := range r.of {
		if rank := rankOf(float64(r.sums[k]) + r.of[k].B); k != own {
			rival = max(rival, rank)
		}
	}
	// A term is rounded twice on its way in, and up to n times in the sum. Any of those may underflow.
	within := 1.01*0x1p-24*(n+2)*largest*size + 0x1p-149*(n*(largest+1)+size)
	return float64(r.sums[own]) + r.of[own].B - valueOfRank(rival) - 2*within
}
