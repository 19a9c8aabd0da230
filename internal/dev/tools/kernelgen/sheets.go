package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sheetRows is the rows of a sheet, as in package scan. Here they are in the lanes.
const sheetRows = 32

// eachSheet emits a loop over the parameter sheets. It hands use the scores of a sheet's rows under some hyperplanes,
// which are parameters too.
func eachSheet(set instructionSet, hyperplanes []string, use func(scores [][]reg.VecVirtual)) {
	cells, end, width, j := base("sheets"), length("sheets"), length(hyperplanes[0]), asm.GP64()
	asm.LEAQ(op.Mem{Base: cells, Index: end, Scale: single}, end)
	var weights []reg.Register
	for _, name := range hyperplanes {
		weights = append(weights, base(name))
	}
	asm.Label("sheet")
	var scores [][]reg.VecVirtual
	for range hyperplanes {
		scores = append(scores, set.zeros(sheetRows*single/set.bytes))
	}
	asm.XORQ(j, j)
	asm.Label("column")
	column := make([]reg.VecVirtual, len(scores[0]))
	for k := range column {
		if k*set.bytes%cacheLine == 0 {
			asm.PREFETCHT0(op.Mem{Base: cells, Disp: 2048 + k*set.bytes})
		}
		column[k] = set.vector()
		asm.VMOVUPS(op.Mem{Base: cells, Disp: k * set.bytes}, column[k])
	}
	for i, w := range weights {
		spread := set.vector()
		asm.VBROADCASTSS(op.Mem{Base: w, Index: j, Scale: single}, spread)
		for k, v := range column {
			asm.VFMADD231PS(spread, v, scores[i][k])
		}
	}
	asm.SUBQ(op.I8(-sheetRows*single), cells)
	asm.INCQ(j)
	asm.CMPQ(j, width)
	asm.JLT(op.LabelRef("column"))
	use(scores)
	asm.CMPQ(cells, end)
	asm.JCS(op.LabelRef("sheet"))
	asm.VZEROUPPER()
	asm.RET()
}

func scoreSheets(set instructionSet) {
	asm.TEXT("scoreSheets"+set.name, asm.NOSPLIT, "func(sheets, a, b, intoA, intoB []float32)")
	asm.Pragma("noescape")
	outs := []reg.Register{base("intoA"), base("intoB")}
	eachSheet(set, []string{"a", "b"}, func(scores [][]reg.VecVirtual) {
		for i, out := range outs {
			for k, v := range scores[i] {
				asm.VMOVUPS(v, op.Mem{Base: out, Disp: k * set.bytes})
			}
			asm.SUBQ(op.I8(-sheetRows*single), out)
		}
	})
}

// markSheets waits for memory, so AVX2 serves both instruction sets.
func markSheets(set instructionSet) {
	asm.TEXT("markSheets"+set.name, asm.NOSPLIT, "func(sheets, w []float32, low, high float32, marks [][2]uint32)")
	asm.Pragma("noescape")
	out, limits := base("marks"), []reg.VecVirtual{set.vector(), set.vector()}
	asm.VBROADCASTSS(address(asm.Param("low")), limits[0])
	asm.VBROADCASTSS(address(asm.Param("high")), limits[1])
	eachSheet(set, []string{"w"}, func(scores [][]reg.VecVirtual) {
		for i, limit := range limits {
			for k, v := range scores[0] {
				gap, signs := set.vector(), asm.GP64()
				asm.VSUBPS(limit, v, gap)
				asm.VMOVMSKPS(gap, signs.As32())
				asm.MOVB(signs.As8L(), op.Mem{Base: out, Disp: 4*i + k})
			}
		}
		asm.ADDQ(op.U8(8), out)
	})
}

func behind(set instructionSet) {
	asm.TEXT("behind"+set.name, asm.NOSPLIT, "func(scores []float32, stride int, own, worth []int32, limit float32, counts *[16]int32)")
	asm.Pragma("noescape")
	first, own, worth, sheets, limit := base("scores"), base("own"), base("worth"), length("own"), set.vector()
	stride, end, total := asm.Load(asm.Param("stride"), asm.GP64()), length("scores"), set.zeros(1)[0]
	asm.SHLQ(op.U8(2), stride)
	asm.LEAQ(op.Mem{Base: first, Index: end, Scale: single}, end)
	asm.VBROADCASTSS(address(asm.Param("limit")), limit)

	asm.Label("sheet")
	highest, scores := make([]reg.VecVirtual, sheetRows*single/set.bytes), asm.GP64()
	at := func(array reg.Register, k int) op.Mem { return op.Mem{Base: array, Disp: k * set.bytes} }
	for k := range highest {
		highest[k] = set.vector()
		asm.VMOVUPS(at(first, k), highest[k])
	}
	asm.LEAQ(op.Mem{Base: first, Index: stride, Scale: 1}, scores)
	asm.Label("class")
	for k, v := range highest {
		asm.VMAXPS(at(scores, k), v, v)
	}
	asm.ADDQ(stride, scores)
	asm.CMPQ(scores, end)
	asm.JCS(op.LabelRef("class"))
	asm.MOVL(op.Mem{Base: own}, scores.As32())
	asm.IMULQ(stride, scores)
	asm.ADDQ(first, scores)
	for k, v := range highest {
		asm.VSUBPS(at(scores, k), v, v)
		asm.VSUBPS(v, limit, v)
		asm.VPSRLD(op.U8(31), v, v)
	}
	asm.TESTQ(worth, worth)
	asm.JZ(op.LabelRef("add"))
	for k, v := range highest {
		asm.VPMULLD(at(worth, k), v, v)
	}
	asm.SUBQ(op.I8(-sheetRows*single), worth)
	asm.Label("add")
	for _, v := range highest {
		asm.VPADDD(v, total, total)
	}
	asm.SUBQ(op.I8(-sheetRows*single), first)
	asm.ADDQ(op.U8(4), own)
	asm.DECQ(sheets)
	asm.JNZ(op.LabelRef("sheet"))
	asm.VMOVUPS(total, op.Mem{Base: asm.Load(asm.Param("counts"), asm.GP64())})
	asm.VZEROUPPER()
	asm.RET()
}
