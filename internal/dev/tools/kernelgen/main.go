// Command kernelgen writes the assembly of package scan, or with -pairs that of package table. The contract of each
// function is on scan's backend type, or on table's scanShortPairs.
package main

import (
	"flag"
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
	pairs := flag.Bool("pairs", false, "write the assembly of package table")
	flag.Parse()
	asm.ConstraintExpr("!purego")
	if *pairs {
		scanShortPairs()
	} else {
		kernels()
	}
	asm.Generate()
}

func kernels() {
	sets := []instructionSet{avx2(), avx512()}
	for _, set := range sets {
		scan(set)
		fuseTwo(set)
		fuseMany(set)
		fuseColumns(set)
		add(set)
		below(set)
		scoreSheets(set)
		behind(set)
		sumRows(set)
		addMultiple(set)
		standardize(set)
		fold(set)
		moments(set)
		distances(set)
		gaussian(set)
	}
	markSheets(sets[0])
	scanSparse()
	scanPacked()
	lookUp()
	packRow()
	sumRoughRows(sets[0])
	narrow()
	keep()
	totals()
	quantize()
	conflicts()
	cheapest()
	addOuter()
}

func add(set instructionSet) {
	asm.TEXT("add"+set.name, asm.NOSPLIT, "func(w, x, maxAbs []float64, u float64) float64")
	asm.Pragma("noescape")
	w, x, maxAbs := base("w"), base("x"), base("maxAbs")
	rowBytes := length("x")
	loadTail := set.tailOf(rowBytes).alone
	asm.SHLQ(op.U8(3), rowBytes)
	u := set.vector()
	asm.VBROADCASTSD(address(asm.Param("u")), u)

	sums := set.zeros(unroll)
	sweep("update", set, rowBytes, loadTail, x, func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual) {
		addProducts(u, xs, at(w))
		// Shifting the sign bit out and a zero in gives the magnitude.
		asm.VPSLLQ(op.U8(1), xs, xs)
		asm.VPSRLQ(op.U8(1), xs, xs)
		asm.VFMADD231PD(at(maxAbs), xs, sums[k])
	})
	total := set.total(sums)
	asm.VZEROUPPER()
	asm.Store(total, asm.ReturnIndex(0))
	asm.RET()
}

// addProducts emits w += u*xs, with the products rounded, and leaves the new w in xs.
func addProducts(u, xs reg.VecVirtual, w op.Mem) {
	asm.VMULPD(u, xs, xs)
	asm.VADDPD(w, xs, xs)
	asm.VMOVUPD(xs, w)
}

// A body emits the work for one vector xs of a row. k says which of the
// unrolled sums to use, and at addresses the same offset of another array.
type body func(k int, at func(reg.Register) op.Mem, xs reg.VecVirtual)

// sweep emits a pass over a row: unrolled, then vector by vector, and last the
// features that are left over.
func sweep(name string, set instructionSet, rowBytes reg.Register, loadTail loader, row reg.Register, emit body) {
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
		loop, after := fmt.Sprint(name, "By", vectors), fmt.Sprint(name, "After", vectors)
		asm.MOVQ(rowBytes, end)
		asm.ANDQ(op.I32(-vectors*set.bytes), end)
		asm.CMPQ(offset, end)
		asm.JGE(op.LabelRef(after))
		asm.Label(loop)
		for k := range vectors {
			vector(k, load)
		}
		asm.ADDQ(op.U32(vectors*set.bytes), offset)
		asm.CMPQ(offset, end)
		asm.JLT(op.LabelRef(loop))
		asm.Label(after)
	}
	asm.CMPQ(offset, rowBytes)
	asm.JGE(op.LabelRef(name + "Swept"))
	vector(0, loadTail)
	asm.Label(name + "Swept")
}
