package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	textWindow                 = 64 // the bytes that are classified at once
	byteLanes                  = 16
	longestIndex, longestValue = 8, byteLanes // the latter without its sign
	longestPair                = longestIndex + len(":-") + longestValue + len(" ")
)

var declined = op.LabelRef("done")

// pairScanner is the state of the loop. at points to the first digit of a pair, and bit 0 of each mask stands for that byte.
type pairScanner struct {
	at, spaces, notDigits reg.GPVirtual
	colon, end            reg.GPVirtual // of the pair, from at
	// From its nth byte on, lastLanes is the shuffle that moves the first n bytes of a vector to its end. 2*byteLanes bytes further
	// on, it is -1 in the last n lanes.
	lastLanes                      reg.GPVirtual
	zeros, tens, hundreds, myriads reg.VecVirtual
}

// scanShortPairs reads the pairs of LIBSVM files, for package table.
func scanShortPairs() {
	asm.TEXT("scanShortPairsAVX2", asm.NOSPLIT, "func(text []byte, after, weight, highest int, indices []int32, values []float64) (n, length int)")
	asm.Pragma("noescape")
	s := pairScanner{
		asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(),
		repeated('0', '0', '0', '0').AsX().(reg.VecVirtual), repeated(10, 1, 10, 1).AsX().(reg.VecVirtual),
		repeated(100, 0, 1, 0).AsX().(reg.VecVirtual), repeated(10_000%256, 10_000/256, 1, 0).AsX().(reg.VecVirtual),
	}
	asm.LEAQ(byteTable("lastLanes", slices.Concat(
		slices.Repeat([]byte{0x80}, byteLanes), []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
		make([]byte, byteLanes), slices.Repeat([]byte{0xff}, byteLanes))), s.lastLanes)
	// Adding toTop takes the digits to the highest signed bytes, and belowDigits is the one before those.
	space, toTop, belowDigits := repeated(' ', ' ', ' ', ' '), repeated(0x46, 0x46, 0x46, 0x46), repeated(0x75, 0x75, 0x75, 0x75)
	n, last, lastStart := asm.GP64(), asm.GP64(), asm.GP64()
	asm.Load(asm.Param("after"), last)
	asm.XORQ(n, n)
	asm.Load(asm.Param("text").Base(), s.at)

	asm.Label("window")
	asm.Load(asm.Param("text").Base(), lastStart)
	asm.ADDQ(address(asm.Param("text").Len()), lastStart)
	asm.SUBQ(op.U8(textWindow), lastStart)
	asm.CMPQ(s.at, lastStart)
	asm.JA(declined)
	asm.LEAQ(op.Mem{Base: s.at, Disp: textWindow - longestPair}, lastStart)
	s.classify(s.spaces, func(text op.Mem, into reg.VecVirtual) { asm.VPCMPEQB(text, space, into) })
	s.classify(s.notDigits, func(text op.Mem, into reg.VecVirtual) {
		asm.VPADDB(text, toTop, into)
		asm.VPCMPGTB(belowDigits, into, into)
	})
	asm.NOTQ(s.notDigits)

	asm.Label("pair")
	asm.CMPQ(n, address(asm.Param("indices").Len()))
	asm.JGE(declined)
	asm.TZCNTQ(s.spaces, s.end)
	asm.TZCNTQ(s.notDigits, s.colon)
	index := s.index()
	asm.CMPQ(index, last)
	asm.JLE(declined)
	asm.CMPQ(index, address(asm.Param("weight")))
	asm.JEQ(declined)
	asm.CMPQ(index, address(asm.Param("highest")))
	asm.JGT(declined)
	asm.MOVQ(index, last)
	value := s.value()
	asm.MOVL(last.As32(), at(base("indices"), n, 4, 0))
	asm.VMOVSD(value, at(base("values"), n, 8, 0))
	asm.INCQ(n)
	asm.INCQ(s.end)
	asm.ADDQ(s.end, s.at)
	asm.SHRXQ(s.end, s.spaces, s.spaces)
	asm.SHRXQ(s.end, s.notDigits, s.notDigits)
	asm.CMPQ(s.at, lastStart)
	asm.JBE(op.LabelRef("pair"))
	asm.JMP(op.LabelRef("window"))

	asm.Label("done")
	asm.VZEROUPPER()
	asm.SUBQ(address(asm.Param("text").Base()), s.at)
	asm.Store(n, asm.Return("n"))
	asm.Store(s.at, asm.Return("length"))
	asm.RET()
}

// classify sets a bit of mask for each byte of the window that passes a test.
func (s pairScanner) classify(mask reg.GPVirtual, test func(text op.Mem, into reg.VecVirtual)) {
	high, passed := asm.GP64(), asm.YMM()
	for i, half := range []reg.GPVirtual{mask, high} {
		test(op.Mem{Base: s.at, Disp: i * textWindow / 2}, passed)
		asm.VPMOVMSKB(passed, half.As32())
	}
	asm.SHLQ(op.U8(textWindow/2), high)
	asm.ORQ(high, mask)
}

// byteAt addresses the pair's byte at offset + more.
func (s pairScanner) byteAt(offset reg.Register, more int) op.Mem {
	return op.Mem{Base: s.at, Index: offset, Scale: 1, Disp: more}
}

func (s pairScanner) index() reg.GPVirtual {
	index := asm.GP64()
	checkLength(s.colon, longestIndex)
	asm.CMPB(s.byteAt(s.colon, 0), op.U8(':'))
	asm.JNE(declined)
	asm.VPEXTRD(op.U8(1), s.halves(op.Mem{Base: s.at}, op.Mem{Base: s.lastLanes, Index: s.colon, Scale: 1}), index.As32())
	return index
}

// value takes the digits as a whole number, and divides that by a power of ten. With a point there are at most 15, so both
// are exact, and the quotient is correctly rounded.
func (s pairScanner) value() reg.VecVirtual {
	value, first, scratch := asm.XMM(), asm.GP64(), asm.GP64()
	asm.MOVBLZX(s.byteAt(s.colon, 1), first.As32())
	asm.LEAQ(op.Mem{Base: s.colon, Disp: len(":1")}, scratch)
	asm.CMPQ(scratch, s.end)
	asm.JNE(op.LabelRef("long"))
	asm.SUBQ(op.U8('0'), first)
	asm.CMPQ(first, op.U8(9))
	asm.JA(declined)
	asm.VCVTSI2SDQ(first, s.zeros, value)
	asm.JMP(op.LabelRef("read"))

	asm.Label("long")
	minus, start, digits, decimals, marks := first, s.colon, asm.GP64(), scratch, asm.GP64()
	asm.CMPB(first.As8(), op.U8('-'))
	asm.SETEQ(minus.As8())
	asm.LEAQ(op.Mem{Base: s.colon, Index: minus, Scale: 1, Disp: 1}, start)
	asm.MOVQ(s.end, digits)
	asm.SUBQ(start, digits)
	checkLength(digits, longestValue)
	asm.SHRXQ(start, s.notDigits, marks)
	asm.ADDQ(s.at, start)
	asm.TZCNTQ(marks, decimals)
	asm.JEQ(declined) // No digit comes first.
	asm.CMPQ(decimals, digits)
	asm.JEQ(op.LabelRef("counted"))
	asm.CMPB(op.Mem{Base: start, Index: decimals, Scale: 1}, op.U8('.'))
	asm.JNE(declined)
	asm.BLSRQ(marks, marks)
	asm.TZCNTQ(marks, marks)
	asm.CMPQ(marks, digits)
	asm.JNE(declined)
	asm.DECQ(digits)
	asm.Label("counted")
	asm.NEGQ(decimals)
	asm.ADDQ(digits, decimals)

	shuffle, low := asm.XMM(), asm.XMM()
	asm.VMOVDQU(op.Mem{Base: s.lastLanes, Index: digits, Scale: 1}, shuffle)
	asm.VPSUBB(op.Mem{Base: s.lastLanes, Index: decimals, Scale: 1, Disp: 2 * byteLanes}, shuffle, shuffle) // steps over the point
	asm.VCVTDQ2PD(s.halves(op.Mem{Base: start}, shuffle), value)
	asm.VUNPCKHPD(value, value, low)
	// A power of ten, and then its negative.
	var powers []byte
	for k := range longestValue {
		powers, _ = binary.Append(powers, binary.LittleEndian, []float64{math.Pow10(k), -math.Pow10(k)})
	}
	asm.LEAQ(byteTable("signedPowers", powers), marks)
	asm.VMULSD(op.Mem{Base: marks, Disp: 8 * (2 * 8)}, value, value) // 1e8
	asm.VADDSD(low, value, value)
	asm.LEAQ(op.Mem{Base: minus, Index: decimals, Scale: 2}, decimals)
	asm.VDIVSD(op.Mem{Base: marks, Index: decimals, Scale: 8}, value, value)
	asm.Label("read")
	return value
}

// halves shuffles some text, and returns the numbers that its first and its last eight digits then spell, as int32s.
func (s pairScanner) halves(text op.Mem, shuffle op.Op) reg.VecVirtual {
	v := asm.XMM()
	asm.VPXOR(text, s.zeros, v)
	asm.VPSHUFB(shuffle, v, v)
	asm.VPMADDUBSW(s.tens, v, v)
	asm.VPMADDWD(s.hundreds, v, v)
	asm.VPACKUSDW(v, v, v)
	asm.VPMADDWD(s.myriads, v, v)
	return v
}

// checkLength ends the loop unless length is from 1 to most.
func checkLength(length reg.Register, most uint8) {
	less := asm.GP64()
	asm.LEAQ(op.Mem{Base: length, Disp: -1}, less)
	asm.CMPQ(less, op.U8(most))
	asm.JAE(declined)
}

// repeated returns a vector that is filled with four bytes.
func repeated(four ...byte) reg.VecVirtual {
	v := asm.YMM()
	asm.VPBROADCASTD(byteTable(fmt.Sprintf("bytes%x", four), four), v)
	return v
}

func byteTable(name string, bytes []byte) op.Mem {
	address := asm.GLOBL(name, asm.RODATA|asm.NOPTR)
	for i := 0; i < len(bytes); i += 4 {
		asm.DATA(i, op.U32(binary.LittleEndian.Uint32(bytes[i:])))
	}
	return address
}
