package train

import "math/rand/v2"

// Order says which rows an epoch visits.
type Order int

// The orders.
const (
	Cyclic Order = iota
	Shuffle
	Random
)

// arrange turns the visits of one epoch into those of the next. Before the
// first, visits holds the rows in order.
func (o Order) arrange(visits []int32, rng *rand.Rand) {
	switch o {
	case Cyclic:
	case Shuffle:
		rng.Shuffle(len(visits), func(i, j int) { visits[i], visits[j] = visits[j], visits[i] })
	case Random:
		for i := range visits {
			visits[i] = rng.Int32N(int32(len(visits)))
		}
	}
}
