package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The shape of a tile and of a panel, as in package scan.
const (
	tileRows = 8
	lanes    = 16
	single   = 4 // the bytes of a float32
)

func below(set instructionSet) {
	asm.TEXT("below"+set.name, asm.NOSPLIT, "func(tiles, panel []float32, worth []int32, limit float32, counts *[16]int32)")
	asm.Pragma("noescape")
	counts, limit := asm.Load(asm.Param("counts"), asm.GP64()), set.vector()
	asm.VBROADCASTSS(address(asm.Param("limit")), limit)
	tilesEnd, panelEnd := length("tiles"), length("panel")
	asm.LEAQ(op.Mem{Base: base("tiles"), Index: tilesEnd, Scale: single}, tilesEnd)
	asm.LEAQ(op.Mem{Base: base("panel"), Index: panelEnd, Scale: single}, panelEnd)

	// There are registers for eight sums. A set that needs two vectors for the lanes takes half a tile at a time.
	vectors := lanes * single / set.bytes
	rows, totals := tileRows/vectors, set.zeros(vectors)
	tile, worth := base("tiles"), base("worth")
	cells := asm.GP64()
	asm.Label("tile")
	for first := 0; first < tileRows; first += rows {
		column := fmt.Sprint("column", first)
		sums, panel := set.zeros(rows*vectors), base("panel")
		asm.MOVQ(tile, cells)
		asm.Label(column)
		weights := make([]reg.VecVirtual, vectors)
		for k := range weights {
			weights[k] = set.vector()
			asm.VMOVUPS(op.Mem{Base: panel, Disp: k * set.bytes}, weights[k])
		}
		for row := range rows {
			set.addProducts(op.Mem{Base: cells, Disp: (first + row) * single}, weights, sums[row*vectors:])
		}
		asm.ADDQ(op.U8(tileRows*single), cells)
		asm.ADDQ(op.U8(lanes*single), panel)
		asm.CMPQ(panel, panelEnd)
		asm.JCS(op.LabelRef(column))
		// A sum is below the limit exactly when their difference has its sign bit set.
		for _, sum := range sums {
			asm.VSUBPS(limit, sum, sum)
			asm.VPSRLD(op.U8(31), sum, sum)
		}
		add := fmt.Sprint("add", first)
		asm.TESTQ(worth, worth)
		asm.JZ(op.LabelRef(add))
		for k, sum := range sums {
			times := set.vector()
			asm.VPBROADCASTD(op.Mem{Base: worth, Disp: k / vectors * single}, times)
			asm.VPMULLD(times, sum, sum)
		}
		asm.ADDQ(op.U8(rows*single), worth)
		asm.Label(add)
		for k, sum := range sums {
			asm.VPADDD(sum, totals[k%vectors], totals[k%vectors])
		}
	}
	asm.MOVQ(cells, tile)
	asm.CMPQ(tile, tilesEnd)
	asm.JCS(op.LabelRef("tile"))
	for k, total := range totals {
		asm.VMOVUPS(total, op.Mem{Base: counts, Disp: k * set.bytes})
	}
	asm.VZEROUPPER()
	asm.RET()
}
