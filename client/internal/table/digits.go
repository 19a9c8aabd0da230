package table

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// This file reads the commonest numbers, such as -12.345, in place and several times faster than strconv does.

// maxDigits is as many as a uint64 always holds.
const maxDigits = 19

var powersOfTen = func() (powers [maxDigits + 1]uint64) {
	powers[0] = 1
	for k := range maxDigits {
		powers[k+1] = 10 * powers[k]
	}
	return powers
}()

// digitWord is eight bytes of text, less '0' each. With it no branch depends on how many digits a number has.
type digitWord uint64

func loadDigits(text []byte) digitWord {
	return digitWord(binary.LittleEndian.Uint64(text) ^ 0x3030303030303030)
}

// count returns the number of digits that w starts with.
func (w digitWord) count() uint {
	aboveNine := (w | (w + 0x7676767676767676)) & 0x8080808080808080
	return uint(bits.TrailingZeros64(uint64(aboveNine))) / 8
}

// value returns the number that the first n digits spell, for n from 1 to 8.
func (w digitWord) value(n uint) uint64 {
	w <<= (64 - 8*n) % 64
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return uint64(w * (10_000<<32 + 1) >> 32)
}

// scanDigits appends to whole the digits that start at text[at], and returns where they end. whole may overflow.
func scanDigits(text []byte, at int, whole uint64) (_ uint64, end int) {
	for at+8 <= len(text) {
		word := loadDigits(text[at:])
		n := word.count()
		if n > 0 {
			whole = whole*powersOfTen[n] + word.value(n)
		}
		if n < 8 {
			return whole, at + int(n)
		}
		at += 8
	}
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		whole = 10*whole + uint64(text[at]-'0')
	}
	return whole, at
}

// scanNumber reads the number that starts at text[at], correctly rounded, and returns where it ends. It declines
// any that is not a quotient of two whole numbers of up to 19 digits, the second a power of ten.
func scanNumber(text []byte, at int, mark Decimal) (v float64, end int, ok bool) {
	if at >= len(text) {
		return 0, at, false
	}
	signs := minusSigns(text[at])
	at += int(signs)
	whole := uint64(0)
	for end = at; end < len(text) && text[end]-'0' <= 9; end++ {
		whole = 10*whole + uint64(text[end]-'0')
	}
	digits, decimals, most := end-at, 0, maxDigits
	if end < len(text) && text[end] == byte(mark) {
		if digits == 1 && whole == 0 {
			most++
		}
		at = end + 1
		whole, end = scanDigits(text, at, whole)
		decimals = end - at
		digits += decimals
	}
	if end+2 < len(text) && text[end]|0x20 == 'e' {
		var exponent int
		exponent, end = scanExponent(text, end)
		decimals -= exponent
	}
	if digits == 0 || digits > most || uint(decimals) > maxDigits {
		return 0, end, false
	}
	if whole < 1<<53 {
		v = float64(int64(whole)) / math.Pow10(decimals) // Both are exact.
	} else {
		v = quotient(whole, powersOfTen[decimals])
	}
	return withSign(v, signs), end, true
}

// minusSigns returns 1 if c is a minus, and otherwise 0. Signs alternate at random, so it does without a branch.
func minusSigns(c byte) uint { return (uint(c^'-') - 1) >> 8 & 1 }

// withSign negates v, which is not negative, if signs is 1.
func withSign(v float64, signs uint) float64 {
	return math.Float64frombits(math.Float64bits(v) | uint64(signs)<<63)
}

// scanExponent reads an exponent with a sign, such as e-05, at text[at]. If there is none, it ends where it began.
func scanExponent(text []byte, at int) (exponent, end int) {
	size, end := scanDigits(text, at+2, 0)
	switch digits := end - (at + 2); {
	case digits == 0 || digits > 3:
	case text[at+1] == '+':
		return int(size), end
	case text[at+1] == '-':
		return -int(size), end
	}
	return 0, at
}

// quotient returns a / b, correctly rounded. Neither may be 0.
func quotient(a, b uint64) float64 {
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	// a * 2^62 / b has 62 or 63 bits. A remainder sets the last, so that it cannot pass for a tie.
	q, remainder := bits.Div64(a>>2, a<<62, b)
	if remainder != 0 {
		q |= 1
	}
	scale := math.Float64frombits(uint64(1023+shiftB-shiftA-62) << 52)
	return float64(int64(q)) * scale
}

// scanShortNumbers fills into with the cells from text[at] on, for as long as each is a number of up to 7 digits and up
// to 8 decimals that a separator follows. It returns how many it has read, and where the next starts. It may look past
// the end of text, within its capacity.
func scanShortNumbers(into []float64, text []byte, at int, mark Decimal, separator byte) (n, next int) {
	const longest = 1 + 7 + 1 + 8 + 1
	for room := text[:cap(text)]; n < len(into) && at+longest < len(room); n++ {
		cell := (*[longest + 1]byte)(room[at:])
		signs := minusSigns(cell[0])
		word := loadDigits(cell[signs:])
		digits := word.count() % 8
		v, end := float64(int64(word.value(digits))), signs+digits
		if cell[end] == byte(mark) {
			fraction := loadDigits(cell[end+1:])
			decimals := fraction.count()
			if decimals == 0 {
				break
			}
			// All of this is exact but the division.
			v, end = (v*floatPowersOfTen[decimals]+float64(int64(fraction.value(decimals))))/floatPowersOfTen[decimals], end+1+decimals
		}
		if digits == 0 || cell[end] != separator || at+int(end) >= len(text) {
			break
		}
		into[n], at = withSign(v, signs), at+int(end)+1
	}
	return n, at
}

var floatPowersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
