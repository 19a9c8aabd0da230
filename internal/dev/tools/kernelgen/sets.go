package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of a comparison.
const notGreater, atLeast = op.U8(10), op.U8(13)

type loader func(from op.Mem, to reg.VecVirtual)

// tail is three ways to load the last vector of a row, whether that is whole or not. The first two leave zeros in the lanes
// past the row's end. Only the first keeps off the memory there, which on some CPUs takes as long as the rest of a row.
type tail struct{ alone, zeroed, loose loader }

func load(from op.Mem, to reg.VecVirtual) { asm.VMOVUPD(from, to) }

// An instructionSet is what differs between AVX2 and AVX-512.
type instructionSet struct {
	name   string
	bytes  int
	vector func() reg.VecVirtual
	xor    func(...op.Op)
	// tailOf prepares a mask.
	tailOf func(features reg.Register) tail
	// addProducts adds to each sums[k] the float32 at cell times each lane of weights[k].
	addProducts func(cell op.Mem, weights, sums []reg.VecVirtual)
	// notAbove sets a bit for each lane of v that is not above limit's.
	notAbove func(v, limit reg.VecVirtual, bits reg.GPVirtual)
}

func avx2() instructionSet {
	const lanes = 4
	// Any four values in a row of this table are a mask of leading lanes.
	masks := asm.GLOBL("tailMasks", asm.RODATA|asm.NOPTR)
	for i, mask := range []op.I64{-1, -1, -1, -1, 0, 0, 0, 0} {
		asm.DATA(8*i, mask)
	}
	return instructionSet{"AVX2", 8 * lanes, asm.YMM, asm.VXORPD, func(features reg.Register) tail {
		table, spare, mask := asm.GP64(), asm.GP64(), asm.YMM()
		asm.LEAQ(masks, table)
		asm.MOVQ(features, spare)
		asm.NEGQ(spare)
		asm.ANDQ(op.U8(lanes-1), spare)
		asm.VMOVUPD(op.Mem{Base: table, Index: spare, Scale: 8}, mask)
		return tail{
			func(from op.Mem, to reg.VecVirtual) { asm.VMASKMOVPD(from, mask, to) },
			func(from op.Mem, to reg.VecVirtual) { asm.VANDPD(from, mask, to) }, load,
		}
	}, func(cell op.Mem, weights, sums []reg.VecVirtual) {
		spread := asm.YMM()
		asm.VBROADCASTSS(cell, spread)
		for k, w := range weights {
			asm.VFMADD231PS(spread, w, sums[k])
		}
	}, func(v, limit reg.VecVirtual, bits reg.GPVirtual) {
		asm.VCMPPD(notGreater, limit, v, v)
		asm.VMOVMSKPD(v, bits.As32())
	}}
}

func avx512() instructionSet {
	const lanes = 8
	return instructionSet{"AVX512", 8 * lanes, asm.ZMM, asm.VPXORQ, func(features reg.Register) tail {
		used, bits, mask := asm.GP64(), asm.GP64(), asm.K()
		asm.LEAQ(op.Mem{Base: features, Disp: -1}, used)
		asm.ANDQ(op.U8(lanes-1), used)
		asm.INCQ(used)
		asm.XORQ(bits, bits)
		asm.BTSQ(used, bits)
		asm.DECQ(bits)
		asm.KMOVW(bits.As32(), mask)
		masked := func(from op.Mem, to reg.VecVirtual) { asm.VMOVUPD_Z(from, mask, to) }
		return tail{masked, masked, load}
	}, func(cell op.Mem, weights, sums []reg.VecVirtual) {
		asm.VFMADD231PS_BCST(cell, weights[0], sums[0])
	}, func(v, limit reg.VecVirtual, bits reg.GPVirtual) {
		mask := asm.K()
		asm.VCMPPD(notGreater, limit, v, mask)
		asm.KMOVW(mask, bits.As32())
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
