package scan

import (
	"context"
	"math/bits"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// packedRows is a rough copy of sparse rows, in a third of their memory. An entry has its index in its low bits. Taken whole
// and times its row's unit, it is as near to its value as those bits allow.
type packedRows struct {
	entries   []int32 // and a few more, so that a vector may be read past the last row
	units     []float64
	valueBits int32 // a mask of the others
	// doubt bounds the error of an entry, together with float32's rounding of a product and of its share in a sum.
	doubt float64
}

func newPackedRows(ctx context.Context, x *linear.Matrix) (*packedRows, error) {
	const largestEntry = 1<<31 - 2*mostPackedFeatures // leaves room for an index
	indices, starts := x.Compressed()
	_, longest := x.Extremes()
	half := int32(1) << bits.Len(uint(x.Features()-1)|1) / 2
	p := &packedRows{linear.Allocate[int32](len(indices) + widest), linear.Allocate[float64](x.Rows()), -2 * half, 0}
	// Each rounding of a float32 loses up to 2^-24 of 2^31, and a sum is spread over eight lanes.
	p.doubt = 1.01 * (float64(half) + 0x1p7*float64(longest/8+8))
	return p, pace.Ranges(ctx, x.Rows(), 4*(x.RowLength()+1), 1, func(from, to int) error {
		for i := from; i < to; i++ {
			row := x.Vector(i)
			p.units[i] = max(linear.MaxAbs(row.Values), 0x1p-900) / largestEntry
			entries, at, inverse, mask := p.entries[starts[i]:][:len(row.Values)], row.Indices[:len(row.Values)], 1/p.units[i], p.valueBits
			for k, v := range row.Values {
				entries[k] = (int32(v*inverse)-at[k]+half)&mask | at[k]
			}
		}
		return nil
	})
}

// scan passes over up to count of a pass's visits, while y*s is surely above the minimum. If it stops at one, it also returns
// that y*s and a bound on its error.
func (r *packedRows) scan(p *sparsePass, visits []int32, count int) (passed int, ys, within float64) {
	_, starts := p.x.Compressed()
	largest, _ := p.x.Extremes()
	bound := p.bound + max(largest, 0x1p-900)*0x1p-130 // for weights that underflow a float32
	passed, ys, within = p.backend.scanPacked(r.entries, starts, r.units, p.y, visits, p.rough, p.h.B, p.minScore+bound, r.doubt,
		r.valueBits, count, p.ahead)
	return passed, ys, within + bound
}
