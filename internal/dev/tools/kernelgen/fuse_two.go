package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func fuseTwo(set instructionSet) {
	f := newFusion("fuseTwo", set, "y")
	const mostFeatures = 64
	f.eachWidth(set.bytes, 8*mostFeatures/set.bytes, f.twoHeld)
	y, w, b, sign := f.base("y"), f.base("w"), f.base("b"), asm.XMM()
	asm.Label(f.label("visit"))
	row, later := f.next("done", signOf(y, sign))
	size := f.judge(dot("score", set, f.rowBytes, row, later, w), op.Mem{Base: b}, sign, "done")
	f.update("update", zero(), row, nil, size)
	asm.JMP(op.LabelRef(f.label("visit")))
	f.end()
}

// judge goes on to the next visit unless a row calls for an update, and then returns its size, times y.
func (f *fusion) judge(sum reg.Register, b op.Op, sign reg.VecVirtual, done string) reg.VecVirtual {
	asm.VADDSD(b, sum, sum)
	asm.VMULSD(sign, sum, sum)
	asm.VUCOMISD(f.field("limit"), sum)
	asm.JHI(op.LabelRef(f.label("visit")))
	f.admit(sum, done)
	size := f.size()
	asm.CMPQ(f.field("rate"), op.U8(0))
	asm.JEQ(op.LabelRef(f.label("visit")))
	asm.VMULSD(sign, size, size)
	return size
}

// twoHeld keeps the weights in registers, as far as those go.
func (f *fusion) twoHeld() {
	y, b, sign, weights, home := f.base("y"), asm.XMM(), asm.XMM(), make([]op.Op, f.held), f.base("w")
	for k := range weights {
		if weights[k] = f.vectorAt(k)(home); k < mostHeld {
			weights[k] = f.set.vector()
			asm.VMOVUPD(f.vectorAt(k)(home), weights[k])
		}
	}
	asm.VMOVSD(op.Mem{Base: f.base("b")}, b)

	asm.Label(f.label("visit"))
	row, later := f.next(f.label("store"), signOf(y, sign))
	f.prefetch(later)
	var sums []reg.VecVirtual
	chains := 2 + 2*(f.held/(mostHeld+1))
	for k, w := range weights {
		if xs := f.load(row, k, f.loose); k < chains {
			asm.VMULPD(w, xs, xs)
			sums = append(sums, xs)
		} else {
			asm.VFMADD231PD(w, xs, sums[k%chains])
		}
	}
	size := f.judge(f.set.total(sums), b, sign, f.label("store"))
	f.extend("extended", zero(), b, func(gap reg.VecVirtual, sum reg.Register) {
		for k, w := range weights {
			f.addTimes(gap, w, f.vectorAt(k)(sum))
		}
	})
	f.addBias(size, b)
	u := f.set.vector()
	asm.VBROADCASTSD(size, u)
	for k, w := range weights {
		if xs := f.load(row, k, f.zeroed); k < mostHeld {
			asm.VMULPD(u, xs, xs)
			asm.VADDPD(xs, w, w)
		} else {
			addProducts(u, xs, w.(op.Mem))
		}
	}
	asm.JMP(op.LabelRef(f.label("visit")))

	asm.Label(f.label("store"))
	for k, w := range weights[:min(f.held, mostHeld)] {
		asm.VMOVUPD(w, f.vectorAt(k)(home))
	}
	asm.VMOVSD(b, op.Mem{Base: f.base("b")})
	asm.JMP(op.LabelRef("done"))
}
