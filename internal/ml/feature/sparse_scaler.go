package feature

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// newSparseScaler is [NewScaler] for sparse rows, whose indices rise. It never centres them, which would fill in their
// zeros.
func newSparseScaler(ctx context.Context, x *linear.Matrix, rows []int32) (*Scaler, error) {
	const leastValues, leastWork = 8, 1 << 16 // for a core, in each row and in all
	d := x.Features()
	s := &Scaler{Unit: linear.Allocate[float64](d), Centre: linear.Allocate[float64](d), Spread: linear.Allocate[float64](d)}
	jobs := pace.Workers(1 + min(x.RowLength()/leastValues, x.RowLength()*len(rows)/leastWork))
	return s, pace.Each(ctx, jobs, jobs, func(i int) error { return s.fitSparse(ctx, x, rows, i*d/jobs, (i+1)*d/jobs) })
}

// fitSparse sets the unit and the spread of the features from first up to end.
func (s *Scaler) fitSparse(ctx context.Context, x *linear.Matrix, rows []int32, first, end int) error {
	// A feature's figures are together, so that a value costs one miss of the cache.
	type figures struct{ unit, listed, mean, sum float64 }
	table, n := linear.Allocate[figures](end-first), float64(len(rows))
	var pacer pace.Pacer
	sweep := func(visit func(indices []int32, values []float64)) {
		for i := 0; i < len(rows) && pacer.Step(ctx, 4*x.RowLength()) == nil; i++ {
			row := x.Vector(int(rows[i]))
			from, _ := slices.BinarySearch(row.Indices, int32(first))
			to, _ := slices.BinarySearch(row.Indices, int32(end))
			visit(row.Indices[from:to], row.Values[from:to])
		}
	}
	sweep(func(indices []int32, values []float64) {
		for i, j := range indices {
			f := &table[int(j)-first]
			f.sum, f.listed = math.Float64frombits(max(math.Float64bits(f.sum), linear.Magnitude(values[i]))), f.listed+1
		}
	})
	for j := range table {
		table[j].unit = unitOf(table[j].sum)
	}
	// The second round adds back what the first one's sum rounded away.
	for range 2 {
		for j, f := range table {
			table[j].sum = -f.mean * (n - f.listed)
		}
		sweep(func(indices []int32, values []float64) {
			for i, j := range indices {
				f := &table[int(j)-first]
				f.sum += float64(values[i]*f.unit) - f.mean
			}
		})
		for j, f := range table {
			table[j].mean, table[j].sum = f.mean+f.sum/n, 0
		}
	}
	sweep(func(indices []int32, values []float64) {
		for i, j := range indices {
			f := &table[int(j)-first]
			gap := float64(values[i]*f.unit) - f.mean
			f.sum += float64(gap * gap)
		}
	})
	for j, f := range table {
		deviation := math.Sqrt((f.sum + float64(float64(f.mean*f.mean)*(n-f.listed))) / n)
		if deviation <= LastBits*math.Abs(f.mean) {
			deviation = 0
		}
		s.Unit[first+j], s.Spread[first+j] = f.unit, cmp.Or(deviation, math.Abs(f.mean), 1)
	}
	return context.Cause(ctx)
}

// Centred returns the features that the scaler moves, in rising order.
func (s *Scaler) Centred() (indices []int32) {
	for j, centre := range s.Centre {
		if centre != 0 {
			indices = append(indices, int32(j))
		}
	}
	return indices
}

// FoldAt is Fold for weights that stand for some indices, or for all if at is nil. The indices must include those that
// are [Scaler.Centred].
func (s *Scaler) FoldAt(into []float64, w linear.Hyperplane, at []int32) linear.Hyperplane {
	if at == nil {
		return s.Fold(into, w)
	}
	shift := 0.0
	for i, j := range at {
		wj := w.W[i] / s.Spread[j]
		into[i] = wj * s.Unit[j]
		shift += float64(wj * s.Centre[j])
	}
	return linear.Hyperplane{W: into, B: w.B - shift}
}

// ApplyAt is like FoldAt, for Apply.
func (s *Scaler) ApplyAt(z, x []float64, at []int32) {
	if at == nil {
		s.Apply(z, x)
	}
	for i, j := range at {
		z[i] = (float64(x[i]*s.Unit[j]) - s.Centre[j]) / s.Spread[j]
	}
}
