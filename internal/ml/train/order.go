package train

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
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

// orders gives the visits of one epoch after another. Drawing them can take as long as making them, so a run that has
// gone on for a while has its next epochs drawn on a spare core.
type orders struct {
	Order
	rows          []int32
	drawer        *seeds.Drawer
	ready, coming []int32 // epoch after epoch
	first         int64   // the number of the first that is ready
	await         func()  // those that are coming
}

func newOrders(settings Settings, rows []int32) orders {
	return orders{Order: settings.Order, rows: rows, drawer: seeds.Order.Drawer(settings.Seed), first: 1}
}

// of returns the visits of an epoch, from 1, that is not before the last one asked for. They are valid until the
// next call.
func (o *orders) of(ctx context.Context, epoch int64) ([]int32, error) {
	const visitsAhead = 1 << 16
	n := int64(len(o.rows))
	if o.Order == Cyclic {
		return o.rows, nil
	}
	if o.Order == ShuffleOnce {
		epoch = 1
	}
	for epoch-o.first >= int64(len(o.ready))/n {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if o.await == nil {
			o.await = o.drawing(1)
		}
		o.await()
		o.first, o.ready, o.coming, o.await = o.first+int64(len(o.ready))/n, o.coming, o.ready, nil
		if o.first*n > visitsAhead && o.Order != ShuffleOnce {
			o.await = pace.Ahead(o.drawing(1 + visitsAhead/len(o.rows)))
		}
	}
	return o.ready[(epoch-o.first)*n:][:n], nil
}

// drawing returns the job of drawing so many epochs, to follow those that are ready.
func (o *orders) drawing(epochs int) func() {
	o.coming = slices.Grow(o.coming[:0], epochs*len(o.rows))[:epochs*len(o.rows)]
	last := o.rows
	if len(o.ready) > 0 {
		last = o.ready[len(o.ready)-len(o.rows):]
	}
	order, rows, drawer, coming := o.Order, o.rows, o.drawer, o.coming
	return func() {
		for visits := range slices.Chunk(coming, len(rows)) {
			if order == Random {
				drawer.Draw(visits, rows)
			} else {
				copy(visits, last)
				drawer.Shuffle(visits)
			}
			last = visits
		}
	}
}
