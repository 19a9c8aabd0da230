package separate

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// boundedWitness proves that the y*z of c's rows add up to exactly zero with some positive coefficients near c's.
//
// One row keeps its coefficient, which leaves n unknowns and an equation for each column. An error bound shows that
// n of the equations have a positive solution. Each other column is then shown, in exact arithmetic, to be a
// combination of those n, so its equation holds too. Constant, repeated and one-hot columns are of that kind.
// The columns in r are too near to such combinations for the bound, which takes what is left of them instead.
func (j *Judge) boundedWitness(ctx context.Context, c combination, r relations, decimals bool) (*Witness, error) {
	if decimals || j.frame.Origin != nil {
		r = nil // What they leave is smaller than the error of the values.
	}
	n := len(c.rows) - 1
	if n == 0 || n > j.frame.Dim {
		return nil, nil
	}
	rounding := j.frame.Rounding(c.rows, decimals)
	if math.IsInf(rounding, 1) {
		return nil, nil
	}
	j.checkWork += int64(2*n+32) * int64(n) * int64(j.frame.Dim)
	// The heaviest row is the one that is kept, and goes last.
	c = combination{slices.Clone(c.rows), slices.Clone(c.coefficients)}
	heaviest := floats.MaxIdx(c.coefficients)
	c.rows[heaviest], c.rows[n] = c.rows[n], c.rows[heaviest]
	c.coefficients[heaviest], c.coefficients[n] = c.coefficients[n], c.coefficients[heaviest]
	floats.Scale(1/c.coefficients[n], c.coefficients)

	a, units := j.equations(c.rows)
	radius := j.radii(c.rows, units, rounding)
	for column, relation := range r {
		if err := j.substitute(ctx, a, c.rows, column, relation); err != nil {
			return nil, err
		}
	}
	t, err := newTableau(ctx, a[:n])
	if t == nil {
		return nil, err
	}
	if distance, err := t.errorBound(ctx, a, radius, c.coefficients); !(distance < floats.Min(c.coefficients)) {
		return nil, err
	}
	for column := range j.frame.Dim {
		if slices.Contains(t.pivots, column) || slices.Contains(j.frame.Redundant, column) {
			continue
		}
		// The exact check reads the columns as given, so it says nothing about one that was substituted.
		substituted := func(f int) bool { return r[f] != nil }
		if substituted(column) {
			return nil, nil
		}
		sources := slices.DeleteFunc(t.sources(column), substituted)
		if ok, err := j.isCombination(ctx, c.rows, column, sources, decimals); !ok {
			return nil, err
		}
	}
	return j.completeWitness(j.normalized(c), Witness{Decimals: decimals, Bounded: true}), nil
}

// equations returns the y*z of rows, each column multiplied by a power of two, its unit, to at most 1. With a bias,
// it first subtracts the last row's x from every x. Neither step changes which combinations are zero.
func (j *Judge) equations(rows []int32) (a [][]float64, units []float64) {
	d, last := j.frame.X.Features(), j.x(rows[len(rows)-1])
	largest := make([]float64, j.frame.Dim)
	for _, row := range rows {
		z := append(append(make([]float64, 0, d+1), j.x(row)...), 1)[:j.frame.Dim]
		if !j.frame.NoBias {
			floats.Sub(z[:d], last)
		}
		for _, column := range j.frame.Redundant {
			z[column] = 0
		}
		floats.Scale(float64(j.y[row]), z)
		feature.RaiseMaxAbs(largest, z)
		a = append(a, z)
	}
	units = feature.UnitsOf(largest)
	for _, z := range a {
		floats.Mul(z, units)
	}
	return a, units
}

// radii bounds, for each column of the equations, the error that an entry has from the values that it is made of.
// An entry is the difference of two values, and a subnormal value has the error of the least normal one.
func (j *Judge) radii(rows []int32, units []float64, rounding float64) []float64 {
	radius := make([]float64, len(units))
	if rounding > 0 {
		for f, size := range j.columnMaxAbs(rows) {
			radius[f] = 2 * rounding * (max(size, 0x1p-1022) * units[f])
		}
	}
	return radius
}

// substitute replaces a column of the equations a with a relation's combination of the columns, rounded once and
// scaled to at most 1. That too leaves the same combinations of rows zero.
func (j *Judge) substitute(ctx context.Context, a [][]float64, rows []int32, column int, relation []float64) error {
	values, level := make([]*big.Float, len(rows)), new(big.Float)
	if !j.frame.NoBias {
		level = exact.Dot(relation, j.x(rows[len(rows)-1]), 0, 0)
	}
	var pacer pace.Pacer
	for i, row := range rows {
		j.checkWork += int64(256 * len(relation))
		if err := pacer.Step(ctx, 256*len(relation)); err != nil {
			return err
		}
		values[i] = exactFloat().Sub(exact.Dot(relation, j.x(row), 0, 0), level)
	}
	for i, v := range exact.Normalized(values) {
		a[i][column] = float64(j.y[rows[i]]) * v
	}
	return nil
}

// isCombination is [Frame.isCombination], with its work counted.
func (j *Judge) isCombination(ctx context.Context, rows []int32, column int, sources []int, decimals bool) (bool, error) {
	if j.frame.Origin != nil || !j.frame.isFlat(rows, column) {
		j.checkWork += int64(len(rows)) * int64(len(sources)+2) * int64(1500+16*len(sources))
	}
	return j.frame.isCombination(ctx, rows, column, sources, decimals)
}
