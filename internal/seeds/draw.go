package seeds

import (
	"math/bits"
	"math/rand/v2"
)

// Drawer draws rows. It gives the same ones as [rand.Rand] on the same stream, several times faster, and would
// go on giving them if that changed.
type Drawer struct{ source rand.PCG }

// Drawer returns the stream's drawer.
func (s Stream) Drawer(seed uint64) *Drawer { return &Drawer{*rand.NewPCG(seed, uint64(s))} }

// below fills into with numbers, each below a limit that starts at n and then changes by step. It is Lemire's
// method: the high half of a product, drawn again if the low half shows a bias.
func (d *Drawer) below(into []int32, n, step int) {
	source := d.source
	for i := 0; i < len(into); {
		limit, bitsDrawn := uint64(n), source.Uint64()
		high, low := bits.Mul64(bitsDrawn, limit)
		if limit&(limit-1) == 0 {
			high = bitsDrawn & (limit - 1)
		} else if low < limit && low < -limit%limit {
			continue
		}
		into[i], i, n = int32(high), i+1, n+step
	}
	d.source = source
}

// Draw fills visits with independent draws from rows.
func (d *Drawer) Draw(visits, rows []int32) {
	d.below(visits, len(rows), 0)
	for i, k := range visits {
		visits[i] = rows[k]
	}
}

// Shuffle is the Fisher-Yates shuffle. Drawing some places before swapping them lets the cache misses overlap.
func (d *Drawer) Shuffle(rows []int32) {
	var places [256]int32
	for n := len(rows); n > 1; {
		some := places[:min(len(places), n-1)]
		d.below(some, n, -1)
		for _, k := range some {
			n--
			rows[n], rows[k] = rows[k], rows[n]
		}
	}
}
