package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func at(array, index reg.Register, size uint8, offset int) op.Mem {
	return op.Mem{Base: array, Index: index, Scale: size, Disp: offset * int(size)}
}

// sparseWalk is a loop over the visits to sparse rows. A row's values are those from k up to end, and those of a later row
// start gap values further on.
type sparseWalk struct{ y, visit, row, k, end, gap reg.Register }

// nextSparse emits the head of the loop, at the label "visit", which jumps to "done" at the end. It prefetches a later row's
// entry in each of byRow, which are arrays of float64.
func nextSparse(byRow ...reg.Register) sparseWalk {
	starts, order, row := base("starts"), base("order"), asm.GP64()
	w := sparseWalk{base("y"), asm.GP64(), row, asm.GP64(), asm.GP64(), asm.GP64()}
	// loadRow takes the row that is so many times ahead of the visit, or the last.
	loadRow := func(aheads int) {
		asm.MOVQ(w.visit, row)
		for range aheads {
			asm.ADDQ(address(asm.Param("ahead")), row)
		}
		asm.CMPQ(row, address(asm.Param("order").Len()))
		asm.CMOVQGE(w.visit, row)
		asm.MOVL(at(order, row, 4, 0), row.As32())
		asm.CMPQ(row, address(asm.Param("y").Len()))
		asm.JAE(op.LabelRef("done"))
	}
	asm.MOVQ(op.I32(-1), w.visit)

	asm.Label("visit")
	asm.INCQ(w.visit)
	asm.CMPQ(w.visit, address(asm.Param("count")))
	asm.JGE(op.LabelRef("done"))
	loadRow(2)
	for _, array := range append(byRow, starts) {
		asm.PREFETCHT0(at(array, row, 8, 0))
	}
	asm.PREFETCHT0(at(w.y, row, 1, 0))
	loadRow(1)
	asm.MOVQ(at(starts, row, 8, 0), w.gap)
	loadRow(0)
	asm.MOVQ(at(starts, row, 8, 0), w.k)
	asm.MOVQ(at(starts, row, 8, 1), w.end)
	asm.SUBQ(w.k, w.gap)
	return w
}

// loop emits a step for as long as the row has so many values left.
func (w sparseWalk) loop(name string, values uint8, step func()) {
	next := asm.GP64()
	asm.JMP(op.LabelRef(name + "Test"))
	asm.Label(name)
	step()
	asm.ADDQ(op.U8(values), w.k)
	asm.Label(name + "Test")
	asm.LEAQ(op.Mem{Base: w.k, Disp: int(values)}, next)
	asm.CMPQ(next, w.end)
	asm.JLE(op.LabelRef(name))
}

// lead turns a sum into y*(sum + b).
func (w sparseWalk) lead(sum reg.VecVirtual) {
	label, sign := asm.GP64(), asm.XMM()
	asm.VADDSD(address(asm.Param("b")), sum, sum)
	asm.MOVBQSX(at(w.y, w.row, 1, 0), label)
	asm.VXORPD(sign, sign, sign)
	asm.VCVTSI2SDQ(label, sign, sign)
	asm.VMULSD(sign, sum, sum)
}

// finish emits the foot of the loop, which goes on while lead is above the limit.
func (w sparseWalk) finish(lead reg.VecVirtual) {
	asm.VUCOMISD(address(asm.Param("limit")), lead)
	asm.JHI(op.LabelRef("visit"))

	asm.Label("done")
	asm.Store(w.visit, asm.Return("passed"))
}

// scanSparse serves both instruction sets, since a gather is no quicker than its loads one by one.
func scanSparse() {
	asm.TEXT("scanSparseFMA", asm.NOSPLIT, "func(indices []int32, starts []int, "+scanParameters+") (passed int, ys float64)")
	asm.Pragma("noescape")
	x, indices, w, j, ys := base("x"), base("indices"), base("w"), asm.GP64(), asm.XMM()
	asm.VXORPD(ys, ys, ys)
	walk := nextSparse()
	k := walk.k
	// A later row is fetched in step with this one. A burst of prefetches would stall the loads of the weights.
	laterIndices, laterX := asm.GP64(), asm.GP64()
	asm.LEAQ(at(indices, walk.gap, 4, 0), laterIndices)
	asm.LEAQ(at(x, walk.gap, 8, 0), laterX)
	prefetch := func(i reg.Register) {
		asm.PREFETCHT0(at(laterIndices, i, 4, 0))
		asm.PREFETCHT0(at(laterX, i, 8, 0))
	}
	sums := []reg.VecVirtual{ys, asm.XMM(), asm.XMM(), asm.XMM()}
	for _, sum := range sums {
		asm.VXORPD(sum, sum, sum)
	}
	walk.loop("pairs", 2*unroll, func() {
		prefetch(k)
		for i, sum := range sums {
			pair := asm.XMM()
			asm.MOVL(at(indices, k, 4, 2*i), j.As32())
			asm.VMOVSD(at(w, j, 8, 0), pair)
			asm.MOVL(at(indices, k, 4, 2*i+1), j.As32())
			asm.VMOVHPD(at(w, j, 8, 0), pair, pair)
			asm.VFMADD231PD(at(x, k, 8, 2*i), pair, sum)
		}
	})
	prefetch(k)
	prefetch(walk.end)
	walk.loop("rest", 1, func() {
		value := asm.XMM()
		asm.MOVL(at(indices, k, 4, 0), j.As32())
		asm.VMOVSD(at(x, k, 8, 0), value)
		asm.VFMADD231SD(at(w, j, 8, 0), value, ys)
	})
	asm.VADDPD(sums[3], sums[2], sums[2])
	asm.VADDPD(sums[2], sums[1], sums[1])
	asm.VADDPD(sums[1], ys, ys)
	asm.VHADDPD(ys, ys, ys)
	walk.lead(ys)
	walk.finish(ys)
	asm.Store(ys, asm.Return("ys"))
	asm.RET()
}

// scanPacked also serves both.
func scanPacked() {
	const lanes, vectors = 4, 2
	// Any eight values in a row of this table are a mask of leading lanes.
	masks := asm.GLOBL("packedMasks", asm.RODATA|asm.NOPTR)
	for i := range 2 * lanes * vectors {
		asm.DATA(4*i, op.I32(i/(lanes*vectors)-1))
	}
	asm.TEXT("scanPackedFMA", asm.NOSPLIT, "func(entries []int32, starts []int, units []float64, y []int8, order []int32, "+
		"w []float32, b, limit, doubt float64, valueBits int32, count, ahead int) (passed int, ys, within float64)")
	asm.Pragma("noescape")
	entries, units, w, valueBits, j := base("entries"), base("units"), base("w"), asm.GP64(), asm.GP64()
	asm.Load(asm.Param("valueBits"), valueBits.As32())
	asm.MOVQ(valueBits, j)
	asm.SHLQ(op.U8(32), j)
	asm.ORQ(j, valueBits)
	magnitude := asm.XMM()
	asm.VPCMPEQD(magnitude, magnitude, magnitude)
	asm.VPSRLD(op.U8(1), magnitude, magnitude)
	sums, sizes := []reg.VecVirtual{asm.XMM(), asm.XMM()}, []reg.VecVirtual{asm.XMM(), asm.XMM()}
	zero := func() {
		for _, v := range append(sums, sizes...) {
			asm.VXORPS(v, v, v)
		}
	}
	zero()
	walk := nextSparse(units)
	later := walk.gap
	asm.LEAQ(at(entries, walk.gap, 4, 0), later)
	zero()
	step := func(keep func(vector int, weights reg.VecVirtual)) {
		asm.PREFETCHT0(at(later, walk.k, 4, 0))
		for v := range vectors {
			weights, values, two := asm.XMM(), asm.XMM(), asm.GP64()
			for lane := range lanes {
				// Loads are what is scarce, so one brings two entries.
				if lane%2 == 0 {
					asm.ANDNQ(at(entries, walk.k, 4, lanes*v+lane), valueBits, two)
					asm.MOVL(two.As32(), j.As32())
				} else {
					asm.SHRQ(op.U8(32), two)
				}
				if weight := at(w, []reg.Register{j, two}[lane%2], 4, 0); lane == 0 {
					asm.VMOVSS(weight, weights)
				} else {
					asm.VINSERTPS(op.U8(lane<<4), weight, weights, weights)
				}
			}
			keep(v, weights)
			asm.VCVTDQ2PS(at(entries, walk.k, 4, lanes*v), values)
			asm.VFMADD231PS(values, weights, sums[v])
			asm.VANDPS(magnitude, weights, weights)
			asm.VADDPS(weights, sizes[v], sizes[v])
		}
	}
	walk.loop("whole", lanes*vectors, func() { step(func(int, reg.VecVirtual) {}) })
	mask := walk.end
	asm.PREFETCHT0(at(later, walk.end, 4, 0))
	asm.NEGQ(mask)
	asm.ADDQ(walk.k, mask)
	asm.LEAQ(masks, j)
	asm.LEAQ(at(j, mask, 4, lanes*vectors), mask)
	step(func(v int, weights reg.VecVirtual) {
		asm.VANDPS(op.Mem{Base: mask, Disp: 4 * lanes * v}, weights, weights)
	})

	sum, size := sums[0], sizes[0]
	asm.VADDPS(sums[1], sum, sum)
	asm.VADDPS(sizes[1], size, size)
	asm.VHADDPS(size, sum, sum)
	asm.VHADDPS(sum, sum, sum)
	asm.VCVTPS2PD(sum, sum)
	asm.VMOVDDUP(at(units, walk.row, 8, 0), size)
	asm.VMULPD(size, sum, sum)
	asm.VUNPCKHPD(sum, sum, size)
	walk.lead(sum)
	asm.VMULSD(address(asm.Param("doubt")), size, size)
	asm.VSUBSD(size, sum, sums[1])
	walk.finish(sums[1])
	asm.Store(sum, asm.Return("ys"))
	asm.Store(size, asm.Return("within"))
	asm.RET()
}

// packRow also serves both.
func packRow() {
	const lanes = 4
	asm.TEXT("packRowAVX2", asm.NOSPLIT, "func(entries []int32, values []float64, least, largestEntry float64, half int32) (unit float64)")
	asm.Pragma("noescape")
	entries, values, row := base("entries"), base("values"), sparseWalk{k: asm.GP64(), end: length("values")}
	// each emits a step for every vector of the values, and then for each that is left, with zeros in the other lanes.
	each := func(name string, step func(v reg.VecVirtual, move func(from, to op.Op))) {
		v := asm.YMM()
		asm.XORQ(row.k, row.k)
		row.loop(name, lanes, func() {
			asm.VMOVUPD(at(values, row.k, 8, 0), v)
			step(v, asm.VMOVDQU)
		})
		row.loop(name+"Rest", 1, func() {
			asm.VMOVSD(at(values, row.k, 8, 0), v.AsX())
			step(v, asm.VMOVD)
		})
	}
	magnitude, largest, other := asm.YMM(), asm.YMM(), asm.YMM()
	asm.VPCMPEQD(magnitude, magnitude, magnitude)
	asm.VPSRLQ(op.U8(1), magnitude, magnitude)
	asm.VBROADCASTSD(address(asm.Param("least")), largest)
	each("largest", func(v reg.VecVirtual, _ func(from, to op.Op)) {
		asm.PREFETCHT0(at(values, row.k, 8, 256))
		asm.VANDPD(magnitude, v, v)
		asm.VMAXPD(v, largest, largest)
	})
	asm.VPERMPD(op.U8(0b01_00_11_10), largest, other)
	asm.VMAXPD(other, largest, largest)
	asm.VPERMILPD(op.U8(0b0101), largest, other)
	asm.VMAXPD(other, largest, largest)

	inverse, half, valueBits := asm.YMM(), asm.XMM(), asm.XMM()
	asm.VBROADCASTSD(address(asm.Param("largestEntry")), inverse)
	asm.VDIVSD(inverse.AsX(), largest.AsX(), other.AsX())
	asm.Store(other.AsX(), asm.Return("unit"))
	asm.VDIVPD(largest, inverse, inverse)
	asm.VBROADCASTSS(address(asm.Param("half")), half)
	asm.VPXOR(valueBits, valueBits, valueBits)
	asm.VPSUBD(half, valueBits, valueBits)
	asm.VPADDD(valueBits, valueBits, valueBits)
	each("pack", func(v reg.VecVirtual, move func(from, to op.Op)) {
		entry, place := asm.XMM(), asm.XMM()
		asm.VMULPD(inverse, v, v)
		asm.VCVTTPD2DQY(v, entry)
		move(at(entries, row.k, 4, 0), place)
		asm.VPSUBD(place, entry, entry)
		asm.VPADDD(half, entry, entry)
		asm.VPAND(valueBits, entry, entry)
		asm.VPOR(place, entry, entry)
		move(entry, at(entries, row.k, 4, 0))
	})
	asm.VZEROUPPER()
	asm.RET()
}

// lookUp also serves both.
func lookUp() {
	const lanes, ahead = 4, 512
	asm.TEXT("lookUpAVX2", asm.NOSPLIT, "func(into, indices, places []int32) (lacking uint64)")
	asm.Pragma("noescape")
	into, indices, places, walk := base("into"), base("indices"), base("places"), sparseWalk{k: asm.GP64(), end: length("indices")}
	lacking, j, found, minusOne := asm.GP64(), asm.GP64(), asm.XMM(), asm.XMM()
	asm.XORQ(walk.k, walk.k)
	asm.XORQ(lacking, lacking)
	asm.VPCMPEQD(minusOne, minusOne, minusOne)
	step := func(count int, store func(from, to op.Op)) {
		for lane := range count {
			if asm.MOVL(at(indices, walk.k, 4, lane), j.As32()); lane == 0 {
				asm.VMOVD(at(places, j, 4, 0), found)
			} else {
				asm.VINSERTPS(op.U8(lane<<4), at(places, j, 4, 0), found, found)
			}
		}
		asm.VPADDD(minusOne, found, found)
		store(found, at(into, walk.k, 4, 0))
		if asm.VMOVMSKPS(found, j.As32()); count == 1 {
			asm.ANDL(op.U8(1), j.As32())
		}
		asm.SHLXQ(walk.k, j, j)
		asm.ORQ(j, lacking)
	}
	walk.loop("whole", lanes, func() {
		asm.PREFETCHT0(at(indices, walk.k, 4, ahead))
		asm.PREFETCHT0(at(into, walk.k, 4, ahead))
		step(lanes, asm.VMOVDQU)
	})
	walk.loop("rest", 1, func() { step(1, asm.VMOVD) })
	asm.Store(lacking, asm.Return("lacking"))
	asm.RET()
}
