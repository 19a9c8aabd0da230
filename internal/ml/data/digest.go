package data

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Digest is a checksum of labelled rows. It is a sum, so their order does not matter, and the digests of two sets
// add up to that of both. Saved models hold one, so its definition must not change.
type Digest uint64

func hashOf(x []float64) uint64 {
	return xxhash.Sum64(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 8*len(x)))
}

// DigestOf returns the digest of a problem. If its matrix is that of set, which may be nil, no row is read again.
func DigestOf(p *Problem, set *Set) (d Digest) {
	hash := func(row int32) uint64 { return hashOf(p.X.Row(int(row))) }
	if set != nil && set.X == p.X {
		hash = func(row int32) uint64 { return set.hash[row] }
	}
	for _, row := range p.Rows {
		d += Digest(hash(row)) * Digest(2*p.Class[row]+1)
	}
	return d
}
