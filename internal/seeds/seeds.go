// Package seeds derives all that is random from a request's one seed. Each use has
// a stream of its own, so that choosing one leaves the others as they were.
package seeds

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Stream is a use of random numbers.
type Stream uint64

// The streams. Their numbers are part of every seeded run, and must not change.
const (
	Start Stream = iota + 1
	Order
	Holdout
	Refine
	Trial
	Radial
	Folds
	Bootstrap
)

// New returns the stream's generator.
func (s Stream) New(seed uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(s)))
}

// Job returns a generator for one of many jobs, which its indices name. It does not
// depend on which thread takes the job, or when.
func (s Stream) Job(seed uint64, indices ...int64) *rand.Rand {
	key := binary.LittleEndian.AppendUint64([]byte{byte(s)}, seed)
	for _, index := range indices {
		key = binary.LittleEndian.AppendUint64(key, uint64(index))
	}
	sum := sha256.Sum256(key)
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}
