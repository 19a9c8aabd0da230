package main

import (
	"fmt"
	"math"
	"sync"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	group     = 4  // the classes that are scored together
	classBits = 12 // the low bits of a score that give way to its class
	widest    = 64 // the bytes of the widest vector, to which weights are padded
)

// classConstants returns four vectors: the first group's classes, the step to the next, the bits of a score that are
// kept, and the lowest score.
var classConstants = sync.OnceValue(func() op.Mem {
	table := asm.GLOBL("classConstants", asm.RODATA|asm.NOPTR)
	for i := range 4 * group {
		values := []uint64{uint64(i), group, math.MaxUint64 &^ (1<<classBits - 1), math.Float64bits(-math.MaxFloat64)}
		asm.DATA(8*i, op.U64(values[i/group]))
	}
	return table
})

// contest is the two highest scores that each lane has had, but for that of the row's own class. Each has its class in
// its low bits.
type contest struct{ best, second, classes, own reg.VecVirtual }

func fuseMany(set instructionSet) {
	constants := classConstants()
	constant := func(i int) op.Mem { return constants.Offset(8 * group * i) }
	f := newFusion("fuseMany", set, "class")
	loop := func() {
		asm.Label(f.label("visit"))
		own, c := asm.GP64(), contest{asm.YMM(), asm.YMM(), asm.YMM(), asm.YMM()}
		row, later := f.next("done", func(row, later reg.GPVirtual) {
			class := f.base("class")
			asm.MOVL(op.Mem{Base: class, Index: row, Scale: 4}, own.As32())
			asm.PREFETCHT0(op.Mem{Base: class, Index: later, Scale: 4})
		})
		f.prefetchAll(later)
		asm.VMOVQ(own, c.own.AsX())
		asm.VPBROADCASTQ(c.own.AsX(), c.own)
		asm.VMOVUPD(constant(0), c.classes)
		asm.VMOVUPD(constant(3), c.best)
		asm.VMOVAPD(c.best, c.second)

		// The last group is half a group if that is enough.
		w, first := f.base("w"), zero()
		for _, n := range []int{group, group / 2} {
			loop, after, next := f.label(fmt.Sprint("groupOf", n, "_")), f.label(fmt.Sprint("afterGroupOf", n, "_")), asm.GP64()
			asm.Label(loop)
			asm.LEAQ(op.Mem{Base: first, Disp: n - group/2}, next)
			asm.CMPQ(next, f.field("classes"))
			asm.JGE(op.LabelRef(after))
			scores := f.scoreGroup(loop, n, row, w)
			asm.VADDPD(op.Mem{Base: f.base("b"), Index: first, Scale: 8}, scores, scores)
			asm.VMOVUPD(scores, op.Mem{Base: f.base("scores"), Index: first, Scale: 8})
			c.enter(scores, constant)
			if asm.ADDQ(op.U8(group), first); n == group {
				asm.JMP(op.LabelRef(loop))
			}
			asm.Label(after)
		}

		highest, lead := asm.YMM(), asm.XMM()
		asm.VEXTRACTF128(op.U8(1), c.best, lead)
		asm.VMAXPD(lead, c.best.AsX(), highest.AsX())
		asm.VUNPCKHPD(highest.AsX(), highest.AsX(), lead)
		asm.VMAXSD(lead, highest.AsX(), highest.AsX())
		asm.VMOVSD(op.Mem{Base: f.base("scores"), Index: own, Scale: 8}, lead)
		asm.VSUBSD(highest.AsX(), lead, lead)
		asm.VUCOMISD(f.field("limit"), lead)
		asm.JHI(op.LabelRef(f.label("visit")))
		f.admit(lead, "done")
		f.unless(f.field("rate"), "counted", func() {
			rival := c.soleRival(highest, f.field("doubt"))
			size, negated := f.size(), asm.XMM()
			var xs []reg.VecVirtual
			for k := range f.held {
				xs = append(xs, f.load(row, k, f.zeroed))
			}
			f.update("raise", own, row, xs, size)
			asm.VPCMPEQQ(size, size, negated)
			asm.VPSLLQ(op.U8(63), negated, negated)
			asm.VXORPD(size, negated, negated)
			f.update("lower", rival, row, xs, negated)
			asm.JMP(op.LabelRef(f.label("visit")))
		})
		asm.INCQ(f.made)
		asm.JMP(op.LabelRef(f.label("visit")))
	}
	f.eachWidth(set.bytes, mostHeld, loop)
	loop()
	f.end()
}

// prefetchAll is like prefetch, for a row of any width.
func (f *fusion) prefetchAll(later reg.Register) {
	if f.held == 0 {
		offset := zero()
		asm.Label("prefetch")
		asm.PREFETCHT0(op.Mem{Base: later, Index: offset, Scale: 1})
		asm.ADDQ(op.U8(cacheLine), offset)
		asm.CMPQ(offset, f.rowBytes)
		asm.JLT(op.LabelRef("prefetch"))
	}
	f.prefetch(later)
}

// scoreGroup returns the sums of a row's products with n hyperplanes, and moves w past them.
func (f *fusion) scoreGroup(name string, n int, row, w reg.Register) reg.VecVirtual {
	var sums []reg.VecVirtual
	if stride := (f.held*f.set.bytes + widest - 1) / widest * widest; f.held > 0 {
		for k := range f.held {
			xs := f.load(row, k, f.loose)
			for class := range n {
				if at := (op.Mem{Base: w, Disp: class*stride + k*f.set.bytes}); k == 0 {
					sums = append(sums, f.set.vector())
					asm.VMULPD(at, xs, sums[class])
				} else {
					asm.VFMADD231PD(at, xs, sums[class])
				}
			}
		}
		asm.ADDQ(op.U32(n*stride), w)
	} else {
		sums = f.scoreWide(name, n, row, w)
	}
	if f.set.bytes == 64 {
		for _, sum := range sums {
			upper := asm.YMM()
			asm.VEXTRACTF64X4(op.U8(1), sum, upper)
			asm.VADDPD(upper, sum.AsY(), sum.AsY())
		}
	}
	// Each pair of sums becomes two scores.
	var pairs []reg.VecVirtual
	for k := 0; k < n; k += 2 {
		low, high := asm.YMM(), asm.YMM()
		asm.VUNPCKLPD(sums[k+1].AsY(), sums[k].AsY(), low)
		asm.VUNPCKHPD(sums[k+1].AsY(), sums[k].AsY(), high)
		asm.VADDPD(high, low, low)
		asm.VEXTRACTF128(op.U8(1), low, high.AsX())
		asm.VADDPD(high.AsX(), low.AsX(), low.AsX())
		pairs = append(pairs, low)
	}
	if n == group {
		asm.VINSERTF128(op.U8(1), pairs[1].AsX(), pairs[0], pairs[0])
	}
	return pairs[0]
}

// scoreWide is the first part of scoreGroup, for rows of any width.
func (f *fusion) scoreWide(name string, n int, row, w reg.Register) []reg.VecVirtual {
	sums, stride, cell, left := f.set.zeros(n), asm.Load(f.args.Field("stride"), asm.GP64()), asm.GP64(), asm.GP64()
	asm.SHLQ(op.U8(3), stride)
	asm.MOVQ(w, cell)
	asm.MOVQ(f.rowBytes, left)
	asm.Label(name + "Vector")
	xs, third := f.set.vector(), asm.GP64()
	load(op.Mem{Base: row}, xs)
	asm.LEAQ(op.Mem{Base: cell, Index: stride, Scale: 2}, third)
	for class, sum := range sums {
		at := op.Mem{Base: []reg.Register{cell, third}[class/2]}
		if class%2 == 1 {
			at.Index, at.Scale = stride, 1
		}
		asm.VFMADD231PD(at, xs, sum)
	}
	asm.ADDQ(op.U8(f.set.bytes), row)
	asm.ADDQ(op.U8(f.set.bytes), cell)
	asm.SUBQ(op.U8(f.set.bytes), left)
	asm.JGT(op.LabelRef(name + "Vector"))
	asm.SUBQ(w, cell)
	asm.SUBQ(cell, row)
	asm.LEAQ(op.Mem{Base: w, Index: stride, Scale: uint8(n)}, w)
	return sums
}

// enter takes the scores of a group, and moves on to the classes of the next.
func (c contest) enter(scores reg.VecVirtual, constant func(int) op.Mem) {
	isOwn := asm.YMM()
	asm.VPCMPEQQ(c.own, c.classes, isOwn)
	asm.VANDPD(constant(2), scores, scores)
	asm.VORPD(c.classes, scores, scores)
	asm.VBLENDVPD(isOwn, constant(3), scores, scores)
	asm.VMINPD(scores, c.best, isOwn)
	asm.VMAXPD(scores, c.best, c.best)
	asm.VMAXPD(isOwn, c.second, c.second)
	asm.VPADDQ(constant(1), c.classes, c.classes)
}

// soleRival returns the class of the highest score, or ends the loop if another is within doubt of it.
func (c contest) soleRival(highest reg.VecVirtual, doubt op.Mem) reg.Register {
	rival, near, others := asm.GP64(), asm.GP64(), asm.GP64()
	asm.VMOVQ(highest.AsX(), rival)
	asm.ANDQ(op.U32(1<<classBits-1), rival)
	asm.VSUBSD(doubt, highest.AsX(), highest.AsX())
	asm.VBROADCASTSD(highest.AsX(), highest)
	asm.VCMPPD(atLeast, highest, c.best, c.best)
	asm.VCMPPD(atLeast, highest, c.second, c.second)
	asm.VMOVMSKPD(c.best, near.As32())
	asm.LEAQ(op.Mem{Base: near, Disp: -1}, others)
	asm.ANDQ(near, others)
	asm.VMOVMSKPD(c.second, near.As32())
	asm.ORQ(near, others)
	asm.JNZ(op.LabelRef("done"))
	return rival
}
