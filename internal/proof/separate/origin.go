package separate

import (
	"math"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// Origin is the rows that a matrix of monomials was made from. The monomials are rounded, and far from zero they can
// lose all that tells the rows apart, so a proof must go back to these.
type Origin struct {
	*feature.Map
	X     *linear.Matrix
	joint *joint // nil unless the matrix is its vectors
}

// Exact returns monomial j of a row with nothing rounded off. read gives the value of each input.
func (o *Origin) Exact(row int32, j int, read func(float64) exact.Number) exact.Number {
	if o.joint != nil {
		return o.joint.exact(row, j, read)
	}
	x := o.X.Row(int(row))
	switch {
	case j >= len(x):
		p := o.Products[j-len(x)]
		return o.Exact(row, p.Monomial, read).Times(o.Exact(row, p.Input, read))
	case o.Centre != nil:
		return read(x[j]).Minus(exact.Of(o.Centre[j]))
	}
	return read(x[j])
}

// MayUnderflow reports whether a row's monomials can be wrong by more than their last few bits.
func (o *Origin) MayUnderflow(row int32) bool {
	if o.joint != nil {
		row = o.joint.contests[row].row
	}
	least := math.Exp2(-1000 / float64(o.Degree))
	for j, v := range o.X.Row(int(row)) {
		if o.Centre != nil {
			v -= o.Centre[j]
		}
		if v != 0 && math.Abs(v) < least {
			return true
		}
	}
	return false
}
