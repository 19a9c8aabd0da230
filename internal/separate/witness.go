package separate

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/exact"
)

// Witness is a point that is a convex combination of positive rows and also of negative
// rows. Without a bias it is a convex combination of the y*x that is zero.
type Witness struct {
	Rows         []int32 // in order
	Coefficients []float64
	Point        []float64
	Exact        bool
	Residual     float64 // if not exact, the largest gap in any feature
}

const (
	// rounding is the gap that an inexact witness may leave in a feature, in proportion to
	// that feature's largest value among the witness's rows.
	rounding = 0x1p-45
	// A row with less than this share of the largest coefficient is there by rounding.
	negligible = 0x1p-40
	// magnified is like rounding, for monomials that are taken from the middle of the witness.
	magnified = 0x1p-30
)

// heavy returns the rows whose coefficients are not negligible.
func heavy(rows []int32, coefficients []float64) []int32 {
	var kept []int32
	for i, row := range rows {
		if coefficients[i] > negligible*floats.Max(coefficients) {
			kept = append(kept, row)
		}
	}
	return kept
}

// witness checks the solver's combination of rows, and returns nil if it proves nothing.
// inFrame is the coefficients as they were in the solver's scale.
func (j *Judge) witness(ctx context.Context, rows []int32, coefficients, inFrame []float64) (*Witness, error) {
	var err error
	if j.Exact && j.frame.canBeExact(len(rows)) {
		var w *Witness
		if w, err = j.exactWitness(ctx, rows); w != nil {
			return w, nil
		}
	}
	for i, c := range inFrame {
		if c <= negligible*floats.Max(inFrame) {
			coefficients[i] = 0
		}
	}
	w := j.combine(rows, coefficients)
	if w == nil {
		return nil, err
	}
	var x [][]float64
	for _, row := range w.Rows {
		x = append(x, j.frame.X.Row(int(row)))
	}
	var holds bool
	if w.Residual, holds = j.gap(w, x, rounding); holds && j.frame.Origin != nil {
		_, holds = j.gap(w, j.frame.Origin.Magnified(w.Rows, !j.frame.NoBias), magnified)
		// A curve of degree K can give any signs to K points, and with a bias to one more.
		holds = holds && len(w.Rows) > j.frame.Origin.Degree+j.frame.Dim-j.frame.X.Features()
	}
	if !holds {
		return nil, err
	}
	return w, err
}

// gap returns the most by which w's two sides differ in a feature, if its rows are x, and whether each gap is within
// a share of that feature's size.
func (j *Judge) gap(w *Witness, x [][]float64, share float64) (largest float64, within bool) {
	for f := range x[0] {
		var gap, size float64
		for i, row := range w.Rows {
			gap, size = gap+float64(j.y[row])*w.Coefficients[i]*x[i][f], max(size, math.Abs(x[i][f]))
		}
		if largest = max(largest, math.Abs(gap)); !(math.Abs(gap) <= share*size) {
			return largest, false
		}
	}
	return largest, true
}

// exactWitness forgets the solver's coefficients, and finds those with which the y*z of
// rows add up to exactly zero. They prove something if none is negative.
func (j *Judge) exactWitness(ctx context.Context, rows []int32) (*Witness, error) {
	vectors := make([][]exact.Number, len(rows))
	for i, row := range rows {
		y := exact.Of(float64(j.y[row]))
		for _, v := range j.frame.Exact(row) {
			vectors[i] = append(vectors[i], v.Times(y))
		}
	}
	n := int64(len(rows))
	j.exactWork += 250*n*n*n + 1500*n*int64(j.frame.Dim)
	integers, err := exact.Dependence(ctx, vectors)
	if integers == nil {
		return nil, err
	}
	// With a bias, the coefficients of the two classes have the same total.
	total, forcesError := new(big.Int), false
	for i, row := range rows {
		if integers[i].Sign() < 0 {
			return nil, nil
		}
		if forcesError = forcesError || integers[i].Sign() > 0 && j.y[row] < 0; j.frame.NoBias || j.y[row] > 0 {
			total.Add(total, &integers[i])
		}
	}
	if j.ErrorsOnly && !forcesError {
		return nil, nil
	}
	coefficients, divisor := make([]float64, len(rows)), new(big.Float).SetInt(total)
	for i := range integers {
		if integers[i].Sign() > 0 {
			share, _ := new(big.Float).SetPrec(53).Quo(new(big.Float).SetInt(&integers[i]), divisor).Float64()
			coefficients[i] = max(share, math.SmallestNonzeroFloat64)
		}
	}
	w := j.arrange(rows, coefficients)
	w.Exact = true
	return w, nil
}

// combine scales coefficients so that they add up to 1, for each class if there is a bias.
// It returns nil if that takes a class that is not there.
func (j *Judge) combine(rows []int32, coefficients []float64) *Witness {
	side := func(row int32) int {
		if j.frame.NoBias || j.y[row] < 0 {
			return 0
		}
		return 1
	}
	var totals [2]float64
	for i, row := range rows {
		totals[side(row)] += coefficients[i]
	}
	if totals[0] == 0 || totals[1] == 0 && !j.frame.NoBias {
		return nil
	}
	for i, row := range rows {
		coefficients[i] /= totals[side(row)]
	}
	return j.arrange(rows, coefficients)
}

// arrange returns the witness of the rows whose coefficients are positive.
func (j *Judge) arrange(rows []int32, coefficients []float64) *Witness {
	w := &Witness{Point: make([]float64, j.frame.X.Features())}
	for _, row := range slices.Sorted(slices.Values(rows)) {
		if c := coefficients[slices.Index(rows, row)]; c > 0 {
			w.Rows, w.Coefficients = append(w.Rows, row), append(w.Coefficients, c)
			if !j.frame.NoBias && j.y[row] > 0 {
				floats.AddScaled(w.Point, c, j.frame.X.Row(int(row)))
			}
		}
	}
	return w
}
