package separate

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// marginBound returns a bound on every margin, rounded up, or zero if it has none.
//
// With a bias, the bound is half the distance between the means that c makes of each class, since any boundary passes
// between them. Without one, it is the length of c's mean of the y*x. Where the frame has shrunk some features, the
// solver leaves gaps in them that are small only in the frame. Corrections close those first.
func (j *Judge) marginBound(ctx context.Context, c combination, shrunk []int) (float64, error) {
	const corrections = 3 // each gains about a dozen digits
	gaps, err := j.gaps(ctx, c)
	if err != nil {
		return 0, err
	}
	bound := lengthOf(gaps)
	if len(shrunk) == 0 || len(shrunk) >= len(c.rows) {
		return bound, nil
	}
	t, err := newTableau(ctx, j.gapEquations(c.rows, shrunk))
	for i := 0; i < corrections && t != nil; i++ {
		if !j.correct(&c, t, gaps, shrunk) {
			break
		}
		if gaps, err = j.gaps(ctx, c); err != nil {
			return 0, err
		}
		if corrected := lengthOf(gaps); corrected > 0 && corrected < bound {
			bound = corrected
		}
	}
	return bound, err
}

// gapEquations says how the coefficient of each of rows moves the gap in each of some features, in the frame's
// scale. With a bias, two more equations give the totals of the classes.
func (j *Judge) gapEquations(rows []int32, features []int) (equations [][]float64) {
	add := func(entry func(row int32) float64) {
		equation := make([]float64, len(rows))
		for i, row := range rows {
			equation[i] = entry(row)
		}
		equations = append(equations, equation)
	}
	for _, f := range features {
		add(func(row int32) float64 { return float64(j.y[row]) * j.frame.Row(row)[f] })
	}
	if !j.frame.NoBias {
		add(func(row int32) float64 { return float64(1+j.y[row]) / 2 })
		add(func(row int32) float64 { return float64(1-j.y[row]) / 2 })
	}
	return equations
}

// correct appends to c the changes that close its gaps in some features, as further terms for the same rows so that
// no digit is lost. t is the tableau of their gapEquations. A row that would lose nearly all its coefficient loses
// all, so none turns negative. It reports whether c is still fit to give a bound.
func (j *Judge) correct(c *combination, t *tableau, gaps []*big.Float, features []int) bool {
	scaled := make([]float64, len(features))
	for k, f := range features {
		scaled[k], _ = new(big.Float).Quo(gaps[f], big.NewFloat(j.frame.scaler.Spread[f])).Float64()
		if !j.frame.NoBias {
			scaled[k] *= 2 // The gap is half of what the equations give.
		}
	}
	for i, p := range t.pivots {
		change := 0.0
		for k, gap := range scaled {
			change -= t.rows[i][t.pivots[k]] * gap
		}
		if !(math.Abs(change) < 1) {
			return false
		}
		c.add(c.rows[p], change)
	}
	return j.hasBothSides(c.significant())
}

// add appends a term for row, or clears its terms if less than a thousandth of their sum would be left.
func (c *combination) add(row int32, change float64) {
	sum := 0.0
	for i := range c.rows {
		if c.rows[i] == row {
			sum += c.coefficients[i]
		}
	}
	if sum+change > sum/1000 {
		c.rows, c.coefficients = append(slices.Clip(c.rows), row), append(c.coefficients, change)
		return
	}
	for i := range c.rows {
		if c.rows[i] == row {
			c.coefficients[i] = 0
		}
	}
}

// gaps returns, for each feature, half the difference between c's means of the two classes, or without a bias its
// mean of the y*x. Each is rounded away from zero.
func (j *Judge) gaps(ctx context.Context, c combination) ([]*big.Float, error) {
	sides := [2][]float64{make([]float64, len(c.rows)), make([]float64, len(c.rows))}
	for i, row := range c.rows {
		sides[(j.y[row]+1)/2][i] = c.coefficients[i]
	}
	column := slices.Repeat([]float64{1}, len(c.rows))
	negative, positive := exact.Dot(sides[0], column, 0, 0), exact.Dot(sides[1], column, 0, 0)
	// With the sums P and N, and the totals p and n of their coefficients, P/p - N/n is (P*n - N*p) / (p*n).
	divisor := exactFloat().Mul(negative, positive)
	divisor.Add(divisor, divisor)
	if j.frame.NoBias {
		divisor.Add(negative, positive)
		negative, positive = big.NewFloat(1), big.NewFloat(1)
	}
	gaps := make([]*big.Float, j.frame.X.Features())
	var pacer pace.Pacer
	for f := range gaps {
		if err := pacer.Step(ctx, 256*len(c.rows)); err != nil {
			return nil, err
		}
		for i, row := range c.rows {
			column[i] = j.x(row)[f]
		}
		gap := exactFloat().Mul(exact.Dot(sides[1], column, 0, 0), negative)
		gap.Sub(gap, exactFloat().Mul(exact.Dot(sides[0], column, 0, 0), positive))
		gaps[f] = wideFloat(big.AwayFromZero).Quo(gap, divisor)
	}
	return gaps, nil
}

// lengthOf returns the length of v, rounded up, or zero if a float64 cannot hold it.
func lengthOf(v []*big.Float) float64 {
	squares := wideFloat(big.AwayFromZero)
	for _, value := range v {
		squares.Add(squares, wideFloat(big.AwayFromZero).Mul(value, value))
	}
	return normalFloat(squares.Sqrt(squares), big.AwayFromZero)
}

// exactFloat returns a number with room for the product of two results of [exact.Dot].
func exactFloat() *big.Float { return new(big.Float).SetPrec(1 << 14) }
