package separate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// scaling maps each feature x to (x*unit - centre) / spread. The unit is a power of two that keeps sums in range.
type scaling struct{ unit, centre, spread []float64 }

// identity returns the scaling that changes nothing.
func identity(features int) scaling {
	ones := slices.Repeat([]float64{1}, features)
	return scaling{ones, make([]float64, features), slices.Clone(ones)}
}

// standardized returns the scaling that gives some rows of x a root mean square of 1, and if centred a mean of 0.
// A feature whose spread is at most the share noise of its mean is left as small as it is.
func standardized(ctx context.Context, x *linear.Matrix, rows []int32, centred bool, noise float64) (scaling, error) {
	d, n := x.Features(), float64(len(rows))
	var pacer pace.Pacer
	sweep := func(visit func(row []float64)) {
		for i := 0; i < len(rows) && pacer.Step(ctx, d) == nil; i++ {
			visit(x.Row(int(rows[i])))
		}
	}
	largest := make([]float64, d)
	sweep(func(row []float64) { raiseMaxAbs(largest, row) })
	s := scaling{unitsOf(largest), make([]float64, d), make([]float64, d)}
	// The second round adds back what the first one's sum rounded away.
	for round := 0; centred && round < 2; round++ {
		sums := make([]float64, d)
		sweep(func(row []float64) {
			for j, v := range row {
				sums[j] += v*s.unit[j] - s.centre[j]
			}
		})
		for j, sum := range sums {
			s.centre[j] += sum / n
		}
	}
	sweep(func(row []float64) {
		for j, v := range row {
			gap := v*s.unit[j] - s.centre[j]
			s.spread[j] += gap * gap
		}
	})
	for j, squares := range s.spread {
		s.spread[j] = math.Sqrt(squares / n)
		if size := math.Abs(s.centre[j]); s.spread[j] <= noise*size {
			s.spread[j] = cmp.Or(size, 1)
		}
	}
	return s, context.Cause(ctx)
}

// raiseMaxAbs raises each of sizes to at least the magnitude of its value in row.
func raiseMaxAbs(sizes, row []float64) {
	for j, v := range row {
		if math.Abs(v) > sizes[j] {
			sizes[j] = math.Abs(v)
		}
	}
}

// unitsOf returns the powers of two that bring sizes just below 1, as far as a float64 can.
func unitsOf(sizes []float64) []float64 {
	units := make([]float64, len(sizes))
	for j, size := range sizes {
		_, exponent := math.Frexp(size)
		units[j] = math.Ldexp(1, -max(exponent, -1000))
	}
	return units
}

// apply writes the scaled features of x to z.
func (s scaling) apply(z, x []float64) {
	for j, v := range x {
		z[j] = clamped((v*s.unit[j] - s.centre[j]) / s.spread[j])
	}
}

// clamped holds an outlier to a size whose square is finite.
func clamped(v float64) float64 {
	const largest = 0x1p500
	if math.Abs(v) > largest {
		return math.Copysign(largest, v)
	}
	return v
}

// toOriginal returns new weights for the features as given. But for rounding, they score as w does on the scaled ones.
func (s scaling) toOriginal(w linear.Hyperplane) linear.Hyperplane {
	original, shift := make([]float64, len(w.W)), 0.0
	for j, wj := range w.W {
		wj /= s.spread[j]
		original[j] = float64(wj*s.unit[j]) + 0 // Adding zero turns -0 into 0.
		shift += wj * s.centre[j]
	}
	return linear.Hyperplane{W: original, B: w.B - shift + 0}
}

// toScaled is the inverse of toOriginal.
func (s scaling) toScaled(w linear.Hyperplane) linear.Hyperplane {
	scaled := w.Clone()
	for j, wj := range w.W {
		wj /= s.unit[j]
		scaled.W[j] = wj * s.spread[j]
		scaled.B += wj * s.centre[j]
	}
	return scaled
}
