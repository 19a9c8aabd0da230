package feature

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// newSparseScaler is [NewScaler] for sparse rows. It never centres them, which would fill in their zeros.
func newSparseScaler(ctx context.Context, x *linear.Matrix, rows []int32) (*Scaler, error) {
	d, n := x.Features(), float64(len(rows))
	// A feature's figures are together, so that a value costs one miss of the cache.
	const unit, listed, mean, sum, figures = 0, 1, 2, 3, 4
	table := linear.Allocate[float64](figures * d)
	of := func(j int32) *[figures]float64 { return (*[figures]float64)(table[figures*int(j):]) }
	var pacer pace.Pacer
	sweep := func(visit func(indices []int32, values []float64)) {
		for i := 0; i < len(rows) && pacer.Step(ctx, 4*x.RowLength()) == nil; i++ {
			row := x.Vector(int(rows[i]))
			visit(row.Indices, row.Values)
		}
	}
	sweep(func(indices []int32, values []float64) {
		for i, j := range indices {
			f := of(j)
			f[sum], f[listed] = max(f[sum], math.Abs(values[i])), f[listed]+1
		}
	})
	for f := range slices.Chunk(table, figures) {
		f[unit] = unitOf(f[sum])
	}
	// The second round adds back what the first one's sum rounded away.
	for range 2 {
		for f := range slices.Chunk(table, figures) {
			f[sum] = -f[mean] * (n - f[listed])
		}
		sweep(func(indices []int32, values []float64) {
			for i, j := range indices {
				f := of(j)
				f[sum] += float64(values[i]*f[unit]) - f[mean]
			}
		})
		for f := range slices.Chunk(table, figures) {
			f[mean], f[sum] = f[mean]+f[sum]/n, 0
		}
	}
	sweep(func(indices []int32, values []float64) {
		for i, j := range indices {
			f := of(j)
			gap := float64(values[i]*f[unit]) - f[mean]
			f[sum] += float64(gap * gap)
		}
	})
	s := &Scaler{Unit: linear.Allocate[float64](d), Centre: linear.Allocate[float64](d), Spread: linear.Allocate[float64](d)}
	for j := range int32(d) {
		f := of(j)
		deviation := math.Sqrt((f[sum] + float64(float64(f[mean]*f[mean])*(n-f[listed]))) / n)
		if deviation <= LastBits*math.Abs(f[mean]) {
			deviation = 0
		}
		s.Unit[j], s.Spread[j] = f[unit], cmp.Or(deviation, math.Abs(f[mean]), 1)
	}
	return s, context.Cause(ctx)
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
