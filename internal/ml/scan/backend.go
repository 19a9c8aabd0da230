package scan

import (
	"math"
	"slices"
)

// A backend is the inner loops for one kind of CPU.
type backend struct {
	name string
	// scan passes over up to count rows of order while y*s > limit, with s summed
	// in any order. It returns how many it passed, and y*s of the row that it
	// stopped at. It may prefetch the row that is ahead visits further on.
	scan func(x []float64, y []int8, order []int32, w []float64, b, limit float64, count, ahead int) (passed int, ys float64)
	// fuseColumns is nil where there are no vectors for it.
	fuseTwo, fuseColumns, fuseMany func(*fusion) (passed, made int)
	// add does w[j] += u*x[j], with the product rounded, and returns the sum of
	// |w[j]| * maxAbs[j] in any order. w and maxAbs are padded.
	add func(w, x, maxAbs []float64, u float64) float64
	// below scores whole tiles of rows, of which there is at least one, with each of
	// a panel's hyperplanes. It counts for each the scores that are below limit: each
	// once, or as often as its row's worth if that is not nil.
	below func(tiles, panel []float32, worth []int32, limit float32, counts *[lanes]int32)
	// sumRows adds to sums each times[i] * the row at indices[i], in order and with each product rounded. A row
	// is as long as sums, which is padded. A vector may be read past the last row.
	sumRows func(sums, rows []float64, indices []int32, times []float64)
	sparseLoops
	elementwise
	sheetLoops
	boxLoops
	simplexLoops
}

// sparseLoops is the loops over sparse rows. Those on rough copies are nil where there are no vectors for them.
type sparseLoops struct {
	// scanSparse is like scan, for rows in compressed form.
	scanSparse func(indices []int32, starts []int, x []float64, y []int8, order []int32, w []float64, b, limit float64,
		count, ahead int) (passed int, ys float64)
	// lookUp writes places[j] - 1 for each of up to 64 indices j, and sets a bit for each where that is negative. With no branch
	// on them, its cache misses overlap.
	lookUp func(into, indices, places []int32) (lacking uint64)
	// packRow completes a row's entries in [packedRows], which have just their low bits. Each is then off by at most half. It
	// returns their unit, in which the largest magnitude of the values, or else least, is largestEntry.
	packRow func(entries []int32, values []float64, least, largestEntry float64, half int32) (unit float64)
	// scanPacked is like scanSparse for [packedRows], and passes a row only if y*s - within > limit. within is doubt * the
	// row's unit * the sum of |w| at its indices.
	scanPacked func(entries []int32, starts []int, units []float64, y []int8, order []int32, w []float32, b, limit, doubt float64,
		valueBits int32, count, ahead int) (passed int, ys, within float64)
	// sumRoughRows is like sumRows in float32, with each product rounded or not.
	sumRoughRows func(sums, rows []float32, indices []int32, times []float64)
}

// backends lists what this CPU can run, fastest first.
var backends = append(vectorBackends(), &backend{
	"go", scanGo, fuseTwoGo, nil, fuseManyGo, addGo, belowGo, sumRowsGo, sparseLoops{scanSparse: scanSparseGo},
	elementwise{addMultipleGo, standardizeGo, foldGo, momentsGo, distancesGo, gaussianGo},
	sheetLoops{scoreSheetsGo, markSheetsGo, behindGo},
	boxLoops{narrowGo, keepGo, totalsGo, quantizeGo, conflictsGo}, simplexLoops{cheapestGo, addOuterGo},
})

var chosen = backends[0]

// Backend names the instructions that this process trains with.
func Backend() string { return chosen.name }

func scanGo(x []float64, y []int8, order []int32, w []float64, b, limit float64, count, _ int) (int, float64) {
	for visit, row := range order[:count] {
		ys := float64(y[row]) * (dot(w, x[int(row)*len(w):][:len(w)]) + b)
		if !(ys > limit) {
			return visit, ys
		}
	}
	return count, 0
}

// scanSparseGo may race with a change of the weights; see [sharing.share].
//
//go:norace
func scanSparseGo(indices []int32, starts []int, x []float64, y []int8, order []int32, w []float64, b, limit float64,
	count, _ int) (int, float64) {
	for visit, row := range order[:count] {
		at, values := indices[starts[row]:starts[row+1]], x[starts[row]:starts[row+1]]
		var s0, s1, s2 float64
		for ; len(at) >= 3 && len(values) >= 3; at, values = at[3:], values[3:] {
			s0, s1, s2 = s0+w[at[0]]*values[0], s1+w[at[1]]*values[1], s2+w[at[2]]*values[2]
		}
		for i, j := range at {
			s0 += w[j] * values[i]
		}
		if ys := float64(y[row]) * (s0 + s1 + s2 + b); !(ys > limit) {
			return visit, ys
		}
	}
	return count, 0
}

func sumRowsGo(sums, rows []float64, indices []int32, times []float64) {
	for i, j := range indices {
		for k, v := range rows[int(j)*len(sums):][:len(sums)] {
			sums[k] += float64(times[i] * v)
		}
	}
}

// dot keeps four sums, so that each addition need not wait for the last.
func dot(w, x []float64) float64 {
	var s0, s1, s2, s3 float64
	for len(w) >= 4 && len(x) >= 4 {
		s0 += w[0] * x[0]
		s1 += w[1] * x[1]
		s2 += w[2] * x[2]
		s3 += w[3] * x[3]
		w, x = w[4:], x[4:]
	}
	for j, wj := range w {
		s0 += wj * x[j]
	}
	return (s0 + s1) + (s2 + s3)
}

func addGo(w, x, maxAbs []float64, u float64) float64 {
	w, maxAbs = w[:len(x)], maxAbs[:len(x)]
	sum := 0.0
	for j, xj := range x {
		w[j] += float64(u * xj)
		sum += math.Abs(w[j]) * maxAbs[j]
	}
	return sum
}

func belowGo(tiles, panel []float32, worth []int32, limit float32, counts *[lanes]int32) {
	clear(counts[:])
	times := []int32{1, 1, 1, 1, 1, 1, 1, 1}
	for tile := range slices.Chunk(tiles, len(panel)/lanes*tileRows) {
		if worth != nil {
			times, worth = worth[:tileRows], worth[tileRows:]
		}
		for lane := range counts {
			var s0, s1, s2, s3, s4, s5, s6, s7 float32
			for cells, j := tile, lane; len(cells) >= tileRows; cells, j = cells[tileRows:], j+lanes {
				w := panel[j]
				s0, s1, s2, s3 = s0+w*cells[0], s1+w*cells[1], s2+w*cells[2], s3+w*cells[3]
				s4, s5, s6, s7 = s4+w*cells[4], s5+w*cells[5], s6+w*cells[6], s7+w*cells[7]
			}
			for row, s := range [tileRows]float32{s0, s1, s2, s3, s4, s5, s6, s7} {
				counts[lane] += int32(math.Float32bits(s-limit)) >> 31 & times[row]
			}
		}
	}
}
