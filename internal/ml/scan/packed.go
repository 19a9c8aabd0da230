package scan

import (
	"context"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// packedRows is a rough copy of sparse rows, in a third of their memory. An entry has its feature's place, less 1, in its low
// bits. Taken whole and times its row's unit, it is as near to its value as those bits allow.
type packedRows struct {
	entries []int32 // and a few more, so that a vector may be read past the last row
	units   []float64
	// places has where each feature's rough weight is, from 1 on, or 0 if the feature is in no row. They go by first occurrence,
	// so the weights of common words share lines of the cache, and so do those of the words that only one row has.
	places    []int32
	valueBits int32 // the mask of an entry's high bits
	// doubt bounds the error of an entry, together with float32's rounding of a product and of its share in a sum.
	doubt float64
}

func newPackedRows(ctx context.Context, x *linear.Matrix) (*packedRows, error) {
	const largestEntry = 1<<31 - 2*mostPackedFeatures // leaves room for a place
	indices, starts := x.Compressed()
	_, longest := x.Extremes()
	half := int32(1) << bits.Len(uint(x.Features()-1)|1) / 2
	p := &packedRows{
		entries: linear.Allocate[int32](len(indices) + widest), units: linear.Allocate[float64](x.Rows()),
		places: linear.Allocate[int32](x.Features()), valueBits: -2 * half,
	}
	// Each rounding of a float32 loses up to 2^-24 of 2^31, and a sum is spread over eight lanes.
	p.doubt = 1.01 * (float64(half) + 0x1p7*float64(longest/8+8))
	const block = 1 << 14
	var pacer pace.Pacer
	for from, taken := 0, int32(0); from < len(indices); from += block {
		taken = place(p.entries[from:], indices[from:min(from+block, len(indices))], p.places, taken)
		if err := pacer.Step(ctx, 4*block); err != nil {
			return nil, err
		}
	}
	err := pace.Ranges(ctx, x.Rows(), 2*(x.RowLength()+4), 1, func(from, to int) error {
		for i := from; i < to; i++ {
			p.units[i] = chosen.packRow(p.entries[starts[i]:starts[i+1]], x.Vector(i).Values, 0x1p-900, largestEntry, half)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// place writes the low bits of the entries of some indices, and gives the next place to any feature that has none. It returns
// how many places are then taken.
func place(into, indices, places []int32, taken int32) int32 {
	for some := range slices.Chunk(indices, 64) {
		for lacking := chosen.lookUp(into[:len(some)], some, places); lacking != 0; lacking &= lacking - 1 {
			k := bits.TrailingZeros64(lacking)
			p := &places[some[k]]
			if *p == 0 {
				taken++
				*p = taken
			}
			into[k] = *p - 1
		}
		into = into[len(some):]
	}
	return taken
}

// add is [addAt] for a row, and keeps rough up with w. The row's entries have just been scanned, so they give its places far
// sooner than the table would.
func (r *packedRows) add(rough []float32, w []float64, size float64, x linear.Vector, start int) (largest uint64) {
	entries, at, placeBits := r.entries[start:][:len(x.Values)], x.Indices[:len(x.Values)], ^r.valueBits
	for i, v := range x.Values {
		wj := w[at[i]] + float64(size*v)
		w[at[i]], rough[1+entries[i]&placeBits], largest = wj, float32(wj), max(largest, linear.Magnitude(wj))
	}
	return largest
}

// follow copies w into rough, at some indices or at all if at is nil. rough[0] stands for the features in no row.
func (r *packedRows) follow(rough []float32, w []float64, at []int32) {
	for j := 0; at == nil && j < len(w); j++ {
		rough[r.places[j]] = float32(w[j])
	}
	for _, j := range at {
		rough[r.places[j]] = float32(w[j])
	}
}

// scan passes over up to count of a pass's visits, while y*s is surely above the minimum. If it stops at one, it also returns
// that y*s and a bound on its error.
func (r *packedRows) scan(p *sparsePass, visits []int32, count int) (passed int, ys, within float64) {
	_, starts := p.x.Compressed()
	largest, _ := p.x.Extremes()
	bound := p.bound + max(largest, 0x1p-900)*0x1p-130 // for weights that underflow a float32
	passed, ys, within = p.backend.scanPacked(r.entries, starts, r.units, p.y, visits, p.rough[1:], p.h.B, p.minScore+bound, r.doubt,
		r.valueBits, count, p.ahead)
	return passed, ys, within + bound
}
