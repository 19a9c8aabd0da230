package lift

import (
	"cmp"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/exact"
	"github.com/perceptron/perceptron/internal/kernel"
)

// Origin is the rows that a lifted matrix was made from. Its monomials are rounded, and far from zero they can
// lose all that tells the rows apart, so a proof must go back to these.
type Origin struct {
	*Lift
	X *kernel.Matrix
}

// Exact returns the monomials of a row with nothing rounded off.
func (o *Origin) Exact(row int32) []exact.Number {
	lifted := exact.Vector(o.X.Row(int(row)))
	for _, p := range o.products {
		lifted = append(lifted, lifted[p.monomial].Times(lifted[p.input]))
	}
	return lifted
}

// MayUnderflow reports whether a row's monomials can be wrong by more than their last few bits.
func (o *Origin) MayUnderflow(row int32) bool {
	least := math.Exp2(-1000 / float64(o.Degree))
	return slices.ContainsFunc(o.X.Row(int(row)), func(v float64) bool { return v != 0 && math.Abs(v) < least })
}

// Magnified returns the monomials of some rows that have been scaled to unit size, and first moved to the origin
// if there is a bias. Neither changes which curves can part them.
func (o *Origin) Magnified(rows []int32, bias bool) [][]float64 {
	moved, size := make([][]float64, len(rows)), make([]float64, len(o.Inputs))
	for i, row := range rows {
		moved[i] = slices.Clone(o.X.Row(int(row)))
		for j := range size {
			if bias {
				moved[i][j] -= o.X.Row(int(rows[0]))[j]
			}
			size[j] = max(size[j], math.Abs(moved[i][j]))
		}
	}
	for i, x := range moved {
		for j := range x {
			x[j] /= cmp.Or(size[j], 1)
		}
		moved[i] = o.Row(nil, x)
	}
	return moved
}
