package feature

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
)

// Scaler standardizes features, and carries weights between those and the user's own.
//
// It maps each feature x to z = (x*Unit - Centre) / Spread. The unit is a power of two that brings the column near 1,
// so that nothing overflows or underflows.
type Scaler struct {
	Unit, Centre, Spread []float64
	// Shift, unless it is nil, first makes a row's monomials again from its centred features.
	Shift *Shift
	// Running, unless it is nil, is the statistics of a stream that the scaler follows.
	Running *Running
	// deviation is that of x*Unit, if the scaler was fitted here. It is 0 for a constant column.
	deviation []float64
}

// LastBits is the share of their mean within which values are noise around a constant.
const LastBits = 0x1p-51

// NewScaler measures some rows of x. With centred set they get mean 0, and in any case a
// population standard deviation of 1. A constant column becomes 0 if centred, and
// otherwise -1, 0 or 1.
func NewScaler(ctx context.Context, x *linear.Matrix, rows []int32, centred bool) (*Scaler, error) {
	if x.Sparse() {
		return newSparseScaler(ctx, x, rows)
	}
	s := &Scaler{}
	err := s.Fit(ctx, x, rows, true, LastBits)
	if !centred {
		clear(s.Centre)
	}
	return s, err
}

// NewScalerSparing is [NewScaler] and then [Scaler.Spare]. It measures a dense copy of the features that are left.
func NewScalerSparing(ctx context.Context, x *linear.Matrix, rows []int32, centred bool, marked []bool) (*Scaler, error) {
	var left []int32
	positions := make([]int32, len(marked))
	for j, spared := range marked {
		if positions[j] = -1; !spared {
			positions[j], left = int32(len(left)), append(left, int32(j))
		}
	}
	d := len(marked)
	s := &Scaler{Unit: make([]float64, d), Centre: make([]float64, d), Spread: make([]float64, d), deviation: make([]float64, d)}
	if s.Spare(marked); left == nil {
		return s, nil
	}
	few, row := linear.NewMatrix(len(left), len(rows)), make([]float64, len(left))
	for _, i := range rows {
		clear(row)
		v := x.Vector(int(i))
		for k, value := range v.Values {
			if position := positions[v.Index(k)]; position >= 0 {
				row[position] = value
			}
		}
		few.Append(row)
	}
	own, err := NewScaler(ctx, few, linear.InOrder(len(rows)), centred)
	linear.Scatter(s.Unit, own.Unit, left)
	linear.Scatter(s.Centre, own.Centre, left)
	linear.Scatter(s.Spread, own.Spread, left)
	return s, err
}

// Spare has the scaler leave alone the features that are marked.
func (s *Scaler) Spare(marked []bool) {
	for j, spared := range marked {
		if spared {
			s.Unit[j], s.Centre[j], s.Spread[j], s.deviation[j] = 1, 0, 1, 1
		}
	}
}

// Fit sets the scaler to give some rows of x a root mean square of 1, and if centred a mean of 0. A column whose
// deviation is at most the share noise of its mean counts as constant.
func (s *Scaler) Fit(ctx context.Context, x *linear.Matrix, rows []int32, centred bool, noise float64) error {
	d, n := x.Features(), float64(len(rows))
	var pacer pace.Pacer
	sweep := func(visit func(x *linear.Matrix, rows []int32)) {
		const blockValues = 1 << 14
		for some := range slices.Chunk(rows, 1+blockValues/d) {
			if pacer.Step(ctx, blockValues) == nil {
				visit(s.shiftedRows(x, some))
			}
		}
	}
	sums := scan.PaddedZeros(d)
	sweep(func(x *linear.Matrix, rows []int32) {
		for _, row := range rows {
			RaiseMaxAbs(sums, x.Row(int(row)))
		}
	})
	s.Unit, s.Centre, s.Spread, s.deviation = scan.PaddedZeros(d), scan.PaddedZeros(d), make([]float64, d), scan.PaddedZeros(d)
	copy(s.Unit, UnitsOf(sums))
	measure := func() {
		clear(sums)
		clear(s.deviation)
		sweep(func(x *linear.Matrix, rows []int32) { scan.AddMoments(sums, s.deviation, s.Unit, s.Centre, x, rows) })
	}
	// The second round adds back what the first one's sum rounded away.
	for round := 0; centred && round < 2; round++ {
		measure()
		for j, sum := range sums {
			s.Centre[j] += sum / n
		}
	}
	measure()
	for j, squares := range s.deviation {
		if s.deviation[j] = math.Sqrt(squares / n); s.deviation[j] <= noise*math.Abs(s.Centre[j]) {
			s.deviation[j] = 0
		}
		s.Spread[j] = cmp.Or(s.deviation[j], math.Abs(s.Centre[j]), 1)
	}
	return context.Cause(ctx)
}

// RaiseMaxAbs raises each of sizes to at least the magnitude of its value in row.
func RaiseMaxAbs(sizes, row []float64) {
	for j, size := range sizes[:len(row)] {
		if v := row[j]; v > size || -v > size {
			sizes[j] = math.Abs(v)
		}
	}
}

// UnitsOf returns the powers of two that bring sizes just below 1, as far as a float64 can.
func UnitsOf(sizes []float64) []float64 {
	units := make([]float64, len(sizes))
	for j, size := range sizes {
		units[j] = unitOf(size)
	}
	return units
}

func unitOf(size float64) float64 {
	_, exponent := math.Frexp(size)
	return math.Ldexp(1, -max(exponent, -1000))
}

// Apply writes the standardized features of x to z.
func (s *Scaler) Apply(z, x []float64) {
	scan.Standardize(z, s.shifted(z, x), s.Unit, s.Centre, s.Spread)
}

// Fold turns weights for the standardized features into weights for the user's,
// which give the same scores but for rounding. It writes them to into, whose spare capacity it may use.
func (s *Scaler) Fold(into []float64, w linear.Hyperplane) linear.Hyperplane {
	d := len(w.W)
	scratch := slices.Grow(into[d:d], d)
	folded := linear.Hyperplane{W: into[:d], B: w.B - scan.Fold(into, scratch, w.W, s.Unit, s.Centre, s.Spread)}
	if s.Shift != nil {
		s.Shift.Expand(&folded)
	}
	return folded
}

// Unfold is the inverse of Fold.
func (s *Scaler) Unfold(w linear.Hyperplane) linear.Hyperplane {
	own := w.Clone()
	if s.Shift != nil {
		s.Shift.Collect(&own)
	}
	for j, wj := range own.W {
		wj /= s.Unit[j]
		own.W[j] = wj * s.Spread[j]
		own.B += float64(wj * s.Centre[j])
	}
	return own
}

// Uneven reports, of a scaler that centres, whether the features are far enough from standard to slow the
// perceptron. Its updates grow as the square of any ratio between the features'
// spreads, the bias's constant 1 among them, and of their distance from zero.
func (s *Scaler) Uneven(bias bool) bool {
	const tolerable = 20
	least, most := math.Inf(1), 0.0
	if bias {
		least, most = 1, 1
	}
	for j, deviation := range s.deviation {
		size := max(deviation, math.Abs(s.Centre[j])) / s.Unit[j]
		if deviation > 0 {
			least = min(least, deviation/s.Unit[j])
		}
		if bias || deviation == 0 {
			most = max(most, size)
		} else {
			most = max(most, deviation/s.Unit[j]) // Without a bias, nothing can centre it.
		}
	}
	return most > tolerable*least
}

// Centres reports whether the scaler moves the origin, which takes a bias.
func (s *Scaler) Centres() bool {
	return s.Shift != nil || slices.ContainsFunc(s.Centre, func(c float64) bool { return c != 0 })
}
