package dataset

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Digest is a checksum of labelled rows. It is a sum, so their order does not matter, and the digests of two sets
// add up to that of both. Saved models hold one, so its definition must not change.
type Digest uint64

// HashOf returns the hash of a row's features.
func HashOf(x []float64) uint64 {
	return xxhash.Sum64(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 8*len(x)))
}

// DigestOf returns the digest of the rows of a task, given the hash of each row of its matrix.
func DigestOf(rows, class []int32, hash []uint64) (d Digest) {
	for _, row := range rows {
		d += Digest(hash[row]) * Digest(2*class[row]+1)
	}
	return d
}
