package cell

import (
	"math"
	"unicode"
	"unicode/utf8"
)

// Mix tells a column of text that has some numbers in it from a column of numbers that has a slip. It is given each
// different value once, with the number of its cells, and no gaps.
type Mix struct {
	numbers, words                   int // cells
	differentNumbers, differentWords int
	loneWords, letteredWords         int // of those: in one cell only, and starting with a letter
	fractions                        int // the different numbers that are not whole
}

// AddNumber takes a number.
func (m *Mix) AddNumber(v float64, cells int) {
	m.numbers, m.differentNumbers = m.numbers+cells, m.differentNumbers+1
	if v != math.Trunc(v) {
		m.fractions++
	}
}

// AddText takes a value that is no number.
func (m *Mix) AddText(text string, cells int) {
	m.words, m.differentWords = m.words+cells, m.differentWords+1
	if cells == 1 {
		m.loneWords++
	}
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsLetter(first) {
		m.letteredWords++
	}
}

// IsText reports whether the column is text. It is if most cells are, unless the others are measurements; or if it has
// a few codes, as in 2, 4 and "more"; or if it has many serial numbers of which a good share start with letters.
func (m *Mix) IsText() bool {
	const mostCodes, leastSerials, leastMeasurements = 12, 10, 10
	cells := m.numbers + m.words
	codes := m.differentNumbers <= mostCodes && m.loneWords == 0 && 20*m.words >= cells
	serials := m.letteredWords >= leastSerials && 10*m.words >= cells
	measurements := m.fractions >= leastMeasurements && 4*m.fractions >= m.differentWords
	return m.words > m.numbers && !measurements || m.words > 0 && m.fractions == 0 && (codes || serials)
}
