package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// window is the visits that are scored at once.
const window = 16

// fuseColumns has a visit in each lane, and each weight in all the lanes of a register. It finds the first mistake in a
// window by counting bits, where a branch for each row would be mispredicted at each mistake.
func fuseColumns(set instructionSet) {
	f := newFusion("fuseColumns", set, "y")
	asm.INCQ(f.visit)
	f.eachWidth(8, mostHeld, f.columnsHeld)
	f.end()
}

func (f *fusion) columnsHeld() {
	// Each of thirds is the start of three columns.
	stride, thirds := asm.Load(f.args.Field("columnStride"), asm.GP64()), []reg.Register{f.base("columns")}
	asm.SHLQ(op.U8(3), stride)
	for len(thirds) <= f.held/3 {
		next := asm.GP64()
		asm.LEAQ(op.Mem{Base: thirds[len(thirds)-1], Index: stride, Scale: 2}, next)
		asm.ADDQ(stride, next)
		thirds = append(thirds, next)
	}
	cell := func(j, offset int) op.Mem {
		if j%3 == 0 {
			return op.Mem{Base: thirds[j/3], Disp: offset}
		}
		return op.Mem{Base: thirds[j/3], Index: stride, Scale: uint8(j % 3), Disp: offset}
	}
	advance := func(visits op.Op, by func(reg.Register) op.Mem) {
		for _, third := range thirds {
			asm.LEAQ(by(third), third)
		}
		asm.ADDQ(visits, f.visit)
	}
	// The last of the weights is the bias.
	weights, limit := make([]reg.VecVirtual, f.held+1), f.set.vector()
	home := func(j int) op.Mem {
		if j == f.held {
			return op.Mem{Base: f.base("b")}
		}
		return op.Mem{Base: f.base("w"), Disp: 8 * j}
	}
	for j := range weights {
		weights[j] = f.set.vector()
		asm.VBROADCASTSD(home(j), weights[j])
	}
	asm.VBROADCASTSD(f.field("limit"), limit)
	asm.JMP(op.LabelRef(f.label("window")))

	asm.Label(f.label("clean"))
	advance(op.U8(window), func(r reg.Register) op.Mem { return op.Mem{Base: r, Disp: 8 * window} })
	asm.Label(f.label("window"))
	asm.CMPQ(f.visit, f.count)
	asm.JGE(op.LabelRef(f.label("store")))
	suspects, scores := asm.GP64(), f.base("scores")
	for offset := 0; offset < 8*window; offset += f.set.bytes {
		sums, bits := []reg.VecVirtual{f.set.vector(), f.set.vector()}, asm.GP64()
		for j, w := range weights {
			if j < len(sums) {
				asm.VMULPD(cell(j, offset), w, sums[j])
			} else {
				asm.VFMADD231PD(cell(j, offset), w, sums[j%2])
			}
		}
		asm.VADDPD(sums[1], sums[0], sums[0])
		asm.VMOVUPD(sums[0], op.Mem{Base: scores, Disp: offset})
		if offset == 0 {
			f.set.notAbove(sums[0], limit, suspects)
			continue
		}
		f.set.notAbove(sums[0], limit, bits)
		asm.SHLL(op.U8(offset/8), bits.As32())
		asm.ORL(bits.As32(), suspects.As32())
	}
	asm.JZ(op.LabelRef(f.label("clean")))
	asm.TZCNTL(suspects.As32(), suspects.As32())
	advance(suspects, func(r reg.Register) op.Mem { return op.Mem{Base: r, Index: suspects, Scale: 8} })
	asm.CMPQ(f.visit, f.count)
	asm.JGE(op.LabelRef(f.label("store")))
	lead := asm.XMM()
	asm.VMOVSD(op.Mem{Base: scores, Index: suspects, Scale: 8}, lead)
	f.admit(lead, f.label("store"))
	size, u := f.size(), f.set.vector()
	f.extend("extended", zero(), weights[f.held].AsX(), func(gap reg.VecVirtual, sum reg.Register) {
		for j, w := range weights[:f.held] {
			product, at := asm.XMM(), op.Mem{Base: sum, Disp: 8 * j}
			asm.VMULSD(w.AsX(), gap.AsX(), product)
			asm.VADDSD(at, product, product)
			asm.VMOVSD(product, at)
		}
	})
	asm.VBROADCASTSD(size, u)
	for j, w := range weights {
		if j == f.held {
			asm.VMULSD(f.field("biasZ"), size, size)
			asm.VBROADCASTSD(size, u)
		}
		product := f.set.vector()
		asm.VBROADCASTSD(cell(j, 0), product)
		asm.VMULPD(u, product, product)
		asm.VADDPD(product, w, w)
	}
	advance(op.U8(1), func(r reg.Register) op.Mem { return op.Mem{Base: r, Disp: 8} })
	asm.JMP(op.LabelRef(f.label("window")))

	asm.Label(f.label("store"))
	asm.CMPQ(f.visit, f.count)
	asm.CMOVQGT(f.count, f.visit)
	for j, w := range weights {
		asm.VMOVSD(w.AsX(), home(j))
	}
	asm.JMP(op.LabelRef("done"))
}
