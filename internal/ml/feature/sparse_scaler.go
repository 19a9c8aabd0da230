package feature

import (
	"cmp"
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// newSparseScaler is [NewScaler] for sparse rows. It never centres them, which would fill in their zeros.
func newSparseScaler(ctx context.Context, x *linear.Matrix, rows []int32) (*Scaler, error) {
	d, n := x.Features(), float64(len(rows))
	var pacer pace.Pacer
	sweep := func(visit func(j int32, v float64)) {
		for i := 0; i < len(rows) && pacer.Step(ctx, 4*x.RowLength()) == nil; i++ {
			row := x.Vector(int(rows[i]))
			for i, j := range row.Indices {
				visit(j, row.Values[i])
			}
		}
	}
	largest, listed, means, squares := make([]float64, d), make([]float64, d), make([]float64, d), make([]float64, d)
	sweep(func(j int32, v float64) { largest[j], listed[j] = max(largest[j], math.Abs(v)), listed[j]+1 })
	s := &Scaler{Unit: UnitsOf(largest), Centre: make([]float64, d), Spread: make([]float64, d)}
	// The second round adds back what the first one's sum rounded away.
	for range 2 {
		sums := largest
		for j := range sums {
			sums[j] = -means[j] * (n - listed[j])
		}
		sweep(func(j int32, v float64) { sums[j] += float64(v*s.Unit[j]) - means[j] })
		for j, sum := range sums {
			means[j] += sum / n
		}
	}
	sweep(func(j int32, v float64) {
		gap := float64(v*s.Unit[j]) - means[j]
		squares[j] += float64(gap * gap)
	})
	for j, mean := range means {
		deviation := math.Sqrt((squares[j] + float64(float64(mean*mean)*(n-listed[j]))) / n)
		if deviation <= LastBits*math.Abs(mean) {
			deviation = 0
		}
		s.Spread[j] = cmp.Or(deviation, math.Abs(mean), 1)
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
