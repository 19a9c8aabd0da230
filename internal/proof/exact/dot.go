// Package exact does arithmetic on float64 values and decimals with no rounding at all.
package exact

import (
	"math"
	"math/big"
)

// precision holds any sum of products of float64 values: they span 2^-2148 to 2^2048.
const precision = 4300

// Dot returns a.b + c*d.
func Dot(a, b []float64, c, d float64) *big.Float {
	sum, product := new(big.Float).SetPrec(precision), new(big.Float).SetPrec(2*53)
	var x, y big.Float
	add := func(u, v float64) {
		if u != 0 && v != 0 {
			sum.Add(sum, product.Mul(x.SetFloat64(u), y.SetFloat64(v)))
		}
	}
	for j, v := range a {
		add(v, b[j])
	}
	add(c, d)
	return sum
}

// Normalized rounds values to float64, after dividing them all by the power of two that brings the largest just
// below 1. It overwrites values.
func Normalized(values []*big.Float) []float64 {
	exponent := math.MinInt32
	for _, v := range values {
		if v.Sign() != 0 {
			exponent = max(exponent, v.MantExp(nil))
		}
	}
	rounded := make([]float64, len(values))
	for i, v := range values {
		rounded[i], _ = v.SetMantExp(v, -exponent).Float64()
	}
	return rounded
}
