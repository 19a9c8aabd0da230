package wire

import (
	"math"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// changes follows the weights that a client holds, and finds those that differ from the run's.
type changes struct {
	form
	start  linear.Classifier
	held   linear.Classifier // nil while they are the start
	digest uint64            // of held, as a sum over its weights, so that it needs no pass over them

	observed int64     // the last update
	suspects [][]int32 // for each hyperplane, the indices that may differ, some of them more than once
	count    int       // of those
	// unknown makes any weight a suspect, and lost means that the client needs every one.
	unknown, lost bool
}

func newChanges(f form, start linear.Classifier, lost bool) *changes {
	return &changes{form: f, start: start, suspects: make([][]int32, len(start)), lost: lost}
}

func (c *changes) observe(update *train.Event) {
	if update.Updates == c.observed {
		return
	}
	weights := len(update.Weights) * len(update.Weights[0].W)
	c.count += 2 * len(update.Changed)
	c.unknown = c.unknown || update.Updates != c.observed+1 || update.Changed == nil || c.count > weights/8
	c.observed = update.Updates
	if c.unknown {
		return
	}
	for k := range update.Hyperplanes {
		c.suspects[k] = append(c.suspects[k], update.Changed...)
	}
}

// observeImprovement notes where the pocket's new weights may differ from those last observed.
func (c *changes) observeImprovement(improvement *train.Event) {
	c.unknown, c.observed = improvement.Changed == nil || improvement.Since != c.observed, improvement.Updates
	for k := 0; !c.unknown && k < len(c.suspects); k++ {
		c.suspects[k] = append(c.suspects[k], improvement.Changed...)
	}
}

// take returns the fields of an event that bring the client up to now. With many classes, some come first whether or
// not they have changed.
func (c *changes) take(now linear.Classifier, first ...int) (_ *pb.Sparse, bias *float64, byClass []*pb.ClassWeights, _ uint64) {
	if c.held == nil {
		c.held, c.start = c.start.Clone(), nil
		for k, h := range c.held {
			for j, w := range h.W {
				if w != 0 {
					c.digest += hashOfWeight(k, c.index(j), w)
				}
			}
			c.digest += hashOfWeight(k, -1, h.B)
		}
	}
	defer func() { c.count, c.unknown, c.lost = 0, false, false }()
	if len(now) == 1 {
		return c.of(0, now[0]), &now[0].B, nil, c.digest
	}
	add := func(k int, always bool) {
		always = always || c.lost || now[k].B != c.held[k].B
		if !always && !c.unknown && len(c.suspects[k]) == 0 {
			return
		}
		if changed := c.of(k, now[k]); always || len(changed.GetIndices()) > 0 {
			byClass = append(byClass, &pb.ClassWeights{Label: c.Classes[k], Bias: &now[k].B, Changes: changed})
		}
	}
	for _, k := range first {
		add(k, true)
	}
	for k := range now {
		if !slices.Contains(first, k) {
			add(k, false)
		}
	}
	return nil, nil, byClass, c.digest
}

// of returns the changes of hyperplane k, and counts them as held.
func (c *changes) of(k int, now linear.Hyperplane) *pb.Sparse {
	held, weights := &c.held[k], min(len(now.W), c.Map.Len())
	held.W = append(held.W, make([]float64, max(0, weights-len(held.W)))...) // Learn's wide map grows.
	changed := linear.Vector{Indices: make([]int32, 0, len(c.suspects[k])), Values: make([]float64, 0, len(c.suspects[k]))}
	check := func(j int) {
		index := c.index(j)
		c.digest += hashOfWeight(k, index, now.W[j]) - hashOfWeight(k, index, held.W[j])
		changed.Indices, changed.Values, held.W[j] = append(changed.Indices, index), append(changed.Values, now.W[j]), now.W[j]
	}
	if c.unknown || c.lost {
		for j, w := range now.W[:weights] {
			if w != held.W[j] || c.lost {
				check(j)
			}
		}
	} else {
		for _, j := range c.suspects[k] {
			if now.W[j] != held.W[j] {
				check(int(j))
			}
		}
	}
	c.digest += hashOfWeight(k, -1, now.B) - hashOfWeight(k, -1, held.B)
	held.B, c.suspects[k], changed = now.B, c.suspects[k][:0], changed.Sorted()
	return &pb.Sparse{Indices: changed.Indices, Values: changed.Values}
}

// hashOfWeight is 0 for a weight of 0. It must be the same on every server.
func hashOfWeight(k int, index int32, w float64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(math.Float64bits(w+0), (uint64(k)<<33+2*uint64(index+1)+1)*odd)
	return high ^ low
}
