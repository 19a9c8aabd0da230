// Command kernelgen writes the kernel package's assembly. The contract of each
// function is on that package's backend type.
package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	unroll    = 4 // independent sums, to hide the latency of a multiply-add
	cacheLine = 64
)

func main() {
	asm.ConstraintExpr("!purego")
	for _, set := range []instructionSet{avx2(), avx512()} {
		scan(set)
		add(set)
		below(set)
	}
	asm.Generate()
}

func scan(set instructionSet) {
	asm.TEXT("scan"+set.name, asm.NOSPLIT,
		"func(x []float64, y []int8, order []int32, w []float64, b, limit float64, count, ahead int) (passed int, ys float64)")
	asm.Pragma("noescape")
	x, y, order, w := base("x"), base("y"), base("order"), base("w")
	b, limit := asm.Load(asm.Param("b"), asm.XMM()), asm.Load(asm.Param("limit"), asm.XMM())
	rowBytes := length("w")
	loadTail := set.tailLoader(rowBytes)
	asm.SHLQ(op.U8(3), rowBytes)

	visit, ys, zero := asm.GP64(), asm.XMM(), asm.XMM()
	asm.XORQ(visit, visit)
	asm.VXORPD(zero, zero, zero)
	asm.VXORPD(ys, ys, ys)

	asm.Label("visit")
	asm.CMPQ(visit, address(asm.Param("count")))
	asm.JGE(op.LabelRef("done"))

	asm.Comment("A row out of range stops the scan, and the caller's bounds check catches it.")
	row, label := asm.GP64(), asm.GP64()
	asm.MOVL(op.Mem{Base: order, Index: visit, Scale: 4}, row.As32())
	asm.CMPQ(row, address(asm.Param("y").Len()))
	asm.JAE(op.LabelRef("done"))
	asm.MOVBQSX(op.Mem{Base: y, Index: row, Scale: 1}, label)
	asm.IMULQ(rowBytes, row)
	asm.ADDQ(x, row)

	asm.Comment("The row to prefetch; near the end of the order, the current one.")
	later := asm.GP64()
	asm.MOVQ(address(asm.Param("ahead")), later)
	asm.ADDQ(visit, later)
	asm.CMPQ(later, address(asm.Param("order").Len()))
	asm.CMOVQGE(visit, later)
	asm.MOVL(op.Mem{Base: order, Index: later, Scale: 4}, later.As32())
	asm.IMULQ(rowBytes, later)
	asm.ADDQ(x, later)

	sums := set.zeros(unroll)
	sweep(set, rowBytes, loadTail, row, func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual) {
		if k*set.bytes%cacheLine == 0 {
			asm.PREFETCHT0(at(later))
		}
		asm.VFMADD231PD(at(w), xs, sums[k])
	})
	asm.PREFETCHT0(op.Mem{Base: later, Index: rowBytes, Scale: 1, Disp: -1})

	asm.VADDSD(b, set.total(sums), ys)
	sign := asm.XMM()
	asm.VCVTSI2SDQ(label, zero, sign)
	asm.VMULSD(sign, ys, ys)
	asm.Comment("Unordered counts as below, so NaN stops the scan too.")
	asm.VUCOMISD(limit, ys)
	asm.JLS(op.LabelRef("done"))
	asm.INCQ(visit)
	asm.JMP(op.LabelRef("visit"))

	asm.Label("done")
	asm.VZEROUPPER()
	asm.Store(visit, asm.Return("passed"))
	asm.Store(ys, asm.Return("ys"))
	asm.RET()
}

func add(set instructionSet) {
	asm.TEXT("add"+set.name, asm.NOSPLIT, "func(w, x, reach []float64, u float64) float64")
	asm.Pragma("noescape")
	w, x, reach := base("w"), base("x"), base("reach")
	rowBytes := length("x")
	loadTail := set.tailLoader(rowBytes)
	asm.SHLQ(op.U8(3), rowBytes)
	u := set.vector()
	asm.VBROADCASTSD(address(asm.Param("u")), u)

	sums := set.zeros(unroll)
	sweep(set, rowBytes, loadTail, x, func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual) {
		asm.VMULPD(u, xs, xs)
		asm.VADDPD(at(w), xs, xs)
		asm.VMOVUPD(xs, at(w))
		// Shifting the sign bit out and a zero in gives the magnitude.
		asm.VPSLLQ(op.U8(1), xs, xs)
		asm.VPSRLQ(op.U8(1), xs, xs)
		asm.VFMADD231PD(at(reach), xs, sums[k])
	})
	total := set.total(sums)
	asm.VZEROUPPER()
	asm.Store(total, asm.ReturnIndex(0))
	asm.RET()
}

// A body emits the work for one vector xs of a row. k says which of the
// unrolled sums to use, and at addresses the same offset of another array.
type body func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual)

// sweep emits a pass over a row: unrolled, then vector by vector, and last the
// features that are left over, with zeros in the other lanes.
func sweep(set instructionSet, rowBytes reg.Register, loadTail loader, row reg.Register, emit body) {
	offset, end := asm.GP64(), asm.GP64()
	asm.XORQ(offset, offset)
	vector := func(k int, load loader) {
		at := func(array reg.Register) op.Mem {
			return op.Mem{Base: array, Index: offset, Scale: 1, Disp: k * set.bytes}
		}
		xs := set.vector()
		load(at(row), xs)
		emit(k, at, xs)
	}
	for _, vectors := range []int{unroll, 1} {
		loop, after := fmt.Sprint("by", vectors), fmt.Sprint("after", vectors)
		asm.MOVQ(rowBytes, end)
		asm.ANDQ(op.I32(-vectors*set.bytes), end)
		asm.CMPQ(offset, end)
		asm.JGE(op.LabelRef(after))
		asm.Label(loop)
		for k := range vectors {
			vector(k, func(from op.Mem, to reg.VecVirtual) { asm.VMOVUPD(from, to) })
		}
		asm.ADDQ(op.U32(vectors*set.bytes), offset)
		asm.CMPQ(offset, end)
		asm.JLT(op.LabelRef(loop))
		asm.Label(after)
	}
	asm.CMPQ(offset, rowBytes)
	asm.JGE(op.LabelRef("swept"))
	vector(0, loadTail)
	asm.Label("swept")
}
