package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// scanSparse serves both instruction sets, since a gather is no quicker than its loads one by one.
func scanSparse() {
	asm.TEXT("scanSparseFMA", asm.NOSPLIT, "func(indices []int32, starts []int, "+scanParameters+") (passed int, ys float64)")
	asm.Pragma("noescape")
	x, indices, starts, y, order, w := base("x"), base("indices"), base("starts"), base("y"), base("order"), base("w")
	visit, row, k, end, j := asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64()
	at := func(array, index reg.Register, size uint8, offset int) op.Mem {
		return op.Mem{Base: array, Index: index, Scale: size, Disp: offset * int(size)}
	}
	// loadRow takes the row that is so many times ahead of the visit, or the last.
	loadRow := func(aheads int) {
		asm.MOVQ(visit, row)
		for range aheads {
			asm.ADDQ(address(asm.Param("ahead")), row)
		}
		asm.CMPQ(row, address(asm.Param("order").Len()))
		asm.CMOVQGE(visit, row)
		asm.MOVL(at(order, row, 4, 0), row.As32())
		asm.CMPQ(row, address(asm.Param("y").Len()))
		asm.JAE(op.LabelRef("done"))
	}
	ys, zero := asm.XMM(), asm.XMM()
	asm.VXORPD(zero, zero, zero)
	asm.VXORPD(ys, ys, ys)
	asm.MOVQ(op.I32(-1), visit)

	asm.Label("visit")
	asm.INCQ(visit)
	asm.CMPQ(visit, address(asm.Param("count")))
	asm.JGE(op.LabelRef("done"))
	loadRow(2)
	asm.PREFETCHT0(at(starts, row, 8, 0))
	asm.PREFETCHT0(at(y, row, 1, 0))
	loadRow(1)
	asm.MOVQ(at(starts, row, 8, 0), j)
	loadRow(0)
	asm.MOVQ(at(starts, row, 8, 0), k)
	asm.MOVQ(at(starts, row, 8, 1), end)
	// A later row is fetched in step with this one. A burst of prefetches would stall the loads of the weights.
	laterIndices, laterX := asm.GP64(), asm.GP64()
	asm.SUBQ(k, j)
	asm.LEAQ(at(indices, j, 4, 0), laterIndices)
	asm.LEAQ(at(x, j, 8, 0), laterX)
	prefetch := func(i reg.Register) {
		asm.PREFETCHT0(at(laterIndices, i, 4, 0))
		asm.PREFETCHT0(at(laterX, i, 8, 0))
	}
	sums := []reg.VecVirtual{ys, asm.XMM(), asm.XMM(), asm.XMM()}
	for _, sum := range sums {
		asm.VXORPD(sum, sum, sum)
	}
	// loop emits a step for as long as the row has so many values left.
	loop := func(name string, values uint8, step func()) {
		asm.JMP(op.LabelRef(name + "Test"))
		asm.Label(name)
		step()
		asm.ADDQ(op.U8(values), k)
		asm.Label(name + "Test")
		asm.LEAQ(op.Mem{Base: k, Disp: int(values)}, j)
		asm.CMPQ(j, end)
		asm.JLE(op.LabelRef(name))
	}
	loop("pairs", 2*unroll, func() {
		prefetch(k)
		for i, sum := range sums {
			pair := asm.XMM()
			asm.MOVL(at(indices, k, 4, 2*i), j.As32())
			asm.VMOVSD(at(w, j, 8, 0), pair)
			asm.MOVL(at(indices, k, 4, 2*i+1), j.As32())
			asm.VMOVHPD(at(w, j, 8, 0), pair, pair)
			asm.VFMADD231PD(at(x, k, 8, 2*i), pair, sum)
		}
	})
	prefetch(k)
	prefetch(end)
	loop("rest", 1, func() {
		value := asm.XMM()
		asm.MOVL(at(indices, k, 4, 0), j.As32())
		asm.VMOVSD(at(x, k, 8, 0), value)
		asm.VFMADD231SD(at(w, j, 8, 0), value, ys)
	})
	asm.VADDPD(sums[3], sums[2], sums[2])
	asm.VADDPD(sums[2], sums[1], sums[1])
	asm.VADDPD(sums[1], ys, ys)
	asm.VHADDPD(ys, ys, ys)
	asm.VADDSD(address(asm.Param("b")), ys, ys)
	asm.MOVBQSX(at(y, row, 1, 0), j)
	asm.VCVTSI2SDQ(j, zero, sums[1])
	asm.VMULSD(sums[1], ys, ys)
	asm.VUCOMISD(address(asm.Param("limit")), ys)
	asm.JHI(op.LabelRef("visit"))

	asm.Label("done")
	asm.Store(visit, asm.Return("passed"))
	asm.Store(ys, asm.Return("ys"))
	asm.RET()
}

// sumRows keeps a few vectors of sums in registers, for a pass over all the indices.
func sumRows(set instructionSet) {
	asm.TEXT("sumRows"+set.name, asm.NOSPLIT, "func(sums, rows []float64, indices []int32, times []float64)")
	asm.Pragma("noescape")
	out, rows, indices, times, count := base("sums"), base("rows"), base("indices"), base("times"), length("indices")
	rowBytes, left, i, row := length("sums"), asm.GP64(), asm.GP64(), asm.GP64()
	asm.SHLQ(op.U8(3), rowBytes)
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
		asm.VBROADCASTSD(op.Mem{Base: times, Index: i, Scale: 8}, u)
		for k, sum := range sums {
			products := set.vector()
			asm.VMULPD(op.Mem{Base: rows, Index: row, Scale: 1, Disp: k * set.bytes}, u, products)
			asm.VADDPD(products, sum, sum)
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
