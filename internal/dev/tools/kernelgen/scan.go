package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// walk is a loop over the visits. Its operands may be registers or memory.
type walk struct {
	x, order, rowBytes             reg.Register
	count, ahead, orderLen, labels op.Op
	visit                          reg.GPVirtual
}

// next emits the head of the loop, which jumps to done at the end. It hands each the number of the row, and that of a
// later one to prefetch, and returns their addresses.
func (w walk) next(done string, each func(row, later reg.GPVirtual)) (row, later reg.GPVirtual) {
	row, later = asm.GP64(), asm.GP64()
	asm.INCQ(w.visit)
	asm.CMPQ(w.visit, w.count)
	asm.JGE(op.LabelRef(done))
	asm.Comment("A row out of range stops the scan, and the caller's bounds check catches it.")
	asm.MOVL(op.Mem{Base: w.order, Index: w.visit, Scale: 4}, row.As32())
	asm.CMPQ(row, w.labels)
	asm.JAE(op.LabelRef(done))
	asm.Comment("Near the end of the order, the later row is the current one.")
	asm.MOVQ(w.ahead, later)
	asm.ADDQ(w.visit, later)
	asm.CMPQ(later, w.orderLen)
	asm.CMOVQGE(w.visit, later)
	asm.MOVL(op.Mem{Base: w.order, Index: later, Scale: 4}, later.As32())
	each(row, later)
	for _, r := range []reg.Register{row, later} {
		asm.IMULQ(w.rowBytes, r)
		asm.ADDQ(w.x, r)
	}
	return row, later
}

// signOf returns a function for [walk.next] that sets sign to the row's label.
func signOf(y reg.Register, sign reg.VecVirtual) func(row, later reg.GPVirtual) {
	return func(row, later reg.GPVirtual) {
		label := asm.GP64()
		asm.MOVBQSX(op.Mem{Base: y, Index: row, Scale: 1}, label)
		asm.VXORPD(sign, sign, sign)
		asm.VCVTSI2SDQ(label, sign, sign)
		asm.PREFETCHT0(op.Mem{Base: y, Index: later, Scale: 1})
	}
}

// dot emits the sum of the products of a row and w, in any order, and prefetches a later row. What follows the row meets
// the zeros that w is padded with.
func dot(name string, set instructionSet, rowBytes, row, later, w reg.Register) reg.Register {
	sums := set.zeros(unroll)
	sweep(name, set, rowBytes, load, row, func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual) {
		if k*set.bytes%cacheLine == 0 {
			asm.PREFETCHT0(at(later))
		}
		asm.VFMADD231PD(at(w), xs, sums[k])
	})
	asm.PREFETCHT0(op.Mem{Base: later, Index: rowBytes, Scale: 1, Disp: -1})
	return set.total(sums)
}

const scanParameters = "x []float64, y []int8, order []int32, w []float64, b, limit float64, count, ahead int"

func scan(set instructionSet) {
	asm.TEXT("scan"+set.name, asm.NOSPLIT, "func("+scanParameters+") (passed int, ys float64)")
	asm.Pragma("noescape")
	visits := walk{
		base("x"), base("order"), length("w"), address(asm.Param("count")), address(asm.Param("ahead")),
		address(asm.Param("order").Len()), address(asm.Param("y").Len()), asm.GP64(),
	}
	y, w, ys, sign := base("y"), base("w"), asm.XMM(), asm.XMM()
	asm.SHLQ(op.U8(3), visits.rowBytes)
	asm.VXORPD(ys, ys, ys)
	asm.MOVQ(op.I32(-1), visits.visit)

	asm.Label("visit")
	row, later := visits.next("done", signOf(y, sign))
	asm.VADDSD(address(asm.Param("b")), dot("score", set, visits.rowBytes, row, later, w), ys)
	asm.VMULSD(sign, ys, ys)
	asm.Comment("Unordered counts as below, so NaN stops the scan too.")
	asm.VUCOMISD(address(asm.Param("limit")), ys)
	asm.JHI(op.LabelRef("visit"))

	asm.Label("done")
	asm.VZEROUPPER()
	asm.Store(visits.visit, asm.Return("passed"))
	asm.Store(ys, asm.Return("ys"))
	asm.RET()
}
