package seeds

import (
	"math/bits"
)

// Drawer draws rows. It gives the same ones as [rand.Rand] on the same stream, several times faster, and would
// go on giving them if that changed.
type Drawer struct{ high, low uint64 } // the state of a PCG generator

// Drawer returns the stream's drawer.
func (s Stream) Drawer(seed uint64) *Drawer { return &Drawer{seed, uint64(s)} }

// below fills into with numbers, each below a limit that starts at n and then changes by step. It is Lemire's
// method: the high half of a product, drawn again if the low half shows a bias.
func (d *Drawer) below(into []int32, n, step int) {
	// The generator is written out, since a call would cost as much again.
	const (
		timesHigh, timesLow = 2549297995355413924, 4865540595714422341
		plusHigh, plusLow   = 6364136223846793005, 1442695040888963407
		mixer               = 0xda942042e4dd58b5
	)
	stateHigh, stateLow := d.high, d.low
	for i := 0; i < len(into); {
		high, low := bits.Mul64(stateLow, timesLow)
		low, carry := bits.Add64(low, plusLow, 0)
		stateHigh, _ = bits.Add64(high+stateHigh*timesLow+stateLow*timesHigh, plusHigh, carry)
		stateLow = low
		limit, drawn := uint64(n), (stateHigh^stateHigh>>32)*mixer
		drawn = (drawn ^ drawn>>48) * (low | 1)
		high, low = bits.Mul64(drawn, limit)
		if limit&(limit-1) == 0 {
			high = drawn & (limit - 1)
		} else if low < limit && low < -limit%limit {
			continue
		}
		into[i], i, n = int32(high), i+1, n+step
	}
	d.high, d.low = stateHigh, stateLow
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
