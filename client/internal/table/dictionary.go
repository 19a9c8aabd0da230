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

// add returns the cell that stands for text, which is no gap, and whether it is new.
func (d *dictionary) add(text string, line int) (_ float64, isNew bool) {
	i, known := d.index[text]
	if !known {
		text, i = strings.Clone(text), int32(len(d.texts)) // It may be part of a whole line's text.
		d.index[text], d.texts, d.cells, d.lines = i, append(d.texts, text), append(d.cells, 0), append(d.lines, line)
	}
	d.cells[i]++
	return float64(i), !known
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
