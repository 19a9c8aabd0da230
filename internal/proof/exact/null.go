package exact

import (
	"context"
	"math/big"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
)

// maxWork is the most that Dependence takes on: about 400 features of ordinary numbers.
const maxWork = 4e8

// Dependence returns integers, not all zero, with which vectors add up to zero. It
// returns nil if it finds none, or if the vectors are too many.
//
// It is Dixon's method: solve modulo a prime, lift the solution one digit at a time, and
// recover the fractions. Whatever that gives is then put back into every equation.
func Dependence(ctx context.Context, vectors [][]Number) ([]big.Int, error) {
	rows := equations(vectors)
	f, err := factor(ctx, rows, len(vectors))
	if err != nil || f.independent == len(vectors) {
		return nil, err
	}
	// Vector n gets the coefficient 1, and those before it are the unknowns. By Cramer's
	// rule and Hadamard's bound, no numerator or denominator has more than size bits.
	n, size := f.independent, 1
	for _, row := range rows[:n] {
		widest := 0
		for j := range n + 1 {
			widest = max(widest, row[j].BitLen())
		}
		size += widest + (bits.Len(uint(n))+1)/2
	}
	// Indicator columns give small coefficients, which a few digits find however many the vectors are.
	const small = 120
	if size > 16*small {
		if coefficients, err := solveWithin(ctx, rows, f, len(vectors), small); coefficients != nil || err != nil {
			return coefficients, err
		}
	}
	return solveWithin(ctx, rows, f, len(vectors), size)
}

// solveWithin returns a coefficient for each of the vectors, or nil unless they are fractions of at most size bits.
func solveWithin(ctx context.Context, rows [][]big.Int, f factors, vectors, size int) ([]big.Int, error) {
	n, digits := f.independent, (2*size+1)/61+1
	if float64(digits)*float64(n*n+n*size/64) > maxWork {
		return nil, nil
	}
	x, modulus, err := liftSolution(ctx, rows[:n], f, digits)
	if err != nil {
		return nil, err
	}
	coefficients := make([]big.Int, vectors)
	if !clearDenominators(coefficients, x, modulus, size) || !solves(rows, coefficients) {
		return nil, nil
	}
	return coefficients, nil
}

// liftSolution returns x with rows * (x, 1) = 0, modulo prime^digits.
func liftSolution(ctx context.Context, rows [][]big.Int, f factors, digits int) (x []big.Int, modulus *big.Int, err error) {
	n := len(rows)
	x, modulus = make([]big.Int, n), big.NewInt(1)
	rest, digit := make([]big.Int, n), make([]uint64, n)
	for i := range rest {
		rest[i].Neg(&rows[i][n])
	}
	var factor, product big.Int
	var pacer pace.Pacer
	for range digits {
		if err := pacer.Step(ctx, 128*n*n); err != nil {
			return nil, nil, err
		}
		for i := range digit {
			digit[i] = product.Mod(&rest[i], bigPrime).Uint64()
		}
		f.solve(digit)
		for j, d := range digit {
			factor.SetUint64(d)
			x[j].Add(&x[j], product.Mul(modulus, &factor))
			for i := range rest {
				rest[i].Sub(&rest[i], product.Mul(&rows[i][j], &factor))
			}
		}
		for i := range rest {
			rest[i].Quo(&rest[i], bigPrime)
		}
		modulus.Mul(modulus, bigPrime)
	}
	return x, modulus, nil
}

// clearDenominators writes (x, 1) times the common denominator of the fractions, of at
// most size bits, that x stands for. It reports whether that denominator is as small.
func clearDenominators(into, x []big.Int, modulus *big.Int, size int) bool {
	common, half := into[len(x)].SetInt64(1), new(big.Int).Rsh(modulus, 1)
	numerator := func(j int) *big.Int {
		n := into[j].Mod(into[j].Mul(&x[j], common), modulus)
		if n.Cmp(half) > 0 {
			n.Sub(n, modulus)
		}
		return n
	}
	for j := range x {
		if n := numerator(j); n.BitLen() > size {
			common.Mul(common, denominator(n, modulus, size))
		}
		if common.BitLen() > size {
			return false
		}
	}
	for j := range x {
		numerator(j)
	}
	return true
}

// denominator runs Euclid's algorithm, which keeps r = t*n, until r is small.
func denominator(n, modulus *big.Int, size int) *big.Int {
	r, nextR := new(big.Int).Set(modulus), new(big.Int).Abs(n)
	t, nextT := new(big.Int), big.NewInt(1)
	var q, product big.Int
	for nextR.BitLen() > size {
		q.QuoRem(r, nextR, r)
		t.Sub(t, product.Mul(&q, nextT))
		r, nextR, t, nextT = nextR, r, nextT, t
	}
	return nextT.Abs(nextT)
}

func solves(rows [][]big.Int, x []big.Int) bool {
	return !slices.ContainsFunc(rows, func(row []big.Int) bool { return dot(row, x).Sign() != 0 })
}
