package numbers

import (
	"math"
	"math/bits"
	"strconv"
)

// AppendFloat spells v with the fewest digits that read back as the same bits. It has the text of strconv, in under half the
// time. From 1e15 it uses an exponent, since Python would read the digits as an int.
func AppendFloat(to []byte, v float64) []byte {
	size := math.Abs(v)
	if size != 0 && !(size >= 1e-6 && size < 1e15) {
		return strconv.AppendFloat(to, v, 'e', -1, 64)
	}
	whole := int64(size)
	sign := int(math.Float64bits(v) >> 63)
	to = AppendInt(append(to, '-')[:len(to)+sign], whole) // Signs alternate at random, so that takes no branch.
	if float64(whole) == size {
		return to
	}
	digits, decimals := shortest(size)
	digits -= uint64(whole) * powersOfFive[decimals] << decimals
	// There are at most 17 digits.
	high, middle, low := digits/1e16<<56, eightDigits(digits/1e8%1e8), eightDigits(digits%1e8)
	to = appendLast(append(to, '.'), high, max(0, decimals-16))
	to = appendLast(to, middle, min(max(0, decimals-8), 8))
	to = appendLast(to, low, min(decimals, 8))
	zeros := bits.LeadingZeros64(low) / 8 // at the end
	if low == 0 {
		zeros += bits.LeadingZeros64(middle) / 8
	}
	return to[:len(to)-zeros]
}

var powersOfFive = func() (powers [23]uint64) {
	powers[0] = 1
	for k := range len(powers) - 1 {
		powers[k+1] = 5 * powers[k]
	}
	return powers
}()

// shortest returns the decimal digits/10^decimals that stands for v, which is from 1e-6 up to 1e15. In that range, whole
// numbers of 128 bits hold every product exactly.
//
// With so many decimals, the reals that round to v span from 1 to 10 units of the last. So they include at most one
// multiple of ten, which is then the shortest, and they do include the unit nearest to v. They reach less far below a power
// of two, but each of those in the range is that multiple itself.
func shortest(v float64) (digits uint64, decimals int) {
	const log10Of2, hidden = 78913, 1 << 52 // the former times 2^18
	mantissa, halvings := math.Float64bits(v)%hidden+hidden, 1075-int(math.Float64bits(v)>>52)
	decimals = halvings*log10Of2>>18 + 1
	// inUnits takes a number of halves of the mantissa's last bit, and returns a whole part and a binary fraction.
	inUnits := func(halves uint64) (whole, fraction uint64) {
		high, low := bits.Mul64(halves, powersOfFive[decimals])
		shift := uint(halvings + 1 - decimals)
		return high<<(-shift%64) | low>>(shift%64), low << (-shift % 64)
	}
	below, _ := inUnits(2*mantissa - 1)
	above, _ := inUnits(2*mantissa + 1)
	digits, fraction := inUnits(2 * mantissa)
	_, up := bits.Add64(fraction, 1<<63-1, digits%2) // A tie goes to the even digit.
	tens := above / 10 * 10
	if digits += up; tens > below {
		digits = tens
	}
	return digits, decimals
}
