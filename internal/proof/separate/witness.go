package separate

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// Witness is a point that is a convex combination of positive rows and also of negative
// rows. Without a bias it is a convex combination of the y*x that is zero.
type Witness struct {
	Rows         []int32   // in order
	Coefficients []float64 // near those that are proved to exist
	// Each exact coefficient is its numerator over the denominator. They are nil if the witness is Bounded.
	Numerators  []*big.Int
	Denominator *big.Int
	Rivals      []int32   // with more than two classes, the one that each row must score above
	Point       []float64 // nil if it takes more than two classes
	Residual    float64   // the largest gap that Coefficients leave in any feature
	Decimals    bool      // it is proved for the decimals as typed, and not for their float64 values
	Bounded     bool      // it is proved by an error bound, and not in exact arithmetic
}

// Exact reports whether w was checked in exact arithmetic on the float64 values.
func (w *Witness) Exact() bool { return !w.Decimals && !w.Bounded }

// combination is rows, each with a positive coefficient for its y*z.
type combination struct {
	rows         []int32
	coefficients []float64
}

// combinationOf returns a copy of the solver's combination.
func combinationOf(nearest hull.Nearest) combination {
	return combination{slices.Clone(nearest.Rows), slices.Clone(nearest.Coefficients)}
}

// significant returns c without the rows whose coefficients are so small that rounding may have put them there.
func (c combination) significant() (kept combination) {
	negligible := 0x1p-40 * floats.Max(c.coefficients)
	for i, row := range c.rows {
		if c.coefficients[i] > negligible {
			kept.rows, kept.coefficients = append(kept.rows, row), append(kept.coefficients, c.coefficients[i])
		}
	}
	return kept
}

// witness checks the solver's answer in some frame, and returns nil if it proves nothing.
func (j *Judge) witness(ctx context.Context, rows []int32, frame *Frame, nearest hull.Nearest) (*Witness, error) {
	candidates := frame.candidates(nearest)
	w, err := j.prove(ctx, candidates, nil, j.frame.Decimals)
	if w == nil && err == nil && nearest.AtOrigin() {
		w, err = j.magnifiedWitness(ctx, rows)
	}
	if w == nil && err == nil && j.OrDecimals {
		w, err = j.prove(ctx, candidates, nil, true)
	}
	return w, err
}

// candidates returns new combinations of the rows as given that the solver's answer may stand for.
func (f *Frame) candidates(nearest hull.Nearest) []combination {
	candidates := []combination{combinationOf(nearest).significant()}
	if len(candidates[0].rows) < len(nearest.Rows) {
		candidates = append(candidates, combinationOf(nearest))
	}
	for _, c := range candidates {
		for i := 0; f.lengths != nil && i < len(c.rows); i++ {
			c.coefficients[i] /= f.lengths[c.rows[i]]
		}
	}
	return candidates
}

// prove returns the witness of the first candidate for which either proof holds, or nil.
func (j *Judge) prove(ctx context.Context, candidates []combination, r relations, decimals bool) (*Witness, error) {
	for _, c := range candidates {
		proofs := []func() (*Witness, error){
			func() (*Witness, error) { return j.boundedWitness(ctx, c, r, decimals) },
			func() (*Witness, error) { return j.exactWitness(ctx, c, decimals) },
		}
		if j.PreferExact {
			slices.Reverse(proofs)
		}
		for _, proof := range proofs {
			if w, err := proof(); w != nil || err != nil {
				return w, err
			}
		}
	}
	return nil, nil
}

// exactWitness forgets the coefficients of c, and finds those with which the y*z of its
// rows add up to exactly zero. They prove something if none is negative.
func (j *Judge) exactWitness(ctx context.Context, c combination, decimals bool) (*Witness, error) {
	if !j.frame.canBeExact(len(c.rows), j.frame.Dim) {
		return nil, nil
	}
	n := int64(len(c.rows))
	j.checkWork += 250*n*n*n + 1500*n*int64(j.frame.Dim)
	integers, err := exact.Dependence(ctx, j.signedRows(c.rows, decimals))
	if integers == nil || slices.ContainsFunc(integers, func(v big.Int) bool { return v.Sign() < 0 }) {
		return nil, err
	}
	return j.fromIntegers(c.rows, integers, decimals), nil
}

// signedRows returns the y*z of rows with nothing rounded off.
func (j *Judge) signedRows(rows []int32, decimals bool) [][]exact.Number {
	vectors := make([][]exact.Number, len(rows))
	for i, row := range rows {
		y := exact.Of(float64(j.y[row]))
		for f := range j.frame.Dim {
			vectors[i] = append(vectors[i], j.frame.exactValue(row, f, decimals).Times(y))
		}
	}
	return vectors
}

// fromIntegers returns the witness whose coefficients are in proportion to integers.
func (j *Judge) fromIntegers(rows []int32, integers []big.Int, decimals bool) *Witness {
	// With a bias, the coefficients of the two classes have the same total.
	total := new(big.Int)
	for i, row := range rows {
		if j.frame.NoBias || j.y[row] > 0 {
			total.Add(total, &integers[i])
		}
	}
	var c combination
	divisor := new(big.Float).SetInt(total)
	for i, row := range rows {
		if integers[i].Sign() > 0 {
			share, _ := new(big.Float).SetPrec(53).Quo(new(big.Float).SetInt(&integers[i]), divisor).Float64()
			c.rows, c.coefficients = append(c.rows, row), append(c.coefficients, max(share, math.SmallestNonzeroFloat64))
		}
	}
	w := j.completeWitness(c, Witness{Decimals: decimals, Denominator: total})
	for i := 0; w != nil && i < len(w.Rows); i++ {
		w.Numerators = append(w.Numerators, &integers[slices.Index(rows, w.Rows[i])])
	}
	return w
}

// normalized returns c with coefficients that add up to 1, for each class if there is a bias.
func (j *Judge) normalized(c combination) combination {
	side := func(row int32) int {
		if j.frame.NoBias || j.y[row] < 0 {
			return 0
		}
		return 1
	}
	var totals [2]float64
	for i, row := range c.rows {
		totals[side(row)] += c.coefficients[i]
	}
	shares := make([]float64, len(c.rows))
	for i, row := range c.rows {
		shares[i] = c.coefficients[i] / totals[side(row)]
	}
	return combination{c.rows, shares}
}

// completeWitness fills in w from c, which is proved and normalized. It returns nil if the standard asks for more.
func (j *Judge) completeWitness(c combination, w Witness) *Witness {
	if j.ErrorsOnly && !slices.ContainsFunc(c.rows, func(row int32) bool { return j.y[row] < 0 }) {
		return nil
	}
	w.Rows, w.Point = sorted(c.rows), make([]float64, j.frame.X.Features())
	gap := make([]float64, len(w.Point))
	for _, row := range w.Rows {
		share, x := c.coefficients[slices.Index(c.rows, row)], j.x(row)
		w.Coefficients = append(w.Coefficients, share)
		floats.AddScaled(gap, float64(j.y[row])*share, x)
		if !j.frame.NoBias && j.y[row] > 0 {
			floats.AddScaled(w.Point, share, x)
		}
	}
	w.Residual = floats.Norm(gap, math.Inf(1))
	return &w
}
