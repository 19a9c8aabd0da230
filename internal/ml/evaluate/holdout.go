package evaluate

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Split divides the rows of a problem into those to train on and those to hold out, with
// about fraction of each class held out. Rows with the same value in group, which
// may be nil, stay together. Every class keeps a row to train on; if that leaves
// none to hold out, held is empty.
func Split(p *data.Problem, group []int32, fraction float64, seed uint64) (training, held []int32) {
	groups := Groups(p, group)
	seeds.Holdout.New(seed).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })

	b := balance{class: p.Class, fraction: fraction, sizes: p.Sizes(), held: make([]int64, p.Classes)}
	var fallback []int32
	leastCost := math.Inf(1)
	for _, g := range groups {
		if cost := b.hold(g); cost <= 0 {
			held = append(held, g...)
			continue
		} else if cost < leastCost {
			fallback, leastCost = g, cost
		}
		for _, row := range g {
			b.held[p.Class[row]]--
		}
	}
	if held == nil {
		held = slices.Clone(fallback) // Every group overshoots, and this one least.
	}
	slices.Sort(held)
	return slices.DeleteFunc(slices.Clone(p.Rows), func(row int32) bool {
		_, found := slices.BinarySearch(held, row)
		return found
	}), held
}

// balance tracks how far the held-out rows of each class are from their share.
type balance struct {
	class       []int32
	fraction    float64
	sizes, held []int64
}

// hold counts rows as held out, and returns the change in the sum over the classes
// of (held - share)^2 / size. It is +Inf if a class has no other rows.
func (b *balance) hold(rows []int32) (cost float64) {
	for _, row := range rows {
		c := b.class[row]
		size := float64(b.sizes[c])
		cost += (float64(2*b.held[c]+1) - float64(2*b.fraction*size)) / size
		if b.held[c]++; b.held[c] == b.sizes[c] {
			cost = math.Inf(1)
		}
	}
	return cost
}
