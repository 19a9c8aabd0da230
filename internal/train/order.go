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
	visits, rng := slices.Clone(rows), seeds.Order.New(seed)
	return func() []int32 {
		if o == Shuffle {
			rng.Shuffle(len(visits), func(i, j int) { visits[i], visits[j] = visits[j], visits[i] })
			return visits
		}
		for i := range visits {
			visits[i] = rows[rng.Int32N(int32(len(rows)))]
		}
		return visits
	}
}
