package train

import (
	"encoding/binary"
	"maps"
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Cycle is two epochs that ended with the same weights, and had mistakes between them.
type Cycle struct{ From, To int64 }

// cycles remembers the weights at the end of every stride-th epoch. When its memory is full it doubles the stride. A run
// that has entered a cycle comes back to each of its weights, so that only delays the discovery.
type cycles struct {
	epochs map[string]int64 // by the bytes of their weights
	stride int64
	key    []byte
	found  *Cycle
}

// LookForCycle has a new trainer notice when its weights recur, if it could then never converge and they are not too many.
func (t *Trainer) LookForCycle() {
	const mostWeights = 100_000
	if t.settings.Order.Repeats() && t.settings.Schedule == Constant && len(t.state.Weights)*t.Features() <= mostWeights {
		t.cycles = &cycles{epochs: map[string]int64{}, stride: 1}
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
		c.note(t.state.Epochs, t.state.Weights, t.state.Scaled)
	}
}

// note takes all the weights that the later epochs depend on.
func (c *cycles) note(epoch int64, weights ...linear.Classifier) {
	const mostEpochs, mostBytes = 1024, 4 << 20
	c.key = c.key[:0]
	for _, classifier := range weights {
		for _, h := range classifier {
			for _, w := range h.W {
				c.key = binary.LittleEndian.AppendUint64(c.key, math.Float64bits(w))
			}
			c.key = binary.LittleEndian.AppendUint64(c.key, math.Float64bits(h.B))
		}
	}
	if earlier, seen := c.epochs[string(c.key)]; seen {
		c.found, c.epochs = &Cycle{earlier, epoch}, nil
		return
	}
	if epoch%c.stride != 0 {
		return
	}
	c.epochs[string(c.key)] = epoch
	if len(c.epochs) > min(mostEpochs, mostBytes/len(c.key)) {
		c.stride *= 2
		maps.DeleteFunc(c.epochs, func(_ string, kept int64) bool { return kept%c.stride != 0 })
	}
}
