package train

import (
	"math"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Cycle is two epochs that ended with the same weights, and had mistakes between them.
type Cycle struct{ From, To int64 }

// cycles remembers the weights at the end of every stride-th epoch. When its memory is full it doubles the stride. A run
// that has entered a cycle comes back to each of its weights, so that only delays the discovery.
type cycles struct {
	epochs map[uint64][]snapshot // by a hash of a few of their weights
	count  int                   // of those
	stride int64
	found  *Cycle
}

type snapshot struct {
	epoch   int64
	weights linear.Classifier
}

// LookForCycle has a new trainer notice when its weights recur, if it could then never converge and they are not too many.
func (t *Trainer) LookForCycle() {
	const mostWeights, weightsAnEpoch = 100_000, 1 << 13
	if weights := len(t.state.Weights) * t.Features(); t.settings.Order.Repeats() && t.settings.Schedule == Constant && weights <= mostWeights {
		t.cycles = &cycles{epochs: map[uint64][]snapshot{}, stride: int64(1 + weights/weightsAnEpoch)}
	}
}

// Cycle returns the one that has been found, or nil.
func (t *Trainer) Cycle() *Cycle {
	if t.cycles == nil {
		return nil
	}
	return t.cycles.found
}

func (t *Trainer) noteEpoch() {
	if c := t.cycles; c != nil && c.found == nil && t.state.Mistakes > 0 {
		t.fold()
		c.note(t.state.Epochs, slices.Concat(t.state.Weights, t.state.Scaled))
	}
}

// note takes all the weights that the later epochs depend on.
func (c *cycles) note(epoch int64, weights linear.Classifier) {
	const mostEpochs, mostBytes, hashed, odd = 1024, 4 << 20, 16, 0x9e3779b97f4a7c15
	var hash uint64
	for _, h := range weights {
		for j := 0; j < len(h.W); j += 1 + len(h.W)/hashed {
			hash = bits.RotateLeft64(hash^math.Float64bits(h.W[j]+0), 31) * odd
		}
	}
	for _, earlier := range c.epochs[hash] {
		if slices.EqualFunc(earlier.weights, weights, linear.Hyperplane.Equal) {
			c.found, c.epochs = &Cycle{earlier.epoch, epoch}, nil
			return
		}
	}
	if epoch%c.stride != 0 {
		return
	}
	c.epochs[hash], c.count = append(c.epochs[hash], snapshot{epoch, weights.Clone()}), c.count+1
	if c.count <= min(mostEpochs, mostBytes/(8*len(weights)*(len(weights[0].W)+1))) {
		return
	}
	c.stride, c.count = 2*c.stride, 0
	for hash, list := range c.epochs {
		list = slices.DeleteFunc(list, func(s snapshot) bool { return s.epoch%c.stride != 0 })
		if c.epochs[hash], c.count = list, c.count+len(list); len(list) == 0 {
			delete(c.epochs, hash)
		}
	}
}
