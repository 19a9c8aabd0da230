package exact

import (
	"math"
	"math/big"
	"math/bits"
)

// Number is a float64, or a product of them with nothing rounded off. It never changes.
type Number struct {
	mantissa *big.Int
	exponent int
}

// Of returns the value of v.
func Of(v float64) Number {
	fraction, exponent := math.Frexp(v)
	mantissa := int64(fraction * (1 << 53))
	zeros := bits.TrailingZeros64(uint64(mantissa))
	return Number{big.NewInt(mantissa >> zeros), exponent - 53 + zeros}
}

// Vector returns the values of v.
func Vector(v []float64) []Number {
	numbers := make([]Number, len(v))
	for j, vj := range v {
		numbers[j] = Of(vj)
	}
	return numbers
}

// Times returns n*m.
func (n Number) Times(m Number) Number {
	return Number{new(big.Int).Mul(n.mantissa, m.mantissa), n.exponent + m.exponent}
}

// Sign returns the sign of w.x.
func Sign(w, x []Number) int {
	terms := make([]Number, len(x))
	for j := range x {
		terms[j] = w[j].Times(x[j])
	}
	var sum big.Int
	for _, term := range integers(terms) {
		sum.Add(&sum, &term)
	}
	return sum.Sign()
}

// integers returns numbers times one power of two, or nil if they are all zero.
func integers(numbers []Number) []big.Int {
	lowest := math.MaxInt
	for _, n := range numbers {
		if n.mantissa.Sign() != 0 {
			lowest = min(lowest, n.exponent)
		}
	}
	if lowest == math.MaxInt {
		return nil
	}
	whole := make([]big.Int, len(numbers))
	for i, n := range numbers {
		if n.mantissa.Sign() != 0 {
			whole[i].Lsh(n.mantissa, uint(n.exponent-lowest))
		}
	}
	return whole
}
