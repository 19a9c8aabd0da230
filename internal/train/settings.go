package train

import (
	"math/rand/v2"
	"time"

	"github.com/perceptron/perceptron/internal/kernel"
)

// Settings is a valid choice of how to train, with no defaults left to fill in.
type Settings struct {
	Rate       float64
	MaxEpochs  int64
	MaxUpdates int64         // 0: no limit
	TimeLimit  time.Duration // 0: no limit
	Order      Order
	Seed       uint64
	Init       Init
	Given      kernel.Weights // the start, when Init is GivenStart
	NoBias     bool
}

// Init says where the weights start.
type Init int

// The starts.
const (
	ZeroStart Init = iota
	RandomStart
	GivenStart
)

// The start and the order draw from separate streams, so that choosing one
// leaves the other as it was.
const (
	startStream = iota + 1
	orderStream
)

func (s Settings) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(s.Seed, stream))
}

// start returns new starting weights.
func (s Settings) start(features int) kernel.Weights {
	if s.Init == GivenStart {
		return s.Given.Clone()
	}
	w := kernel.Weights{W: make([]float64, features)}
	if s.Init == RandomStart {
		rng := s.random(startStream)
		small := func() float64 { return (rng.Float64() - 0.5) * 0.02 }
		for j := range w.W {
			w.W[j] = small()
		}
		if !s.NoBias {
			w.B = small()
		}
	}
	return w
}
