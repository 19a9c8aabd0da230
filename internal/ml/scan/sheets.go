package scan

import (
	"math"
	"slices"
)

// A sheet is so many rows in float32, column by column.
const sheetRows = 32

// sheetLoops is a back end's loops over sheets. Each takes at least one.
type sheetLoops struct {
	// scoreSheets writes the scores of the rows under two hyperplanes.
	scoreSheets func(sheets, a, b, intoA, intoB []float32)
	// markSheets gives each sheet a bit for each score that is below low, and one for each that is below high.
	markSheets func(sheets, w []float32, low, high float32, marks [][2]uint32)
	// behind takes the scores of class after class, stride apart, and the one class of each sheet's rows. It counts those
	// whose own score is more than limit below another: each once, or as often as its worth if that is not nil. The count
	// is the sum of counts, which must be zeros to begin with.
	behind func(scores []float32, stride int, own, worth []int32, limit float32, counts *[lanes]int32)
}

func scoreSheet(sheet, w []float32) (scores [sheetRows]float32) {
	for row := 0; row < sheetRows; row += 8 {
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		for j, wj := range w {
			cells := sheet[j*sheetRows+row:][:8]
			s0, s1, s2, s3 = s0+wj*cells[0], s1+wj*cells[1], s2+wj*cells[2], s3+wj*cells[3]
			s4, s5, s6, s7 = s4+wj*cells[4], s5+wj*cells[5], s6+wj*cells[6], s7+wj*cells[7]
		}
		copy(scores[row:], []float32{s0, s1, s2, s3, s4, s5, s6, s7})
	}
	return scores
}

func scoreSheetsGo(sheets, a, b, intoA, intoB []float32) {
	for sheet := range slices.Chunk(sheets, len(a)*sheetRows) {
		*(*[sheetRows]float32)(intoA), *(*[sheetRows]float32)(intoB) = scoreSheet(sheet, a), scoreSheet(sheet, b)
		intoA, intoB = intoA[sheetRows:], intoB[sheetRows:]
	}
}

func markSheetsGo(sheets, w []float32, low, high float32, marks [][2]uint32) {
	for sheet := range slices.Chunk(sheets, len(w)*sheetRows) {
		var belowLow, belowHigh uint32
		for row, s := range scoreSheet(sheet, w) {
			belowLow, belowHigh = belowLow|math.Float32bits(s-low)>>31<<row, belowHigh|math.Float32bits(s-high)>>31<<row
		}
		marks[0], marks = [2]uint32{belowLow, belowHigh}, marks[1:]
	}
}

func behindGo(scores []float32, stride int, own, worth []int32, limit float32, counts *[lanes]int32) {
	for row := range len(own) * sheetRows {
		score, signs := scores[int(own[row/sheetRows])*stride+row], uint32(0)
		for at := row; at < len(scores); at += stride {
			signs |= math.Float32bits(limit - (scores[at] - score))
		}
		if worth == nil {
			counts[0] += int32(signs >> 31)
		} else {
			counts[0] += int32(signs>>31) * worth[row]
		}
	}
}
