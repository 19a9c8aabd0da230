package server_test

import (
	"math/big"
	"slices"
	"strconv"
)

// This file checks proofs in rational arithmetic, with none of the product's code.

type vector []*big.Rat

func rational(v float64) *big.Rat { return new(big.Rat).SetFloat64(v) }

// signedRows returns the y*z.
func signedRows(x [][]float64, y []int, noBias bool) []vector { return readRows(x, y, noBias, false) }

// readRows is like signedRows, and can take each value as its shortest decimal.
func readRows(x [][]float64, y []int, noBias, decimals bool) (rows []vector) {
	for i, row := range x {
		if !noBias {
			row = append(slices.Clone(row), 1)
		}
		var z vector
		for _, v := range row {
			value := rational(float64(y[i]) * v)
			if decimals {
				value.SetString(strconv.FormatFloat(float64(y[i])*v, 'g', -1, 64))
			}
			z = append(z, value)
		}
		rows = append(rows, z)
	}
	return rows
}

func (v vector) dot(w []float64) *big.Rat {
	sum := new(big.Rat)
	for j, vj := range v {
		sum.Add(sum, new(big.Rat).Mul(vj, rational(w[j])))
	}
	return sum
}

// constraint asks for w.z > 0, or for w.z >= 0 if it is loose.
type constraint struct {
	z     vector
	loose bool
}

// feasible is Fourier-Motzkin elimination, which suits only a few rows and features.
func feasible(constraints []constraint) bool {
	if len(constraints) == 0 || len(constraints[0].z) == 0 {
		return !slices.ContainsFunc(constraints, func(c constraint) bool { return !c.loose })
	}
	var rest []constraint
	for _, a := range constraints {
		if a.z[0].Sign() == 0 {
			rest = append(rest, constraint{a.z[1:], a.loose})
		}
		for _, b := range constraints {
			if a.z[0].Sign() > 0 && b.z[0].Sign() < 0 {
				var sum vector
				for j := 1; j < len(a.z); j++ {
					sum = append(sum, new(big.Rat).Sub(new(big.Rat).Mul(a.z[0], b.z[j]), new(big.Rat).Mul(b.z[0], a.z[j])))
				}
				rest = append(rest, constraint{sum, a.loose && b.loose})
			}
		}
	}
	return feasible(rest)
}

func separable(rows []vector) bool {
	var constraints []constraint
	for _, z := range rows {
		constraints = append(constraints, constraint{z: z})
	}
	return feasible(constraints)
}

// fewestErrors tries every set of rows as the ones that are right.
func fewestErrors(rows []vector, y []int) int {
	fewest := len(rows)
	for set := range 1 << len(rows) {
		var right []constraint
		for i, z := range rows {
			if set>>i&1 == 1 {
				right = append(right, constraint{z, y[i] > 0})
			}
		}
		if len(rows)-len(right) < fewest && feasible(right) {
			fewest = len(rows) - len(right)
		}
	}
	return fewest
}

// dependence returns the c, with a last value of 1, for which the sum of c[i]*rows[i] is zero. It returns nil
// unless there is exactly one.
func dependence(rows []vector) vector {
	n := len(rows)
	equations := make([]vector, len(rows[0]))
	for j := range equations {
		for _, z := range rows {
			equations[j] = append(equations[j], new(big.Rat).Set(z[j]))
		}
	}
	for i := range n - 1 {
		pivot := i + slices.IndexFunc(equations[i:], func(e vector) bool { return e[i].Sign() != 0 })
		if pivot < i {
			return nil
		}
		equations[i], equations[pivot] = equations[pivot], equations[i]
		for k, e := range equations {
			factor := new(big.Rat).Quo(e[i], equations[i][i])
			for column := i; k != i && column < n; column++ {
				e[column].Sub(e[column], new(big.Rat).Mul(factor, equations[i][column]))
			}
		}
	}
	if slices.ContainsFunc(equations[n-1:], func(e vector) bool { return e[n-1].Sign() != 0 }) {
		return nil
	}
	var c vector
	for i, e := range equations[:n-1] {
		c = append(c, new(big.Rat).Quo(new(big.Rat).Neg(e[n-1]), e[i]))
	}
	return append(c, big.NewRat(1, 1))
}
