package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// scanner is the registers of a loop over the visits.
type scanner struct {
	set         instructionSet
	w, rowBytes reg.Register
	b, limit    reg.Register
	visit, row  reg.GPVirtual
	ys, sign    reg.VecVirtual
	loadTail    loader
}

// passRows emits the loop, from the label "visit". It jumps to "done" at the end, and falls through at a row whose
// y*s is not above the limit.
func passRows(set instructionSet) scanner {
	s := scanner{set: set, w: base("w"), rowBytes: length("w")}
	s.visit, s.row, s.ys, s.sign = asm.GP64(), asm.GP64(), asm.XMM(), asm.XMM()
	x, y, order := base("x"), base("y"), base("order")
	s.b, s.limit = asm.Load(asm.Param("b"), asm.XMM()), asm.Load(asm.Param("limit"), asm.XMM())
	s.loadTail = set.tailLoader(s.rowBytes)
	asm.SHLQ(op.U8(3), s.rowBytes)
	zero := asm.XMM()
	asm.VXORPD(zero, zero, zero)
	asm.VXORPD(s.ys, s.ys, s.ys)
	asm.MOVQ(op.I32(-1), s.visit)

	asm.Label("visit")
	asm.INCQ(s.visit)
	asm.CMPQ(s.visit, address(asm.Param("count")))
	asm.JGE(op.LabelRef("done"))

	asm.Comment("A row out of range stops the scan, and the caller's bounds check catches it.")
	label := asm.GP64()
	asm.MOVL(op.Mem{Base: order, Index: s.visit, Scale: 4}, s.row.As32())
	asm.CMPQ(s.row, address(asm.Param("y").Len()))
	asm.JAE(op.LabelRef("done"))
	asm.MOVBQSX(op.Mem{Base: y, Index: s.row, Scale: 1}, label)
	asm.VCVTSI2SDQ(label, zero, s.sign)
	asm.IMULQ(s.rowBytes, s.row)
	asm.ADDQ(x, s.row)

	asm.Comment("The row to prefetch; near the end of the order, the current one.")
	later := asm.GP64()
	asm.MOVQ(address(asm.Param("ahead")), later)
	asm.ADDQ(s.visit, later)
	asm.CMPQ(later, address(asm.Param("order").Len()))
	asm.CMOVQGE(s.visit, later)
	asm.MOVL(op.Mem{Base: order, Index: later, Scale: 4}, later.As32())
	asm.PREFETCHT0(op.Mem{Base: y, Index: later, Scale: 1})
	asm.IMULQ(s.rowBytes, later)
	asm.ADDQ(x, later)

	sums := set.zeros(unroll)
	sweep("score", set, s.rowBytes, s.loadTail, s.row, func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual) {
		if k*set.bytes%cacheLine == 0 {
			asm.PREFETCHT0(at(later))
		}
		asm.VFMADD231PD(at(s.w), xs, sums[k])
	})
	asm.PREFETCHT0(op.Mem{Base: later, Index: s.rowBytes, Scale: 1, Disp: -1})

	asm.VADDSD(s.b, set.total(sums), s.ys)
	asm.VMULSD(s.sign, s.ys, s.ys)
	asm.Comment("Unordered counts as below, so NaN stops the scan too.")
	asm.VUCOMISD(s.limit, s.ys)
	asm.JHI(op.LabelRef("visit"))
	return s
}

const scanParameters = "x []float64, y []int8, order []int32, w []float64, b, limit float64, count, ahead int"

func scan(set instructionSet) {
	asm.TEXT("scan"+set.name, asm.NOSPLIT, "func("+scanParameters+") (passed int, ys float64)")
	asm.Pragma("noescape")
	s := passRows(set)
	asm.Label("done")
	asm.VZEROUPPER()
	asm.Store(s.visit, asm.Return("passed"))
	asm.Store(s.ys, asm.Return("ys"))
	asm.RET()
}

func fuse(set instructionSet) {
	asm.TEXT("fuse"+set.name, asm.NOSPLIT,
		"func("+scanParameters+", sure, step, biasStep float64, most int) (passed, made int, bias float64)")
	asm.Pragma("noescape")
	made := asm.GP64()
	asm.XORQ(made, made)
	s := passRows(set)
	asm.VUCOMISD(address(asm.Param("sure")), s.ys)
	asm.JCC(op.LabelRef("done"))
	asm.CMPQ(made, address(asm.Param("most")))
	asm.JGE(op.LabelRef("done"))
	asm.INCQ(made)
	asm.CMPQ(address(asm.Param("step")), op.U8(0))
	asm.JEQ(op.LabelRef("visit"))

	u, db := set.vector(), asm.XMM()
	asm.VMULSD(address(asm.Param("biasStep")), s.sign, db)
	asm.VADDSD(db, s.b, s.b)
	asm.VMULSD(address(asm.Param("step")), s.sign, db)
	asm.VBROADCASTSD(db, u)
	sweep("update", set, s.rowBytes, s.loadTail, s.row, func(_ int, at func(reg.Register) op.Mem, xs reg.VecVirtual) {
		addProducts(u, xs, at(s.w))
	})
	asm.JMP(op.LabelRef("visit"))

	asm.Label("done")
	asm.VZEROUPPER()
	asm.Store(s.visit, asm.Return("passed"))
	asm.Store(made, asm.Return("made"))
	asm.Store(s.b, asm.Return("bias"))
	asm.RET()
}
