package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type loader func(from op.Mem, to reg.VecVirtual)

// An instructionSet is what differs between AVX2 and AVX-512.
type instructionSet struct {
	name   string
	bytes  int
	vector func() reg.VecVirtual
	xor    func(...op.Op)
	// tailLoader prepares a mask, and returns a load of the last vector of a row, whole or not, that does not touch the
	// memory behind it.
	tailLoader func(features reg.Register) loader
	// addProducts adds to each sums[k] the float32 at cell times each lane of weights[k].
	addProducts func(cell op.Mem, weights, sums []reg.VecVirtual)
}

func avx2() instructionSet {
	const lanes = 4
	// Any four values in a row of this table are a mask of leading lanes.
	masks := asm.GLOBL("tailMasks", asm.RODATA|asm.NOPTR)
	for i, mask := range []op.I64{-1, -1, -1, -1, 0, 0, 0, 0} {
		asm.DATA(8*i, mask)
	}
	return instructionSet{"AVX2", 8 * lanes, asm.YMM, asm.VXORPD, func(features reg.Register) loader {
		table, tail, mask := asm.GP64(), asm.GP64(), asm.YMM()
		asm.LEAQ(masks, table)
		asm.MOVQ(features, tail)
		asm.NEGQ(tail)
		asm.ANDQ(op.U8(lanes-1), tail)
		asm.VMOVUPD(op.Mem{Base: table, Index: tail, Scale: 8}, mask)
		return func(from op.Mem, to reg.VecVirtual) { asm.VMASKMOVPD(from, mask, to) }
	}, func(cell op.Mem, weights, sums []reg.VecVirtual) {
		spread := asm.YMM()
		asm.VBROADCASTSS(cell, spread)
		for k, w := range weights {
			asm.VFMADD231PS(spread, w, sums[k])
		}
	}}
}

func avx512() instructionSet {
	const lanes = 8
	return instructionSet{"AVX512", 8 * lanes, asm.ZMM, asm.VPXORQ, func(features reg.Register) loader {
		tail, bits, mask := asm.GP64(), asm.GP64(), asm.K()
		asm.LEAQ(op.Mem{Base: features, Disp: -1}, tail)
		asm.ANDQ(op.U8(lanes-1), tail)
		asm.INCQ(tail)
		asm.XORQ(bits, bits)
		asm.BTSQ(tail, bits)
		asm.DECQ(bits)
		asm.KMOVW(bits.As32(), mask)
		return func(from op.Mem, to reg.VecVirtual) { asm.VMOVUPD_Z(from, mask, to) }
	}, func(cell op.Mem, weights, sums []reg.VecVirtual) {
		asm.VFMADD231PS_BCST(cell, weights[0], sums[0])
	}}
}

func (set instructionSet) zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for k := range vectors {
		v := set.vector()
		// Zeroing only the low lanes does the same, but avo would take the others to be live.
		set.xor(v, v, v)
		vectors[k] = v
	}
	return vectors
}

// total adds up every lane of sums, whose length is a power of two.
func (set instructionSet) total(sums []reg.VecVirtual) reg.Register {
	for half := len(sums) / 2; half > 0; half /= 2 {
		for k := range half {
			asm.VADDPD(sums[k+half], sums[k], sums[k])
		}
	}
	sum, upper := sums[0], set.vector()
	if set.bytes == 64 {
		asm.VEXTRACTF64X4(op.U8(1), sum, upper.AsY())
		asm.VADDPD(upper.AsY(), sum.AsY(), sum.AsY())
	}
	asm.VEXTRACTF128(op.U8(1), sum.AsY(), upper.AsX())
	asm.VADDPD(upper.AsX(), sum.AsX(), sum.AsX())
	asm.VUNPCKHPD(sum.AsX(), sum.AsX(), upper.AsX())
	asm.VADDSD(upper.AsX(), sum.AsX(), sum.AsX())
	return sum.AsX()
}

func base(slice string) reg.Register { return asm.Load(asm.Param(slice).Base(), asm.GP64()) }

func length(slice string) reg.Register { return asm.Load(asm.Param(slice).Len(), asm.GP64()) }

// address leaves an argument on the stack, where registers are short.
func address(argument gotypes.Component) op.Mem {
	resolved, err := argument.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}
