package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func cheapest() {
	const vectors = 8 // of a block of columns
	asm.TEXT("cheapestAVX2", asm.NOSPLIT, "func(blocks, costs, prices []float64) float64")
	asm.Pragma("noescape")
	blocks, costs, left := base("blocks"), base("costs"), length("costs")
	least, index, four, upper := avx2Zero(), constant("columnNumbers", 0, 0, 1, 0, 2, 0, 3, 0), constant("fours", 4, 0, 4, 0, 4, 0, 4, 0), asm.XMM()
	asm.Label("block")
	sums, prices, rows, price := make([]reg.VecVirtual, vectors), base("prices"), length("prices"), asm.YMM()
	for k := range sums {
		sums[k] = asm.YMM()
		asm.VMOVUPD(op.Mem{Base: costs, Disp: 32 * k}, sums[k])
	}
	asm.Label("row")
	asm.VBROADCASTSD(op.Mem{Base: prices}, price)
	for k, sum := range sums {
		asm.VFNMADD231PD(op.Mem{Base: blocks, Disp: 32 * k}, price, sum)
	}
	asm.ADDQ(op.U32(32*vectors), blocks)
	asm.ADDQ(op.U8(8), prices)
	asm.DECQ(rows)
	asm.JNZ(op.LabelRef("row"))
	asm.Comment("A column's number takes the place of the low half of its cost.")
	for _, sum := range sums {
		asm.VPBLENDD(op.U8(0x55), index, sum, sum)
		asm.VPADDD(four, index, index)
		asm.VMINPD(least, sum, least)
	}
	asm.ADDQ(op.U32(32*vectors), costs)
	asm.SUBQ(op.U8(4*vectors), left)
	asm.JGT(op.LabelRef("block"))
	asm.VEXTRACTF128(op.U8(1), least, upper)
	asm.VMINPD(upper, least.AsX(), least.AsX())
	asm.VUNPCKHPD(least.AsX(), least.AsX(), upper)
	asm.VMINSD(upper, least.AsX(), upper)
	asm.VZEROUPPER()
	asm.Store(upper, asm.ReturnIndex(0))
	asm.RET()
}

func addOuter() {
	asm.TEXT("addOuterAVX2", asm.NOSPLIT, "func(rows, times, row []float64)")
	asm.Pragma("noescape")
	rows, times, left, row, n := base("rows"), base("times"), length("times"), base("row"), length("row")
	size, v, j := asm.YMM(), asm.YMM(), asm.GP64()
	asm.Label("row")
	asm.VBROADCASTSD(op.Mem{Base: times}, size)
	asm.XORQ(j, j)
	asm.Label("vector")
	asm.VMOVUPD(op.Mem{Base: rows, Index: j, Scale: 8}, v)
	asm.VFMADD231PD(op.Mem{Base: row, Index: j, Scale: 8}, size, v)
	asm.VMOVUPD(v, op.Mem{Base: rows, Index: j, Scale: 8})
	asm.ADDQ(op.U8(4), j)
	asm.CMPQ(j, n)
	asm.JLT(op.LabelRef("vector"))
	asm.LEAQ(op.Mem{Base: rows, Index: n, Scale: 8}, rows)
	asm.ADDQ(op.U8(8), times)
	asm.DECQ(left)
	asm.JNZ(op.LabelRef("row"))
	asm.VZEROUPPER()
	asm.RET()
}
