package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The loops of the search over boxes work on eight int32 at a time, with AVX2 on any CPU.

const integer = 4 // bytes

func integerParam(name string) reg.VecVirtual {
	v := asm.YMM()
	asm.VBROADCASTSS(address(asm.Param(name)), v)
	return v
}

func loadIntegers(from op.Mem) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVDQU(from, v)
	return v
}

// constant emits a table of int32, and returns it in a register.
func constant(name string, values ...int32) reg.VecVirtual {
	table := asm.GLOBL(name, asm.RODATA|asm.NOPTR)
	for i, v := range values {
		asm.DATA(integer*i, op.I32(v))
	}
	return loadIntegers(table)
}

func splat(value int32) reg.VecVirtual {
	v, scalar := asm.YMM(), asm.GP32()
	asm.MOVL(op.I32(value), scalar)
	asm.VMOVD(scalar, v.AsX())
	asm.VPBROADCASTD(v.AsX(), v)
	return v
}

// fields returns a function that addresses each of the four fields of the intervals that start at a pointer.
func fields() func(at reg.Register, field int) op.Mem {
	stride, thrice := asm.Load(asm.Param("stride"), asm.GP64()), asm.GP64()
	asm.SHLQ(op.U8(2), stride)
	asm.LEAQ(op.Mem{Base: stride, Index: stride, Scale: 2}, thrice)
	return func(at reg.Register, field int) op.Mem {
		return []op.Mem{{Base: at}, {Base: at, Index: stride, Scale: 1}, {Base: at, Index: stride, Scale: 2}, {Base: at, Index: thrice, Scale: 1}}[field]
	}
}

// byEights emits a loop over n > 0 items. The body gets a mask of the lanes that are not past the last.
func byEights(name string, n reg.Register, body func(inside reg.VecVirtual)) {
	left, eight := asm.YMM(), splat(8)
	asm.VMOVQ(n, left.AsX())
	asm.VPBROADCASTD(left.AsX(), left)
	asm.VPSUBD(constant(name+"Lanes", 0, 1, 2, 3, 4, 5, 6, 7), left, left)
	asm.Label("eight")
	inside := avx2Zero()
	asm.VPCMPGTD(inside, left, inside)
	body(inside)
	asm.VPSUBD(eight, left, left)
	asm.SUBQ(op.U8(8), n)
	asm.JGT(op.LabelRef("eight"))
}

func avx2Zero() reg.VecVirtual {
	v := asm.YMM()
	asm.VPXOR(v, v, v)
	return v
}

// sumIntegers leaves the sum of v's lanes in its first.
func sumIntegers(v reg.VecVirtual) reg.Register {
	upper := asm.XMM()
	asm.VEXTRACTI128(op.U8(1), v, upper)
	for _, next := range []op.U8{0x4e, 0xb1} {
		asm.VPADDD(upper, v.AsX(), v.AsX())
		asm.VPSHUFD(next, v.AsX(), upper)
	}
	asm.VPADDD(upper, v.AsX(), v.AsX())
	return v.AsX()
}

func narrow() {
	asm.TEXT("narrowAVX2", asm.NOSPLIT,
		"func(to, from []int32, stride int, buckets, column []int32, shift, sign, side, origin, width, last int32)")
	asm.Pragma("noescape")
	to, from, buckets, column, field := base("to"), base("from"), base("buckets"), base("column"), fields()
	shift, sign, side := integerParam("shift"), integerParam("sign"), integerParam("side")
	origin, width, last, two := integerParam("origin"), integerParam("width"), integerParam("last"), splat(2)
	byEights("narrow", length("buckets"), func(inside reg.VecVirtual) {
		at, step, v := loadIntegers(field(from, 0)), avx2Zero(), asm.YMM()
		asm.VMOVDQU(at, field(to, 0))
		asm.VPGATHERDD(inside, op.Mem{Base: column, Index: at, Scale: integer}, step)
		asm.VMOVDQU(loadIntegers(field(from, 3)), field(to, 3))
		asm.VPSRAVD(shift, step, step)
		asm.VPSIGND(sign, step, step)
		asm.VPABSD(step, v)
		asm.VPSUBD(v, two, v)
		asm.VPADDD(field(from, 2), v, v)
		asm.VMOVDQU(v, field(to, 2))
		asm.VPADDD(field(from, 1), step, step)
		asm.VMOVDQU(step, field(to, 1))
		asm.VPSIGND(side, v, v)
		asm.VPADDD(step, v, v)
		asm.VPSUBD(origin, v, v)
		asm.VPSRAVD(width, v, v)
		asm.VPMAXSD(avx2Zero(), v, v)
		asm.VPMINSD(last, v, v)
		asm.VMOVDQU(v, op.Mem{Base: buckets})
		for _, pointer := range []reg.Register{to, from, buckets} {
			asm.ADDQ(op.U8(8*integer), pointer)
		}
	})
	asm.VZEROUPPER()
	asm.RET()
}

func keep() {
	asm.TEXT("keepAVX2", asm.NOSPLIT, "func(rows []int32, stride, n int, packings *[256][8]int32, low, high int32) (kept int, below, above int32)")
	asm.Pragma("noescape")
	from, to, field, packings := base("rows"), base("rows"), fields(), asm.Load(asm.Param("packings"), asm.GP64())
	low, high, sums := integerParam("low"), integerParam("high"), []reg.VecVirtual{avx2Zero(), avx2Zero()}
	asm.VPSUBD(splat(1), high, high)
	byEights("keep", asm.Load(asm.Param("n"), asm.GP64()), func(inside reg.VecVirtual) {
		score, radius, worth, below, above := loadIntegers(field(from, 1)), loadIntegers(field(from, 2)), asm.YMM(), asm.YMM(), asm.YMM()
		asm.VPAND(field(from, 3), inside, worth)
		asm.VPADDD(radius, score, below)
		asm.VPCMPGTD(below, low, below)
		asm.VPSUBD(radius, score, above)
		asm.VPCMPGTD(high, above, above)
		for k, mask := range []reg.VecVirtual{below, above} {
			asm.VPANDN(inside, mask, inside)
			asm.VPAND(worth, mask, mask)
			asm.VPADDD(mask, sums[k], sums[k])
		}
		bits, count := asm.GP64(), asm.GP64()
		asm.VMOVMSKPS(inside, bits.As32())
		asm.POPCNTQ(bits, count)
		asm.SHLQ(op.U8(5), bits)
		packing := loadIntegers(op.Mem{Base: packings, Index: bits, Scale: 1})
		for k, v := range []reg.VecVirtual{loadIntegers(field(from, 0)), score, radius, worth} {
			asm.VPERMD(v, packing, v)
			asm.VMOVDQU(v, field(to, k))
		}
		asm.LEAQ(op.Mem{Base: to, Index: count, Scale: integer}, to)
		asm.ADDQ(op.U8(8*integer), from)
	})
	asm.SUBQ(base("rows"), to)
	asm.SHRQ(op.U8(2), to)
	asm.Store(to, asm.Return("kept"))
	for k, name := range []string{"below", "above"} {
		sum := asm.GP32()
		asm.VMOVD(sumIntegers(sums[k]), sum)
		asm.Store(sum, asm.Return(name))
	}
	asm.VZEROUPPER()
	asm.RET()
}

// eachRow emits a loop over the rows that "at" lists, of which there is at least one. The body gets their free axes.
func eachRow(body func(i reg.Register, axes reg.VecVirtual)) {
	table, at, n, i, row := base("table"), base("at"), length("at"), asm.GP64(), asm.GP64()
	face, first := loadIntegers(op.Mem{Base: asm.Load(asm.Param("face"), asm.GP64())}), asm.YMM()
	asm.XORQ(i, i)
	asm.Label("row")
	asm.MOVL(op.Mem{Base: at, Index: i, Scale: integer}, row.As32())
	asm.VPBROADCASTD(op.Mem{Base: table, Index: row, Scale: integer}, first)
	axes := loadIntegers(op.Mem{Base: table, Index: row, Scale: integer, Disp: integer})
	asm.VBLENDVPS(face, first, axes, axes)
	body(i, axes)
	asm.INCQ(i)
	asm.CMPQ(i, n)
	asm.JLT(op.LabelRef("row"))
}

func pointee(name string) op.Mem { return op.Mem{Base: asm.Load(asm.Param(name), asm.GP64())} }

func totals() {
	asm.TEXT("totalsAVX2", asm.NOSPLIT, "func(table, at []int32, face *[8]int32, sums, sizes *[8]float32)")
	asm.Pragma("noescape")
	sums, sizes := asm.YMM(), asm.YMM()
	asm.VMOVUPS(pointee("sums"), sums)
	asm.VMOVUPS(pointee("sizes"), sizes)
	magnitude := splat(1<<31 - 1)
	eachRow(func(_ reg.Register, axes reg.VecVirtual) {
		asm.VCVTDQ2PS(axes, axes)
		asm.VADDPS(axes, sums, sums)
		asm.VANDPS(magnitude, axes, axes)
		asm.VADDPS(axes, sizes, sizes)
	})
	asm.VMOVUPS(sums, pointee("sums"))
	asm.VMOVUPS(sizes, pointee("sizes"))
	asm.VZEROUPPER()
	asm.RET()
}

func quantize() {
	asm.TEXT("quantizeAVX2", asm.NOSPLIT, "func(bytes []uint64, excess, table, at []int32, face, centre, shifts *[8]int32)")
	asm.Pragma("noescape")
	bytes, excess, centre, shifts := base("bytes"), base("excess"), loadIntegers(pointee("centre")), loadIntegers(pointee("shifts"))
	zero, middle, most := avx2Zero(), splat(128), splat(255)
	eachRow(func(i reg.Register, axes reg.VecVirtual) {
		clamped, upper := asm.YMM(), asm.XMM()
		asm.VPSUBD(centre, axes, axes)
		asm.VPSRAVD(shifts, axes, axes)
		asm.VPADDD(middle, axes, axes)
		asm.VPMAXSD(zero, axes, clamped)
		asm.VPMINSD(most, clamped, clamped)
		asm.VPSUBD(clamped, axes, axes)
		asm.VPABSD(axes, axes)
		asm.VMOVD(sumIntegers(axes), op.Mem{Base: excess, Index: i, Scale: integer})
		asm.VEXTRACTI128(op.U8(1), clamped, upper)
		asm.VPACKUSDW(upper, clamped.AsX(), upper)
		asm.VPACKUSWB(upper, upper, upper)
		asm.VMOVQ(upper, op.Mem{Base: bytes, Index: i, Scale: 8})
	})
	asm.VZEROUPPER()
	asm.RET()
}

func conflicts() {
	asm.TEXT("conflictsAVX2", asm.NOSPLIT, "func(bits, bytes []uint64, keys []int16, row uint64, key int16)")
	asm.Pragma("noescape")
	bits, bytes, keys, n, row, key := base("bits"), base("bytes"), base("keys"), length("keys"), asm.YMM(), asm.YMM()
	asm.VBROADCASTSD(address(asm.Param("row")), row)
	asm.VMOVD(asm.Load(asm.Param("key"), asm.GP32()), key.AsX())
	asm.VPBROADCASTW(key.AsX(), key)
	inOrder := constant("packedOrder", 0, 4, 1, 5, 2, 6, 3, 7)
	asm.Label("chunk")
	// Each packing halves the room of a distance, until sixteen lie in a vector.
	var distances func(first, vectors int) reg.VecVirtual
	distances = func(first, vectors int) reg.VecVirtual {
		if vectors == 1 {
			v := asm.YMM()
			asm.VPSADBW(op.Mem{Base: bytes, Disp: 32 * first}, row, v)
			return v
		}
		low := distances(first, vectors/2)
		asm.VPACKUSDW(distances(first+vectors/2, vectors/2), low, low)
		return low
	}
	var halves [2]reg.VecVirtual
	for k := range halves {
		asm.Comment(fmt.Sprint("Rows from ", 16*k))
		v, theirs := distances(4*k, 4), loadIntegers(op.Mem{Base: keys, Disp: 32 * k})
		asm.VPERMD(v, inOrder, v)
		asm.VPADDW(key, v, v)
		asm.VPCMPGTW(v, theirs, v)
		halves[k] = v
	}
	mask := asm.GP32()
	asm.VPACKSSWB(halves[1], halves[0], halves[0])
	asm.VPERMQ(op.U8(0xd8), halves[0], halves[0])
	asm.VPMOVMSKB(halves[0], mask)
	asm.MOVL(mask, op.Mem{Base: bits})
	asm.ADDQ(op.U8(4), bits)
	asm.ADDQ(op.U32(32*8), bytes)
	asm.ADDQ(op.U8(32*2), keys)
	asm.SUBQ(op.U8(32), n)
	asm.JGT(op.LabelRef("chunk"))
	asm.VZEROUPPER()
	asm.RET()
}
