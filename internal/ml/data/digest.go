package data

import (
	"math"
	"math/bits"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Digest is a checksum of labelled rows. It is a sum, so their order does not matter, and the digests of two sets
// add up to that of both. Saved models hold one, so its definition must not change.
type Digest uint64

// HashOf is a sum over the values that are not 0, so a row has the same hash whether it is dense or sparse.
func HashOf(x linear.Vector) (sum uint64) {
	const odd = 0x9e3779b97f4a7c15
	mix := func(a, b uint64) uint64 {
		high, low := bits.Mul64(a, b)
		return high ^ low
	}
	if x.Indices == nil {
		key := uint64(odd) // (2*j+1)*odd
		for _, v := range x.Values {
			sum += mix(math.Float64bits(v+0), key) // Adding zero turns -0 into 0.
			key += 2 * odd % (1 << 64)
		}
	}
	for i, j := range x.Indices {
		sum += mix(math.Float64bits(x.Values[i]+0), uint64(2*j+1)*odd)
	}
	return mix(sum+odd, 0xd6e8feb86659fd93)
}

// DigestOf returns the digest of a problem. If it has the features of set, which may be nil, no row is read again.
func DigestOf(p *Problem, set *Set) (d Digest) {
	hash := func(row int32) uint64 { return HashOf(p.X.Vector(int(row))) }
	if set != nil && (set.X == p.X || !set.Named) {
		hash = func(row int32) uint64 { return set.hash[row] }
	}
	for _, row := range p.Rows {
		d += Digest(hash(row)) * Digest(2*p.Class[row]+1)
	}
	return d
}
