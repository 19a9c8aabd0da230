package numbers

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// AppendInt is strconv's in base 10, and faster. It may write over the spare capacity of to.
func AppendInt(to []byte, n int64) []byte {
	if uint64(n) >= 1e8 {
		return strconv.AppendInt(to, n, 10)
	}
	digits := eightDigits(uint64(n))
	return appendLast(to, digits, max(1, 8-bits.TrailingZeros64(digits)/8))
}

// eightDigits returns those of n, which is below 1e8, in a byte each from the lowest on. Each step halves all the groups of
// digits at once.
func eightDigits(n uint64) uint64 {
	n = n/10_000 | n%10_000<<32
	high := n * 10486 >> 20 & 0x0000007f_0000007f // n/100
	n = high | (n-100*high)<<16
	high = n * 103 >> 10 & 0x000f_000f_000f_000f // n/10
	return high | (n-10*high)<<8
}

// appendLast appends the last count of eight digits, with no branch on the count.
func appendLast(to []byte, digits uint64, count int) []byte {
	return binary.LittleEndian.AppendUint64(to, digits>>(uint(-8*count)%64)|0x30303030_30303030)[:len(to)+count]
}
