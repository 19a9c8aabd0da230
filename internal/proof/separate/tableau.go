package separate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/pace"
)

// tableau is n rows after Gauss-Jordan elimination in place. Its pivot columns hold about the inverse of the
// square matrix that was there. Each other column holds its own coefficients as a combination of the pivot columns.
type tableau struct {
	rows   [][]float64
	pivots []int // a column for each row
}

// newTableau returns the tableau of a, or nil if its rows seem dependent.
func newTableau(ctx context.Context, a [][]float64) (*tableau, error) {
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
		if math.Abs(row[column]) > 0x1p-24 {
			sources = append(sources, t.pivots[i])
		}
	}
	return sources
}

// errorBound returns how far the n+1 coefficients u can be, at most, from ones that end the same and make the true
// rows add up to exactly zero in the pivot columns. It returns +Inf or NaN if it cannot show that there are any.
// A true entry is within about 2^-53*|a| + radius of the one in a, and no coefficient is above 1.
//
// Let S be the first n true rows in the pivot columns, X any matrix, and r the true sum of the rows times u. If each
// column of |I - S*X| adds up to at most alpha < 1, then S is invertible. The correction e then solves e*S = -r, so
// e = -r*X + e*(I - S*X), and
//
//	max |e|  <=  max (|r|*|X|) / (1 - alpha).
//
// A computed sum of n products, in any order and fused or not, is within about n * 2^-53 of the sum of their
// magnitudes from the true one. So in S*X each entry of a counts as uncertain by gamma*|a| + radius, for
// gamma = (n+4) * 2^-52. r is summed in twice the precision, so there 2^-52*|a| + radius is enough. Adding 2^-900 to
// each covers all underflow. Asking for alpha < 1/4 and doubling the answer covers 1 - alpha, and the rounding of
// the bound's own sums.
func (t *tableau) errorBound(ctx context.Context, a [][]float64, radius, u []float64) (float64, error) {
	n := len(t.pivots)
	gamma := float64(n+4) * 0x1p-52
	// For each pivot column: a bound on |r|, and the sum of its entries' uncertainties.
	residual, uncertainty := make([]float64, n), make([]float64, n)
	square, column := slices.Collect(slices.Chunk(make([]float64, (n+1)*n), n)), make([]float64, n+1)
	for k, p := range t.pivots {
		var size, weighted float64
		for i, row := range a {
			square[i][k], column[i] = row[p], row[p]
			size += math.Abs(row[p])
			weighted += u[i] * math.Abs(row[p])
		}
		sum, rest := compensatedDot(u, column)
		radii := float64(n+1) * (radius[p] + 0x1p-900)
		residual[k], uncertainty[k] = math.Abs(sum+rest)+0x1p-52*weighted+radii, gamma*size+radii
	}
	var pacer pace.Pacer
	bound, x := 0.0, make([]float64, n) // x is one column of X
	for l, p := range t.pivots {
		var alpha, correction float64
		for k, row := range t.rows {
			x[k] = row[p]
			alpha += uncertainty[k] * math.Abs(x[k])
			correction += residual[k] * math.Abs(x[k])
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

// compensatedDot returns w.x as two terms that together have about twice the digits of a float64. It is Ogita, Rump
// and Oishi's Dot2: for n products, their error is at most about (n * 2^-53)^2 times the sum of the magnitudes.
func compensatedDot(w, x []float64) (sum, rest float64) {
	for f, v := range x {
		product := float64(w[f] * v)
		next := sum + product
		added := next - sum
		rest += math.FMA(w[f], v, -product) + ((sum - (next - added)) + (product - added))
		sum = next
	}
	return sum, rest
}
