package table

import (
	"math"
	"strings"

	"github.com/perceptron/perceptron/internal/cell"
)

// dictionary numbers the different texts of a column.
type dictionary struct {
	index map[string]int32
	texts []string
	cells []int // that have each text
	lines []int // where each was first met
	// since is the first row that has indices into texts. The rows before it were read as numbers.
	since int
}

func newDictionary(since int) *dictionary {
	return &dictionary{index: map[string]int32{}, since: since}
}

// find counts a cell, and returns what stands for it, if its text is known.
func (d *dictionary) find(text string) (_ float64, known bool) {
	i, known := d.index[text]
	if known {
		d.cells[i]++
	}
	return float64(i), known
}

// add is like find for any text that is no gap.
func (d *dictionary) add(text string, line int) float64 {
	if i, known := d.find(text); known {
		return i
	}
	text, i := strings.Clone(text), len(d.texts) // It may be part of a whole line's text.
	d.index[text], d.texts, d.cells, d.lines = int32(i), append(d.texts, text), append(d.cells, 1), append(d.lines, line)
	return float64(i)
}

// judge reports whether the column is text. If it is numbers, slip is the index of its first text that is none, or -1.
func (d *dictionary) judge() (isText bool, slip int) {
	var mix cell.Mix
	slip = -1
	for i, text := range d.texts {
		v, isNumber := anyValue(text)
		switch {
		case cell.IsGapAmongValues(text):
		case isNumber:
			mix.AddNumber(v, d.cells[i])
		default:
			mix.AddText(text, d.cells[i])
			if slip < 0 {
				slip = i
			}
		}
	}
	return mix.IsText(), slip
}

// anyValue reads a cell that belongs in a column of numbers.
func anyValue(text string) (float64, bool) {
	if v, ok := parseTruth(text); ok {
		return v, true
	} else if isInfinity(text) {
		return math.Inf(1), true
	}
	return anyNumber(text)
}
