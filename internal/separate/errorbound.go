package separate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/exact"
	"github.com/perceptron/perceptron/internal/pace"
)

// boundedWitness proves that the y*z of c's rows add up to exactly zero with some positive coefficients near c's.
//
// One row keeps its coefficient, which leaves n unknowns and an equation for each column. An error bound shows that
// n of the equations have a positive solution. Each other column is then shown, in exact arithmetic, to be a
// combination of those n, so its equation holds too. Constant, repeated and one-hot columns are of that kind.
func (j *Judge) boundedWitness(ctx context.Context, c combination, decimals bool) (*Witness, error) {
	n := len(c.rows) - 1
	if n == 0 || n > j.frame.Dim || j.frame.Origin != nil && slices.ContainsFunc(c.rows, j.frame.Origin.MayUnderflow) {
		return nil, nil
	}
	j.checkWork += int64(2*n+32) * int64(n) * int64(j.frame.Dim)
	// The heaviest row is the one that is kept, and goes last.
	c = combination{slices.Clone(c.rows), slices.Clone(c.coefficients)}
	heaviest := floats.MaxIdx(c.coefficients)
	c.rows[heaviest], c.rows[n] = c.rows[n], c.rows[heaviest]
	c.coefficients[heaviest], c.coefficients[n] = c.coefficients[n], c.coefficients[heaviest]
	floats.Scale(1/c.coefficients[n], c.coefficients)

	a, radius := j.equations(c.rows, decimals)
	t, err := exchange(ctx, a[:n])
	if t == nil {
		return nil, err
	}
	if distance, err := t.errorBound(ctx, a, radius, c.coefficients); !(distance < floats.Min(c.coefficients)) {
		return nil, err
	}
	for column := range j.frame.Dim {
		if slices.Contains(t.pivots, column) {
			continue
		}
		if ok, err := j.follows(ctx, c.rows, column, t.sources(column), decimals); !ok {
			return nil, err
		}
	}
	return j.arrange(j.normalized(c), Witness{Decimals: decimals, Bounded: true}), nil
}

// equations returns the y*z of rows, each column scaled by a power of two to at most 1. With a bias, it first
// subtracts the last row's x from every x. Neither step changes which combinations are zero.
//
// A true entry is within 2^-52 of the returned one's magnitude, for the subtraction, plus its column's radius.
func (j *Judge) equations(rows []int32, decimals bool) (a [][]float64, radius []float64) {
	d, last := j.frame.X.Features(), j.frame.X.Row(int(rows[len(rows)-1]))
	largest := make([]float64, j.frame.Dim)
	for _, row := range rows {
		z := append(append(make([]float64, 0, d+1), j.frame.X.Row(int(row))...), 1)[:j.frame.Dim]
		if !j.frame.NoBias {
			floats.Sub(z[:d], last)
		}
		floats.Scale(float64(j.y[row]), z)
		for f, v := range z {
			largest[f] = max(largest[f], math.Abs(v))
		}
		a = append(a, z)
	}
	// A monomial has a rounding for each product, and a decimal has one for each factor.
	roundings := j.frame.degree() - 1
	if decimals {
		roundings += j.frame.degree()
	}
	units, radius := make([]float64, len(largest)), make([]float64, len(largest))
	for f, size := range largest {
		_, exponent := math.Frexp(size)
		units[f] = math.Ldexp(1, -max(exponent, -1000))
		if f < d && roundings > 0 {
			// An entry is the difference of two values, of at most size + |last[f]|. A subnormal one counts as normal.
			radius[f] = float64(roundings) * 0x1p-51 * (max(size+math.Abs(last[f]), 0x1p-1022) * units[f])
		}
	}
	for _, z := range a {
		floats.Mul(z, units)
	}
	return a, radius
}

// follows reports whether, on rows, a column is exactly a combination of the sources and the bias.
//
// The bias is a pivot too: the last row is zero in every other column, so without it the solution would be zero. The
// error bound has shown the pivots to be independent, so any dependence involves the column itself.
func (j *Judge) follows(ctx context.Context, rows []int32, column int, sources []int, decimals bool) (bool, error) {
	if j.frame.Origin == nil && j.isFlat(rows, column) {
		return true, nil
	}
	if bias := j.frame.Dim - 1; !j.frame.NoBias && !slices.Contains(sources, bias) {
		sources = append(sources, bias)
	}
	if !j.frame.canBeExact(len(rows), len(sources)+1) {
		return false, nil
	}
	var vectors [][]exact.Number
	for _, f := range append(sources, column) {
		values := make([]exact.Number, len(rows))
		for i, row := range rows {
			values[i] = j.frame.exactValue(row, f, decimals)
		}
		vectors = append(vectors, values)
	}
	j.checkWork += int64(len(rows)) * int64(len(vectors)) * int64(1500+16*len(vectors))
	dependence, err := exact.Dependence(ctx, vectors)
	return dependence != nil, err
}

// isFlat reports whether a feature is the same in all of rows, or without a bias whether it is zero.
func (j *Judge) isFlat(rows []int32, f int) bool {
	level := 0.0
	if !j.frame.NoBias {
		level = j.frame.X.Row(int(rows[0]))[f]
	}
	return !slices.ContainsFunc(rows, func(row int32) bool { return j.frame.X.Row(int(row))[f] != level })
}

// tableau is n rows after Gauss-Jordan elimination in place. Its pivot columns hold about the inverse of the
// square matrix that was there. Each other column holds its own coefficients as a combination of the pivot columns.
type tableau struct {
	rows   [][]float64
	pivots []int // a column for each row
}

// exchange returns the tableau of a, or nil if its rows seem dependent.
func exchange(ctx context.Context, a [][]float64) (*tableau, error) {
	t, taken := &tableau{}, make([]bool, len(a[0]))
	for _, row := range a {
		t.rows = append(t.rows, slices.Clone(row))
	}
	var pacer pace.Pacer
	for i, pivotRow := range t.rows {
		p, size := -1, 0.0
		for f, v := range pivotRow {
			if !taken[f] && math.Abs(v) > size {
				p, size = f, math.Abs(v)
			}
		}
		if err := pacer.Step(ctx, len(a)*len(pivotRow)); err != nil || p < 0 {
			return nil, err
		}
		t.pivots, taken[p] = append(t.pivots, p), true
		inverse := 1 / pivotRow[p]
		pivotRow[p] = 1
		floats.Scale(inverse, pivotRow)
		for k, row := range t.rows {
			if factor := row[p]; k != i && factor != 0 {
				row[p] = 0
				floats.AddScaled(row, -factor, pivotRow)
			}
		}
	}
	return t, nil
}

// sources returns the pivot columns that another column seems to be made of.
func (t *tableau) sources(column int) (sources []int) {
	for i, row := range t.rows {
		if math.Abs(row[column]) > 0x1p-33 {
			sources = append(sources, t.pivots[i])
		}
	}
	return sources
}

// errorBound returns how far the n+1 coefficients u can be, at most, from ones that end the same and make the true
// rows add up to exactly zero in the pivot columns. It returns +Inf or NaN if it cannot show that there are any.
// a and radius are as [Judge.equations] returns them, and no coefficient is above 1.
//
// Let S be the first n true rows in the pivot columns, X any matrix, and r the true sum of the rows times u. If each
// column of |I - S*X| adds up to at most alpha < 1, then S is invertible. The correction e then solves e*S = -r, so
// e = -r*X + e*(I - S*X), and
//
//	max |e|  <=  max (|r|*|X|) / (1 - alpha).
//
// A computed sum of at most n+1 products, in any order and fused or not, is within about (n+1) * 2^-53 of the sum
// of their magnitudes from the true one. With the error of the entries themselves, each entry of a therefore counts
// as uncertain by gamma*|a| + radius, for gamma = (n+4) * 2^-52. Adding 2^-900 to that covers all underflow. Asking
// for alpha < 1/4 and doubling the answer covers 1 - alpha, and the rounding of the bound's own sums.
func (t *tableau) errorBound(ctx context.Context, a [][]float64, radius, u []float64) (float64, error) {
	n := len(t.pivots)
	gamma := float64(n+4) * 0x1p-52
	// For each pivot column: a bound on |r|, and the sum of its entries' uncertainties.
	residual, uncertainty, sum := make([]float64, n), make([]float64, n), make([]float64, n)
	square := make([][]float64, len(a))
	for i, row := range a {
		square[i] = make([]float64, n)
		for k, p := range t.pivots {
			square[i][k] = row[p]
			doubt := gamma*math.Abs(row[p]) + radius[p]
			sum[k] += u[i] * row[p]
			residual[k] += u[i]*doubt + 0x1p-900
			uncertainty[k] += doubt + 0x1p-900
		}
	}
	var pacer pace.Pacer
	bound, x := 0.0, make([]float64, n) // x is one column of X
	for l, p := range t.pivots {
		var alpha, correction float64
		for k, row := range t.rows {
			x[k] = row[p]
			alpha += uncertainty[k] * math.Abs(x[k])
			correction += (math.Abs(sum[k]) + residual[k]) * math.Abs(x[k])
		}
		for i, row := range square[:n] {
			product := floats.Dot(row, x)
			if i == l {
				product--
			}
			alpha += math.Abs(product)
		}
		if err := pacer.Step(ctx, n*n); err != nil || !(alpha < 0.25) {
			return math.Inf(1), err
		}
		bound = max(bound, 2*correction)
	}
	return bound, nil
}
