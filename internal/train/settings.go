package train

import (
	"github.com/perceptron/perceptron/internal/clock"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/scale"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Settings is a valid choice of how to train, with no defaults left to fill in.
type Settings struct {
	Rule     Rule
	Rate     float64
	Schedule Schedule
	MinScore float64
	Order    Order
	Seed     uint64
	Init     Init
	Given    kernel.Classifier // the start, when Init is GivenStart
	NoBias   bool
	Average  bool
	Scaler   *scale.Scaler // nil unless standardizing
	Prior    State         // of the model that the run goes on from

	MaxEpochs  int64
	MaxUpdates int64        // 0: no limit
	Clock      *clock.Clock // nil: no limit

	// Unheeded says how many of the updates after so many the observer need not be told of. Nil is none.
	Unheeded func(updates int64) int64
}

// Rule says what an update adds, for two classes.
type Rule int

// The rules.
const (
	Fixed Rule = iota
	ErrorCorrection
	Batch
	Absolute
)

func (r Rule) apply(f fixed) rule {
	switch r {
	case ErrorCorrection:
		return errorCorrection{f}
	case Batch:
		return newBatch(f)
	case Absolute:
		return &absolute{fixed: f}
	default:
		return f
	}
}

// Schedule says how the rate changes.
type Schedule int

// The schedules.
const (
	Constant Schedule = iota
	Inverse           // rate/t for update t
)

// Init says where the weights start.
type Init int

// The starts.
const (
	ZeroStart Init = iota
	RandomStart
	GivenStart
)

// start returns new starting weights.
func (s Settings) start(classes, features int) kernel.Classifier {
	if s.Init == GivenStart {
		return s.Given.Clone()
	}
	c := kernel.NewClassifier(classes, features)
	if s.Init == RandomStart {
		rng := seeds.Start.New(s.Seed)
		small := func() float64 { return (rng.Float64() - 0.5) * 0.02 }
		for k := range c {
			for j := range c[k].W {
				c[k].W[j] = small()
			}
			if !s.NoBias {
				c[k].B = small()
			}
		}
	}
	return c
}
