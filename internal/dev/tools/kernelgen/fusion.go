package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fusionType is package scan's fusion, field for field.
const fusionType = "struct{ x []float64; y []int8; class, order []int32; features, count, ahead int; " +
	"columns []float64; columnStride int; w, b, scores []float64; stride, classes int; limit, sure, doubt float64; " +
	"rate, times, number, biasZ float64; weight []float64; most int; " +
	"sums [][]float64; sumBiases, sumVisits []float64; visits float64 }"

// mostHeld is the most vectors of a row, or of its weights, that stay in registers.
const mostHeld = 8

// fusion emits a function that makes updates.
type fusion struct {
	walk
	set  instructionSet
	args gotypes.Component
	tail
	made reg.GPVirtual
	held int // the vectors in a row of the loop being emitted, or 0 for any number
}

// newFusion begins a function, whose labels are in a field.
func newFusion(name string, set instructionSet, labels string) *fusion {
	asm.TEXT(name+set.name, asm.NOSPLIT, "func(f *"+fusionType+") (passed, made int)")
	asm.Pragma("noescape")
	f := &fusion{set: set, args: asm.Dereference(asm.Param("f")), made: asm.GP64()}
	f.walk = walk{
		f.base("x"), f.base("order"), asm.Load(f.args.Field("features"), asm.GP64()), f.field("count"), f.field("ahead"),
		address(f.args.Field("order").Len()), address(f.args.Field(labels).Len()), asm.GP64(),
	}
	f.tail = set.tailOf(f.rowBytes)
	asm.SHLQ(op.U8(3), f.rowBytes)
	asm.XORQ(f.made, f.made)
	asm.MOVQ(op.I32(-1), f.visit)
	return f
}

// eachWidth emits a loop for rows of up to each multiple of so many bytes, to the most. A loop ends by a jump to "done".
func (f *fusion) eachWidth(bytes, most int, loop func()) {
	for f.held = 1; f.held <= most; f.held++ {
		asm.CMPQ(f.rowBytes, op.U32(f.held*bytes))
		asm.JGT(op.LabelRef(f.label("wider")))
		loop()
		asm.Label(f.label("wider"))
	}
	f.held = 0
}

func (f *fusion) end() {
	asm.Label("done")
	asm.VZEROUPPER()
	asm.Store(f.visit, asm.Return("passed"))
	asm.Store(f.made, asm.Return("made"))
	asm.RET()
}

func (f *fusion) label(name string) string { return fmt.Sprint(name, f.held) }
func (f *fusion) field(name string) op.Mem { return address(f.args.Field(name)) }
func (f *fusion) base(slice string) reg.Register {
	return asm.Load(f.args.Field(slice).Base(), asm.GP64())
}

// unless emits some code that is passed over if a field is 0 or empty.
func (f *fusion) unless(zero op.Mem, name string, emit func()) {
	asm.CMPQ(zero, op.U8(0))
	asm.JEQ(op.LabelRef(f.label(name)))
	emit()
	asm.Label(f.label(name))
}

// load returns vector k of a row whose width is held.
func (f *fusion) load(row reg.Register, k int, last loader) reg.VecVirtual {
	xs, at := f.set.vector(), op.Mem{Base: row, Disp: k * f.set.bytes}
	if k == f.held-1 {
		last(at, xs)
	} else {
		asm.VMOVUPD(at, xs)
	}
	return xs
}

func (f *fusion) prefetch(later reg.Register) {
	for offset := 0; offset < (f.held-1)*f.set.bytes; offset += cacheLine {
		asm.PREFETCHT0(op.Mem{Base: later, Disp: offset})
	}
	asm.PREFETCHT0(op.Mem{Base: later, Index: f.rowBytes, Scale: 1, Disp: -1})
}

// admit emits the tests that end the loop at a row which is not surely a mistake, or is one too many.
func (f *fusion) admit(lead reg.Register, done string) {
	sure := asm.XMM()
	asm.VMOVSD(f.field("sure"), sure)
	asm.VUCOMISD(lead, sure)
	asm.JLS(op.LabelRef(done))
	asm.CMPQ(f.made, f.field("most"))
	asm.JGE(op.LabelRef(done))
}

// plus returns a field plus a count.
func (f *fusion) plus(field string, count reg.Register) reg.VecVirtual {
	sum := asm.XMM()
	asm.VXORPD(sum, sum, sum)
	asm.VCVTSI2SDQ(count, sum, sum)
	asm.VADDSD(f.field(field), sum, sum)
	return sum
}

// size returns that of the visit's update, and counts it.
func (f *fusion) size() reg.VecVirtual {
	size := asm.XMM()
	asm.VMOVSD(f.field("rate"), size)
	f.unless(f.field("number"), "constant", func() { asm.VDIVSD(f.plus("number", f.made), size, size) })
	f.unless(address(f.args.Field("weight").Len()), "unweighted", func() {
		row := asm.GP64()
		asm.MOVL(op.Mem{Base: f.order, Index: f.visit, Scale: 4}, row.As32())
		asm.VMULSD(op.Mem{Base: f.base("weight"), Index: row, Scale: 8}, size, size)
	})
	asm.VMULSD(f.field("times"), size, size)
	asm.INCQ(f.made)
	return size
}

// extend emits, if the run is averaged, the addition of hyperplane k to its sum. It has addWeights add the weights times
// each lane of gap.
func (f *fusion) extend(name string, k reg.Register, b op.Op, addWeights func(gap reg.VecVirtual, sum reg.Register)) {
	f.unless(address(f.args.Field("sums").Len()), name, func() {
		now, gap, at := f.plus("visits", f.visit), f.set.vector(), op.Mem{Base: f.base("sumVisits"), Index: k, Scale: 8}
		asm.VSUBSD(at, now, gap.AsX())
		asm.VMOVSD(now, at)
		asm.VMULSD(b, gap.AsX(), now)
		at.Base = f.base("sumBiases")
		asm.VADDSD(at, now, now)
		asm.VMOVSD(now, at)
		asm.VBROADCASTSD(gap.AsX(), gap)
		sum := asm.GP64()
		asm.LEAQ(op.Mem{Base: k, Index: k, Scale: 2}, sum) // A slice is three words.
		asm.MOVQ(op.Mem{Base: f.base("sums"), Index: sum, Scale: 8}, sum)
		addWeights(gap, sum)
	})
}

// addTimes emits sum += u*v, with the products rounded.
func (f *fusion) addTimes(u reg.VecVirtual, v op.Op, sum op.Mem) {
	product := f.set.vector()
	asm.VMULPD(v, u, product)
	asm.VADDPD(sum, product, product)
	asm.VMOVUPD(product, sum)
}

func (f *fusion) vectorAt(k int) func(reg.Register) op.Mem {
	return func(array reg.Register) op.Mem { return op.Mem{Base: array, Disp: k * f.set.bytes} }
}

// update emits the step on hyperplane k in memory. xs is the row if that is held.
func (f *fusion) update(name string, k, row reg.Register, xs []reg.VecVirtual, size reg.VecVirtual) {
	w := asm.GP64()
	asm.MOVQ(k, w)
	asm.IMULQ(f.field("stride"), w)
	asm.LEAQ(op.Mem{Base: f.base("w"), Index: w, Scale: 8}, w)
	b := func() op.Mem { return op.Mem{Base: f.base("b"), Index: k, Scale: 8} }
	each := func(name string, emit func(xs reg.VecVirtual, at func(reg.Register) op.Mem)) {
		for i, v := range xs {
			emit(v, f.vectorAt(i))
		}
		if xs == nil {
			sweep(f.label(name), f.set, f.rowBytes, f.zeroed, row, func(_ int, at func(reg.Register) op.Mem, v reg.VecVirtual) { emit(v, at) })
		}
	}
	bias := asm.XMM()
	asm.VMOVSD(b(), bias)
	f.extend(name+"Extended", k, bias, func(gap reg.VecVirtual, sum reg.Register) {
		each(name+"Sum", func(_ reg.VecVirtual, at func(reg.Register) op.Mem) { f.addTimes(gap, at(w), at(sum)) })
	})
	f.addBias(size, bias)
	asm.VMOVSD(bias, b())
	u := f.set.vector()
	asm.VBROADCASTSD(size, u)
	each(name, func(v reg.VecVirtual, at func(reg.Register) op.Mem) { f.addTimes(u, v, at(w)) })
}

func (f *fusion) addBias(size, bias reg.VecVirtual) {
	product := asm.XMM()
	asm.VMULSD(f.field("biasZ"), size, product)
	asm.VADDSD(product, bias, bias)
}

func zero() reg.GPVirtual {
	r := asm.GP64()
	asm.XORQ(r, r)
	return r
}
