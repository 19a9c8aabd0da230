package table

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// plainRows reads the rows of a delimited file that hold no surprise, in one pass and without a string for each
// number. It declines any other line, which then goes through encoding/csv and gets the same reading or a refusal.
// It never changes, so any number of goroutines may use it.
type plainRows struct {
	separator   byte
	decimal     decimalMark
	header      []string
	columns     []plainColumn
	features    int
	onlyNumbers bool  // the rows have a label and features that are numbers, and no other cell needs a look
	spelled     []int // the columns whose cells are wanted as they are spelled
}

type plainColumn struct {
	feature int // its place among the features, or noColumn unless it is read as numbers
	spelled int // its place among those that are spelled, or noColumn
	run     int // the columns from it on that are consecutive features, and not spelled
}

// plainRow is what a [plainRows] has made of a line.
type plainRow struct {
	by      *plainRows
	x       []float64 // with only the features that are numbers
	spelled []string
}

func newPlainRows(d *tabular) *plainRows {
	p := &plainRows{separator: byte(d.delimited.separator), decimal: d.decimal, header: d.header, features: len(d.features)}
	p.columns = slices.Repeat([]plainColumn{{noColumn, noColumn, 0}}, len(d.columns))
	for k, j := range d.features {
		if d.texts[k] == nil {
			p.columns[j].feature = k
		}
	}
	for j, c := range p.columns {
		if c.feature == noColumn || d.wantsSpelling(j) {
			p.columns[j].spelled, p.spelled = len(p.spelled), append(p.spelled, j)
		}
	}
	p.onlyNumbers = d.label != noColumn && d.group == noColumn && d.weight == noColumn && d.absent.count == 0 &&
		len(d.kept)+len(d.blanks) == 0 && len(d.numeric()) == len(d.features)
	for j, run := len(p.columns)-1, 0; j >= 0; j-- {
		if c := &p.columns[j]; c.spelled != noColumn {
			run = 0
		} else if run++; run > 1 && p.columns[j+1].feature != c.feature+1 {
			run = 1
		}
		p.columns[j].run = run
	}
	return p
}

// read fills in a row that has room for a line's cells, and reports whether it could.
func (p *plainRows) read(l line, row *plainRow) bool {
	text, mark, at, filled := l.text, p.decimal.mark, 0, 0
	if l.isComment() || p.separator == ' ' && bytes.IndexByte(text, '\t') >= 0 {
		return false
	}
	if byte(mark) == p.separator {
		mark = AnyDecimal
	}
	whole := "" // With several cells to spell, they are cut from one copy of the line.
	if len(p.spelled) > 2 {
		whole = string(text)
	}
	for j, misses := 0, 0; j < len(p.columns); j++ {
		if c := &p.columns[j]; c.run > 0 && misses < 2 {
			n, next := scanShortNumbers(row.x[c.feature:][:c.run], text, at, mark, p.separator)
			if n > 0 {
				j, at, filled, misses = j+n-1, next, filled+n, 0
				continue
			}
			misses++ // The numbers of this line may all be long.
		}
		c := &p.columns[j]
		for at < len(text) && text[at] == ' ' {
			at++
		}
		if c.spelled == noColumn {
			v, end, ok := scanNumber(text, at, mark)
			if ok && (end == len(text) || text[end] == p.separator) {
				row.x[c.feature], at, filled = v, end+1, filled+1
				continue
			}
		}
		start, end, next, ok := p.cut(text, at)
		if !ok {
			return false
		}
		var cell string
		if at = next; whole != "" {
			cell = strings.TrimSpace(whole[start:end])
		} else {
			cell = strings.TrimSpace(string(text[start:end]))
		}
		if cell != "" {
			if j < len(p.header) && cell == p.header[j] || filled == 0 && isTotal(cell) {
				return false
			}
			filled++
		}
		if c.spelled != noColumn {
			row.spelled[c.spelled] = cell
		}
		if c.feature != noColumn && !p.readNumber(cell, &row.x[c.feature]) {
			return false
		}
	}
	for ; at < len(text); at++ {
		if text[at] != p.separator && text[at] != ' ' {
			return false
		}
	}
	return filled >= min(2, len(p.columns)) // A cell on its own may be a note.
}

func (p *plainRows) readNumber(cell string, into *float64) (ok bool) {
	if *into, ok = p.decimal.parse(cell); !ok {
		*into, ok = parseTruth(cell)
	}
	return ok && !math.IsInf(*into, 0)
}

// cut returns the bounds of the cell that starts at text[at], without its quotes, and where the next one starts.
func (p *plainRows) cut(text []byte, at int) (start, end, next int, ok bool) {
	if at < len(text) && text[at] == '"' {
		end = at + 1 + bytes.IndexByte(text[at+1:], '"')
		return at + 1, end, end + 2, end > at && (end+1 == len(text) || text[end+1] == p.separator)
	}
	for end = at; end < len(text) && text[end] != p.separator; end++ {
		if text[end] == '"' {
			return 0, 0, 0, false
		}
	}
	return at, end, end + 1, at <= len(text) && (end > at || p.separator != ' ')
}
