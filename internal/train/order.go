package train

import (
	"slices"

	"github.com/perceptron/perceptron/internal/seeds"
)

// Order says which rows an epoch visits.
type Order int

// The orders.
const (
	Cyclic Order = iota
	Shuffle
	Random
)

// start returns a function that gives the visits of each epoch in turn. They are
// valid until the next call.
func (o Order) start(rows []int32, seed uint64) func() []int32 {
	if o == Cyclic {
		return func() []int32 { return rows }
	}
	visits, drawer := slices.Clone(rows), seeds.Order.Drawer(seed)
	return func() []int32 {
		if o == Shuffle {
			drawer.Shuffle(visits)
		} else {
			drawer.Draw(visits, rows)
		}
		return visits
	}
}
