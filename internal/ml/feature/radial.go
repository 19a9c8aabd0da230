package feature

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Radial is Gaussian bumps. That about the centre c is exp(-d/2), where d is the sum over the inputs of
// ((x - c) * (scale/width))^2.
type Radial struct {
	Centres []float64 // one after another
	Scale   []float64 // for each input; nil if all are 1
	Width   float64
	points  *scan.Points
}

// MaxRadialValues bounds the bumps times the inputs, which a model must hold.
const MaxRadialValues = 1 << 22

// NewRadialMap returns the map of some inputs to bumps. It refuses a width that the scale would overflow.
func NewRadialMap(inputs []string, r Radial) (*Map, error) {
	factors := slices.Repeat([]float64{1}, len(inputs))
	copy(factors, r.Scale)
	for j := range factors {
		if factors[j] /= r.Width; !(factors[j] > 0 && linear.Finite(factors[j])) {
			return nil, fault.Invalid(fault.RadialWidth, "a width of %v is out of range for %s", r.Width, fault.Quote(inputs[j]))
		}
	}
	r.points = scan.NewPoints(r.Centres, factors)
	m := &Map{Degree: 1, Inputs: inputs, Radial: &r}
	for k := range len(r.Centres) / len(inputs) {
		m.Names = append(m.Names, "bump"+strconv.Itoa(k+1))
	}
	return m, nil
}

// apply overwrites row with its bumps.
func (r *Radial) apply(row []float64) []float64 {
	inputs := len(row)
	row = r.points.SquaredDistances(row, row)
	scan.Gaussian(row[inputs:])
	return row[:copy(row, row[inputs:])]
}

// RadialOptions says how to fit bumps.
type RadialOptions struct {
	Bumps int
	Width float64 // 0 to choose one
	Seed  uint64
	// Standardize measures each input in its deviations, unless it is marked in Indicators.
	Standardize bool
	Indicators  []bool
}

// FitRadial centres bumps on a seeded choice of some rows of x. If too few of those differ, there are fewer bumps.
func FitRadial(ctx context.Context, x *linear.Matrix, rows []int32, o RadialOptions) (r Radial, err error) {
	const sampleRows, sampleValues = 128, 1 << 16
	d := x.Features()
	if o.Standardize {
		spared := o.Indicators
		if spared == nil && x.Sparse() {
			spared = make([]bool, d)
		}
		var scaler *Scaler
		if spared != nil {
			scaler, err = NewScalerSparing(ctx, x, rows, true, spared)
		} else {
			scaler, err = NewScaler(ctx, x, rows, true)
		}
		if err != nil {
			return r, err
		}
		for j, spread := range scaler.Spread {
			r.Scale = append(r.Scale, scaler.Unit[j]/spread)
		}
	}
	sampled := min(sampleRows, max(8, sampleValues/d))
	points := differentRows(x, rows, max(o.Bumps, sampled), o.Seed)
	if r.Centres, r.Width = points[:min(len(points), o.Bumps*d)], o.Width; r.Width == 0 {
		r.Width = usualWidth(points[:min(len(points), sampled*d)], r.Scale, d)
	}
	switch {
	case r.Width > 0 && linear.Finite(r.Width):
		return r, nil
	case o.Standardize:
		return r, fault.Invalid(fault.Radial, "the distances between the rows are out of range; give the features units that bring them nearer to 1")
	}
	return r, fault.Invalid(fault.Radial, "the distances between the rows are out of range; try %v", fault.Standardize)
}

// differentRows returns up to n rows that all differ, one after another, in a seeded order.
func differentRows(x *linear.Matrix, rows []int32, n int, seed uint64) (points []float64) {
	rows, rng, seen := slices.Clone(rows), seeds.Radial.New(seed), map[uint64]bool{}
	var row []float64
	for i := 0; i < len(rows) && len(seen) < n; i++ {
		k := i + rng.IntN(len(rows)-i)
		rows[i], rows[k] = rows[k], rows[i]
		v := x.Vector(int(rows[i]))
		if hash := data.HashOf(v); !seen[hash] {
			row = v.Dense(row, x.Features())
			seen[hash], points = true, append(points, row...)
		}
	}
	return points
}

// usualWidth returns 0.7 times the distance within which a tenth of the pairs of some points lie, to three digits.
// Among many features that is about half the usual distance. Among few it is less, since there the bumps can afford to
// be local.
func usualWidth(points, scale []float64, d int) float64 {
	factors := slices.Repeat([]float64{1}, d)
	copy(factors, scale)
	all := scan.NewPoints(points, factors)
	var pairs []float64
	for i := 1; i < len(points)/d; i++ {
		pairs = all.SquaredDistances(pairs, points[i*d:])[:len(pairs)+i]
	}
	if len(pairs) == 0 {
		return 1
	}
	return Round(0.7*math.Sqrt(nth(pairs, len(pairs)/10)), 3)
}

// Round returns the nearest number that has so many significant digits, and so is easy to type.
func Round(v float64, digits int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return short
}
