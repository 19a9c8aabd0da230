package train

import (
	"context"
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
	ShuffleOnce
)

// Repeats reports whether every epoch has the same visits.
func (o Order) Repeats() bool { return o == Cyclic || o == ShuffleOnce }

// orders draws the visits of one epoch after another.
type orders struct {
	Order
	rows, visits []int32
	drawer       *seeds.Drawer
	drawn        int64
}

func newOrders(settings Settings, rows []int32) orders {
	return orders{Order: settings.Order, rows: rows, drawer: seeds.Order.Drawer(settings.Seed)}
}

// of returns the visits of an epoch, from 1, that is not before the last one asked for. They are valid until the
// next call.
func (o *orders) of(ctx context.Context, epoch int64) ([]int32, error) {
	if o.Order == Cyclic {
		return o.rows, nil
	}
	if o.visits == nil {
		o.visits = slices.Clone(o.rows)
	}
	if o.Order == ShuffleOnce {
		epoch = 1
	}
	for ; o.drawn < epoch; o.drawn++ {
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case o.Order == Random:
			o.drawer.Draw(o.visits, o.rows)
		default:
			o.drawer.Shuffle(o.visits)
		}
	}
	return o.visits, nil
}
