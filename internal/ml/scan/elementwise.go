package scan

import (
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// elementwise is a back end's loops whose lanes do not mix, and so have the defined bits. Those in assembly take only
// a whole number of the widest vectors, and leave the rest to their Go twins.
type elementwise struct {
	addMultiple func(w, x []float64, u float64)
	standardize func(z, x, unit, centre, spread []float64)
	fold        func(into, shifts, w, unit, centre, spread []float64)
	// moments takes padded arrays, and at least one row.
	moments func(sums, squares, unit, centre, x []float64, rows []int32)
	// distances takes a whole number of blocks of points.
	distances func(sums, points, x, factors []float64)
	gaussian  func(d, constants []float64)
}

func inVectors(n int) int { return n &^ (widest - 1) }

// Add is [linear.Hyperplane.AddAt].
func Add(h *linear.Hyperplane, size float64, z linear.Hyperplane, at []int32) {
	n := inVectors(len(z.W))
	if at != nil || n == 0 {
		h.AddAt(size, z, at)
		return
	}
	chosen.addMultiple(h.W[:n], z.W, size)
	addMultipleGo(h.W[n:len(z.W)], z.W[n:], size)
	h.B += float64(size * z.B)
}

func addMultipleGo(w, x []float64, u float64) {
	for j, v := range x[:len(w)] {
		w[j] += float64(u * v)
	}
}

// Standardize sets each z to (x*unit - centre) / spread. The last three are as long as x.
func Standardize(z, x, unit, centre, spread []float64) {
	d, n := len(x), inVectors(len(x))
	if unit, centre, spread = unit[:d], centre[:d], spread[:d]; n > 0 {
		chosen.standardize(z[:n], x, unit, centre, spread)
	}
	standardizeGo(z[n:d], x[n:], unit[n:], centre[n:], spread[n:])
}

func standardizeGo(z, x, unit, centre, spread []float64) {
	for j, v := range x[:len(z)] {
		z[j] = (float64(v*unit[j]) - centre[j]) / spread[j]
	}
}

// Fold sets each of into, which may be w, to w/spread*unit. It returns the sum of w/spread*centre, from left to right.
// scratch is as long as w.
func Fold(into, scratch, w, unit, centre, spread []float64) (shift float64) {
	d, n := len(w), inVectors(len(w))
	if scratch, unit, centre, spread = scratch[:d], unit[:d], centre[:d], spread[:d]; n > 0 {
		chosen.fold(into[:n], scratch, w, unit, centre, spread)
	}
	foldGo(into[n:d], scratch[n:], w[n:], unit[n:], centre[n:], spread[n:])
	for _, v := range scratch {
		shift += v
	}
	return shift
}

func foldGo(into, shifts, w, unit, centre, spread []float64) {
	for j, wj := range w[:len(into)] {
		wj /= spread[j]
		into[j], shifts[j] = wj*unit[j], wj*centre[j]
	}
}

// AddMoments adds each x*unit - centre of some dense rows to sums, and its square to squares. Those four are from
// [PaddedZeros].
func AddMoments(sums, squares, unit, centre []float64, x *linear.Matrix, rows []int32) {
	d := x.Features()
	_, _, _, _, _ = sums[:Padded(d)], squares[:Padded(d)], unit[:Padded(d)], centre[:Padded(d)], x.Row(int(slices.Max(rows)))
	chosen.moments(sums[:d], squares, unit, centre, x.Values(), rows)
}

func momentsGo(sums, squares, unit, centre, x []float64, rows []int32) {
	for _, row := range rows {
		for j, v := range x[int(row)*len(sums):][:len(sums)] {
			gap := float64(v*unit[j]) - centre[j]
			sums[j], squares[j] = sums[j]+gap, squares[j]+float64(gap*gap)
		}
	}
}
