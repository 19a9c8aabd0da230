package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func sumRows(set instructionSet) {
	asm.TEXT("sumRows"+set.name, asm.NOSPLIT, "func(sums, rows []float64, indices []int32, times []float64)")
	asm.Pragma("noescape")
	sumMultiples(set, 3, func(time op.Mem, u reg.VecVirtual) { asm.VBROADCASTSD(time, u) }, func(row op.Mem, u, sum reg.VecVirtual) {
		products := set.vector()
		asm.VMULPD(row, u, products)
		asm.VADDPD(products, sum, sum)
	})
}

// sumRoughRows serves both instruction sets, since it waits for memory.
func sumRoughRows(set instructionSet) {
	asm.TEXT("sumRoughRows"+set.name, asm.NOSPLIT, "func(sums, rows []float32, indices []int32, times []float64)")
	asm.Pragma("noescape")
	sumMultiples(set, 2, func(time op.Mem, u reg.VecVirtual) {
		single := asm.XMM()
		asm.VMOVSD(time, single)
		asm.VCVTSD2SS(single, single, single)
		asm.VBROADCASTSS(single, u)
	}, func(row op.Mem, u, sum reg.VecVirtual) { asm.VFMADD231PS(row, u, sum) })
}

// sumMultiples keeps a few vectors of sums in registers, for a pass over all the indices. A sum has 1<<shift bytes.
func sumMultiples(set instructionSet, shift op.U8, spread func(time op.Mem, u reg.VecVirtual), add func(row op.Mem, u, sum reg.VecVirtual)) {
	out, rows, indices, times, count := base("sums"), base("rows"), base("indices"), base("times"), length("indices")
	rowBytes, left, i, row := length("sums"), asm.GP64(), asm.GP64(), asm.GP64()
	asm.SHLQ(shift, rowBytes)
	asm.MOVQ(rowBytes, left)
	for vectors := unroll; vectors > 0; vectors-- {
		label := func(name string) string { return fmt.Sprint(name, vectors) }
		asm.Label(label("columns"))
		asm.CMPQ(left, op.U32((vectors-1)*set.bytes))
		asm.JLE(op.LabelRef(label("fewer")))
		sums := make([]reg.VecVirtual, vectors)
		for k := range sums {
			sums[k] = set.vector()
			asm.VMOVUPD(op.Mem{Base: out, Disp: k * set.bytes}, sums[k])
		}
		asm.XORQ(i, i)
		asm.JMP(op.LabelRef(label("test")))
		asm.Label(label("row"))
		u := set.vector()
		asm.MOVL(op.Mem{Base: indices, Index: i, Scale: 4}, row.As32())
		asm.IMULQ(rowBytes, row)
		spread(op.Mem{Base: times, Index: i, Scale: 8}, u)
		for k, sum := range sums {
			add(op.Mem{Base: rows, Index: row, Scale: 1, Disp: k * set.bytes}, u, sum)
		}
		asm.INCQ(i)
		asm.Label(label("test"))
		asm.CMPQ(i, count)
		asm.JLT(op.LabelRef(label("row")))
		for k, sum := range sums {
			asm.VMOVUPD(sum, op.Mem{Base: out, Disp: k * set.bytes})
		}
		asm.ADDQ(op.U32(vectors*set.bytes), out)
		asm.ADDQ(op.U32(vectors*set.bytes), rows)
		asm.SUBQ(op.U32(vectors*set.bytes), left)
		asm.JMP(op.LabelRef(label("columns")))
		asm.Label(label("fewer"))
	}
	asm.VZEROUPPER()
	asm.RET()
}
