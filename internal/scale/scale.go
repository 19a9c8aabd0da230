// Package scale standardizes features, and carries weights between the
// standardized features and the user's own.
package scale

import (
	"cmp"
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/lift"
)

// Scaler maps each feature x to z = (x*unit - centre) / spread. The unit is a power
// of two that brings the column near 1, so that nothing overflows or underflows.
type Scaler struct {
	unit, centre, spread []float64
	// The mean and the standard deviation of x*unit. A constant column has a
	// deviation of 0.
	mean, deviation []float64
	// shift, unless it is nil, first makes a row's monomials again from its centred features.
	shift *lift.Shift
}

// New measures some rows of x. With centred set they get mean 0, and in any case a
// population standard deviation of 1. A constant column becomes 0 if centred, and
// otherwise -1, 0 or 1.
func New(ctx context.Context, x *kernel.Matrix, rows []int32, centred bool) (*Scaler, error) {
	return fit(ctx, x, rows, centred, nil)
}

func fit(ctx context.Context, x *kernel.Matrix, rows []int32, centred bool, shift *lift.Shift) (*Scaler, error) {
	d, n := x.Features(), float64(len(rows))
	column := func() []float64 { return make([]float64, d) }
	s, shifted := &Scaler{column(), column(), column(), column(), column(), shift}, column()
	sweep := func(visit func(row []float64)) {
		for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
			visit(s.shifted(shifted, x.Row(int(rows[i]))))
		}
	}
	sweep(func(row []float64) {
		for j, v := range row {
			s.unit[j] = max(s.unit[j], math.Abs(v))
		}
	})
	for j, largest := range s.unit {
		_, exponent := math.Frexp(largest)
		s.unit[j] = math.Ldexp(1, -max(exponent, -1000))
	}
	// The second round adds back what the first one's sum rounded away.
	for range 2 {
		sums := column()
		sweep(func(row []float64) {
			for j, v := range row {
				sums[j] += float64(v*s.unit[j]) - s.mean[j]
			}
		})
		for j, sum := range sums {
			s.mean[j] += sum / n
		}
	}
	sweep(func(row []float64) {
		for j, v := range row {
			gap := float64(v*s.unit[j]) - s.mean[j]
			s.deviation[j] += float64(gap * gap)
		}
	})
	for j, squares := range s.deviation {
		// Values that differ only in their last bits are noise around a constant.
		if s.deviation[j] = math.Sqrt(squares / n); s.deviation[j] <= 0x1p-51*math.Abs(s.mean[j]) {
			s.deviation[j] = 0
		}
		if s.spread[j] = cmp.Or(s.deviation[j], math.Abs(s.mean[j]), 1); centred {
			s.centre[j] = s.mean[j]
		}
	}
	return s, context.Cause(ctx)
}

// ByMagnitude makes a scaler that does not centre give each column a root mean square of 1.
func (s *Scaler) ByMagnitude() {
	for j, deviation := range s.deviation {
		s.spread[j] = cmp.Or(math.Hypot(deviation, s.mean[j]), 1)
	}
}

// Apply writes the standardized features of x to z.
func (s *Scaler) Apply(z, x []float64) {
	for j, v := range s.shifted(z, x) {
		z[j] = (float64(v*s.unit[j]) - s.centre[j]) / s.spread[j]
	}
}

// Fold turns weights for the standardized features into weights for the user's,
// which give the same scores but for rounding. It writes them to into.
func (s *Scaler) Fold(into []float64, w kernel.Weights) kernel.Weights {
	shift := 0.0
	for j, wj := range w.W {
		wj /= s.spread[j]
		into[j] = wj * s.unit[j]
		shift += float64(wj * s.centre[j])
	}
	folded := kernel.Weights{W: into, B: w.B - shift}
	if s.shift != nil {
		s.shift.Expand(&folded)
	}
	return folded
}

// Unfold is the inverse of Fold.
func (s *Scaler) Unfold(w kernel.Weights) kernel.Weights {
	own := w.Clone()
	if s.shift != nil {
		s.shift.Collect(&own)
	}
	for j, wj := range own.W {
		wj /= s.unit[j]
		own.W[j] = wj * s.spread[j]
		own.B += float64(wj * s.centre[j])
	}
	return own
}

// Uneven reports whether the features are far enough from standard to slow the
// perceptron. Its updates grow as the square of any ratio between the features'
// spreads, the bias's constant 1 among them, and of their distance from zero.
func (s *Scaler) Uneven(bias bool) bool {
	const tolerable = 20
	least, most := math.Inf(1), 0.0
	if bias {
		least, most = 1, 1
	}
	for j, deviation := range s.deviation {
		size := max(deviation, math.Abs(s.mean[j])) / s.unit[j]
		if deviation > 0 {
			least = min(least, deviation/s.unit[j])
		}
		if bias || deviation == 0 {
			most = max(most, size)
		} else {
			most = max(most, deviation/s.unit[j]) // Without a bias, nothing can centre it.
		}
	}
	return most > tolerable*least
}
