package main

import (
	"strings"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// elementwise emits a function that does the same to each vector of some arrays. The first of them has a whole number
// of vectors, and at least one. prepare returns the body, which addresses the arrays by their names.
func elementwise(set instructionSet, name, scalars string, arrays []string, prepare func() func(at func(string) op.Mem)) {
	asm.TEXT(name+set.name, asm.NOSPLIT, "func("+strings.Join(arrays, ", ")+" []float64"+scalars+")")
	asm.Pragma("noescape")
	bases, i, n := map[string]reg.Register{}, asm.GP64(), length(arrays[0])
	for _, array := range arrays {
		bases[array] = base(array)
	}
	body := prepare()
	asm.XORQ(i, i)
	asm.Label("vector")
	body(func(array string) op.Mem { return op.Mem{Base: bases[array], Index: i, Scale: 8} })
	asm.ADDQ(op.U8(set.bytes/8), i)
	asm.CMPQ(i, n)
	asm.JLT(op.LabelRef("vector"))
	asm.VZEROUPPER()
	asm.RET()
}

func addMultiple(set instructionSet) {
	elementwise(set, "addMultiple", ", u float64", []string{"w", "x"}, func() func(func(string) op.Mem) {
		u, v := set.vector(), set.vector()
		asm.VBROADCASTSD(address(asm.Param("u")), u)
		return func(at func(string) op.Mem) {
			asm.VMOVUPD(at("x"), v)
			addProducts(u, v, at("w"))
		}
	})
}

func standardize(set instructionSet) {
	elementwise(set, "standardize", "", []string{"z", "x", "unit", "centre", "spread"}, func() func(func(string) op.Mem) {
		return func(at func(string) op.Mem) {
			v := set.vector()
			asm.VMOVUPD(at("x"), v)
			asm.VMULPD(at("unit"), v, v)
			asm.VSUBPD(at("centre"), v, v)
			asm.VDIVPD(at("spread"), v, v)
			asm.VMOVUPD(v, at("z"))
		}
	})
}

func fold(set instructionSet) {
	elementwise(set, "fold", "", []string{"into", "shifts", "w", "unit", "centre", "spread"}, func() func(func(string) op.Mem) {
		return func(at func(string) op.Mem) {
			v, product := set.vector(), set.vector()
			asm.VMOVUPD(at("w"), v)
			asm.VDIVPD(at("spread"), v, v)
			asm.VMULPD(at("unit"), v, product)
			asm.VMOVUPD(product, at("into"))
			asm.VMULPD(at("centre"), v, product)
			asm.VMOVUPD(product, at("shifts"))
		}
	})
}

func moments(set instructionSet) {
	asm.TEXT("moments"+set.name, asm.NOSPLIT, "func(sums, squares, unit, centre, x []float64, rows []int32)")
	asm.Pragma("noescape")
	sums, squares, unit, centre := base("sums"), base("squares"), base("unit"), base("centre")
	rows, left, rowBytes, row := base("rows"), length("rows"), length("sums"), asm.GP64()
	asm.SHLQ(op.U8(3), rowBytes)
	asm.Label("row")
	asm.MOVL(op.Mem{Base: rows}, row.As32())
	asm.IMULQ(rowBytes, row)
	asm.ADDQ(address(asm.Param("x").Base()), row)
	sweep("moments", set, rowBytes, load, row, func(k int, at func(reg.Register) op.Mem, gap reg.VecVirtual) {
		if k*set.bytes%cacheLine == 0 {
			asm.PREFETCHT0(at(row).Offset(2048))
		}
		sum := set.vector()
		asm.VMULPD(at(unit), gap, gap)
		asm.VSUBPD(at(centre), gap, gap)
		asm.VADDPD(at(sums), gap, sum)
		asm.VMOVUPD(sum, at(sums))
		addProducts(gap, gap, at(squares))
	})
	asm.ADDQ(op.U8(4), rows)
	asm.DECQ(left)
	asm.JNZ(op.LabelRef("row"))
	asm.VZEROUPPER()
	asm.RET()
}

// gaussian takes the constants in the order of its Go twin.
func gaussian(set instructionSet) {
	const terms = 14
	elementwise(set, "gaussian", "", []string{"d", "constants"}, func() func(func(string) op.Mem) {
		constants, used := base("constants"), 0
		next := func() reg.VecVirtual {
			v := set.vector()
			asm.VBROADCASTSD(op.Mem{Base: constants, Disp: 8 * used}, v)
			used++
			return v
		}
		return func(at func(string) op.Mem) {
			r, rounded, whole := next(), set.vector(), set.vector()
			asm.VMULPD(at("d"), r, r)
			asm.VMAXPD(next(), r, r)
			asm.VMULPD(next(), r, rounded)
			rounder := next()
			asm.VADDPD(rounder, rounded, rounded)
			asm.VSUBPD(rounder, rounded, whole)
			for range 2 {
				part := next()
				asm.VMULPD(whole, part, part)
				asm.VSUBPD(part, r, r)
			}
			series := next()
			for range terms - 1 {
				asm.VMULPD(r, series, series)
				asm.VADDPD(next(), series, series)
			}
			asm.VPSLLQ(op.U8(52), rounded, rounded)
			asm.VPADDQ(rounded, series, series)
			asm.VSUBPD(next(), series, series)
			asm.VMOVUPD(series, at("d"))
		}
	})
}

// distances keeps the sums of a few vectors of points in registers, for a pass over all the features.
func distances(set instructionSet) {
	asm.TEXT("distances"+set.name, asm.NOSPLIT, "func(sums, points, x, factors []float64)")
	asm.Pragma("noescape")
	out, points, x, factors, left, features := base("sums"), base("points"), base("x"), base("factors"), length("sums"), length("x")
	rowBytes, j, row := length("sums"), asm.GP64(), asm.GP64()
	asm.SHLQ(op.U8(3), rowBytes)
	asm.Label("points")
	sums := set.zeros(unroll)
	asm.XORQ(j, j)
	asm.MOVQ(points, row)
	asm.Label("feature")
	value, factor := set.vector(), set.vector()
	asm.VBROADCASTSD(op.Mem{Base: x, Index: j, Scale: 8}, value)
	asm.VBROADCASTSD(op.Mem{Base: factors, Index: j, Scale: 8}, factor)
	for k, sum := range sums {
		gap := set.vector()
		asm.VSUBPD(op.Mem{Base: row, Disp: k * set.bytes}, value, gap)
		asm.VMULPD(factor, gap, gap)
		asm.VMULPD(gap, gap, gap)
		asm.VADDPD(gap, sum, sum)
	}
	asm.ADDQ(rowBytes, row)
	asm.INCQ(j)
	asm.CMPQ(j, features)
	asm.JLT(op.LabelRef("feature"))
	for k, sum := range sums {
		asm.VMOVUPD(sum, op.Mem{Base: out, Disp: k * set.bytes})
	}
	asm.ADDQ(op.U32(unroll*set.bytes), out)
	asm.ADDQ(op.U32(unroll*set.bytes), points)
	asm.SUBQ(op.U8(unroll*set.bytes/8), left)
	asm.JGT(op.LabelRef("points"))
	asm.VZEROUPPER()
	asm.RET()
}
