package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

// The shape of a tile and of a panel, as in the kernel package.
const (
	tileRows = 8
	lanes    = 16
	single   = 4 // the bytes of a float32
)

func below(set instructionSet) {
	asm.TEXT("below"+set.name, asm.NOSPLIT, "func(tiles, panel []float32, limit float32, counts *[16]int32)")
	asm.Pragma("noescape")
	counts, limit := asm.Load(asm.Param("counts"), asm.GP64()), set.vector()
	asm.VBROADCASTSS(address(asm.Param("limit")), limit)
	tilesEnd, panelEnd := length("tiles"), length("panel")
	asm.LEAQ(op.Mem{Base: base("tiles"), Index: tilesEnd, Scale: single}, tilesEnd)
	asm.LEAQ(op.Mem{Base: base("panel"), Index: panelEnd, Scale: single}, panelEnd)

	// A set whose vectors are narrower than the panel takes it in parts.
	for offset := 0; offset < lanes*single; offset += set.bytes {
		tile, column := fmt.Sprint("tile", offset), fmt.Sprint("column", offset)
		cells, total := base("tiles"), set.zeros(1)[0]
		asm.Label(tile)
		sums, panel := set.zeros(tileRows), base("panel")
		asm.Label(column)
		weights := set.vector()
		asm.VMOVUPS(op.Mem{Base: panel, Disp: offset}, weights)
		for row, sum := range sums {
			set.addProduct(op.Mem{Base: cells, Disp: row * single}, weights, sum)
		}
		asm.ADDQ(op.U8(tileRows*single), cells)
		asm.ADDQ(op.U8(lanes*single), panel)
		asm.CMPQ(panel, panelEnd)
		asm.JCS(op.LabelRef(column))
		// A sum is below the limit exactly when their difference has its sign bit set.
		for _, sum := range sums {
			asm.VSUBPS(limit, sum, sum)
			asm.VPSRLD(op.U8(31), sum, sum)
			asm.VPADDD(sum, total, total)
		}
		asm.CMPQ(cells, tilesEnd)
		asm.JCS(op.LabelRef(tile))
		asm.VMOVUPS(total, op.Mem{Base: counts, Disp: offset})
	}
	asm.VZEROUPPER()
	asm.RET()
}
