package exact

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// Number is a float64, a decimal, or a product or difference of them with nothing rounded off. It never changes.
type Number struct {
	mantissa *big.Int
	unit     // the value is mantissa times this
}

// Of returns the value of v.
func Of(v float64) Number {
	fraction, exponent := math.Frexp(v)
	mantissa := int64(fraction * (1 << 53))
	zeros := bits.TrailingZeros64(uint64(mantissa))
	return Number{big.NewInt(mantissa >> zeros), unit{twos: exponent - 53 + zeros}}
}

// Decimal returns the shortest decimal that rounds to v.
func Decimal(v float64) Number {
	significand, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, 64), "e")
	whole, fraction, _ := strings.Cut(significand, ".")
	mantissa, _ := strconv.ParseInt(whole+fraction, 10, 64)
	tens, _ := strconv.Atoi(power)
	return Number{big.NewInt(mantissa), unit{tens - len(fraction), tens - len(fraction)}}
}

// IsShort reports whether v is zero, or a normal number whose [Decimal] has at most 15 digits. No two such
// decimals round to the same float64, so it is the one that was typed.
func IsShort(v float64) bool {
	return v == 0 || math.Abs(v) >= 0x1p-1022 && Decimal(v).mantissa.CmpAbs(big.NewInt(1e15)) < 0
}

// Times returns n*m.
func (n Number) Times(m Number) Number {
	return Number{new(big.Int).Mul(n.mantissa, m.mantissa), unit{n.twos + m.twos, n.fives + m.fives}}
}

// Minus returns n-m.
func (n Number) Minus(m Number) Number {
	whole, u := integers([]Number{n, m})
	if whole == nil {
		return n
	}
	return Number{whole[0].Sub(&whole[0], &whole[1]), u}
}

// Equal reports whether n and m have the same value.
func (n Number) Equal(m Number) bool { return n.Minus(m).mantissa.Sign() == 0 }

// Sign returns the sign of w.x, over the length of x.
func Sign(w []float64, x []Number) int {
	terms := make([]Number, len(x))
	for j := range x {
		terms[j] = Of(w[j]).Times(x[j])
	}
	var sum big.Int
	whole, _ := integers(terms)
	for i := range whole {
		sum.Add(&sum, &whole[i])
	}
	return sum.Sign()
}

// unit is 2^twos * 5^fives.
type unit struct{ twos, fives int }

// integers returns numbers as whole multiples of one unit, or nil if they are all zero.
func integers(numbers []Number) ([]big.Int, unit) {
	u := unit{math.MaxInt, math.MaxInt}
	for _, n := range numbers {
		if n.mantissa.Sign() != 0 {
			u = unit{min(u.twos, n.twos), min(u.fives, n.fives)}
		}
	}
	if u.twos == math.MaxInt {
		return nil, unit{}
	}
	whole := make([]big.Int, len(numbers))
	for i, n := range numbers {
		if n.mantissa.Sign() == 0 {
			continue
		}
		whole[i].Lsh(n.mantissa, uint(n.twos-u.twos))
		if n.fives > u.fives {
			whole[i].Mul(&whole[i], powerOfFive(n.fives-u.fives))
		}
	}
	return whole, u
}

func powerOfFive(n int) *big.Int { return new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(n)), nil) }

// divide returns n/u, rounded.
func (u unit) divide(n *big.Int) *big.Float {
	v := new(big.Float).SetPrec(64).SetInt(n)
	v.Mul(v, new(big.Float).SetInt(powerOfFive(max(-u.fives, 0))))
	v.Quo(v, new(big.Float).SetInt(powerOfFive(max(u.fives, 0))))
	return v.SetMantExp(v, -u.twos)
}
