// Package capacity counts the labelings of points that a hyperplane can
// separate.
package capacity

import (
	"context"
	"math"
	"math/big"
)

// The limits of Cover.
const (
	// MaxSize bounds P and N. The tail of the binomial has about sqrt(P) terms
	// that matter.
	MaxSize = 1_000_000_000_000
	// MaxDigits bounds the exact count, whose cost grows with its length squared.
	MaxDigits = 50_000
)

// Numbers is Cover's answer for P points in general position and N weights.
type Numbers struct {
	Count    *big.Int // L(P,N); nil if it has more than MaxDigits digits
	Fraction float64  // C = L / 2^P
	Log10    float64  // of C
}

// Cover evaluates L(P,N) = 2 * sum_{i=0}^{N-1} binom(P-1, i), for p and n from 1
// to MaxSize.
func Cover(ctx context.Context, p, n int64) (Numbers, error) {
	// C is the chance of at most N-1 heads in P-1 tosses of a fair coin.
	tosses, heads := p-1, min(n-1, p-1)
	fraction, logC := headsAtMost(tosses, heads)
	estimate := Numbers{Fraction: fraction, Log10: logC / math.Ln10}
	// The estimate of the length is good to a small part of a digit, even at MaxSize.
	if digits := (logC + float64(p)*math.Ln2) / math.Ln10; digits > MaxDigits+1 {
		return estimate, nil
	}
	count, err := binomialSum(ctx, tosses, heads)
	if err != nil {
		return Numbers{}, err
	}
	count.Lsh(count, 1)
	if count.BitLen() > 3*MaxDigits && len(count.String()) > MaxDigits {
		return estimate, nil
	}
	return fromCount(count, p), nil
}

// CoverWork estimates the cost of Cover, in about nanoseconds.
func CoverWork(p, n int64) float64 {
	tosses := float64(p - 1)
	terms := max(0, min(float64(n), float64(p-n)))
	work := 1000 + 20*min(terms, 10*math.Sqrt(tosses))
	bits := tosses
	if 2*n < p {
		bits = min(bits, terms*math.Log2(math.E*tosses/terms))
	}
	if bits <= 4*MaxDigits {
		work += terms*(100+bits/16) + bits*bits/4000
	}
	return work
}

// binomialSum returns binom(m, 0) + ... + binom(m, k).
func binomialSum(ctx context.Context, m, k int64) (*big.Int, error) {
	if 2*k >= m {
		// The terms are symmetric and add up to 2^m, so sum the shorter side.
		rest, err := binomialSum(ctx, m, m-k-1)
		if err != nil {
			return nil, err
		}
		return rest.Sub(powerOfTwo(m), rest), nil
	}
	sum, term, factor := new(big.Int), big.NewInt(1), new(big.Int)
	for i := int64(0); i <= k; i++ {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		sum.Add(sum, term)
		term.Mul(term, factor.SetInt64(m-i))
		term.Quo(term, factor.SetInt64(i+1))
	}
	return sum, nil
}

// fromCount derives C and its logarithm from the count.
func fromCount(count *big.Int, p int64) Numbers {
	mantissa, exponent := share(count, p)
	numbers := Numbers{Count: count, Fraction: math.Ldexp(mantissa, int(max(exponent, -2000)))}
	if numbers.Fraction <= 0.5 {
		numbers.Log10 = math.Log10(2*mantissa) + float64(exponent-1)*(math.Ln2/math.Ln10)
		return numbers
	}
	// Near 1 the digits of the logarithm are in 1 - C.
	mantissa, exponent = share(new(big.Int).Sub(powerOfTwo(p), count), p)
	numbers.Log10 = logOneMinus(math.Ldexp(mantissa, int(exponent))) / math.Ln10
	return numbers
}

// share returns count / 2^p as mantissa * 2^exponent.
func share(count *big.Int, p int64) (mantissa float64, exponent int64) {
	f := new(big.Float).SetInt(count)
	exponent = int64(f.MantExp(f)) - p
	mantissa, _ = f.Float64()
	return mantissa, exponent
}

func powerOfTwo(n int64) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }
