package table

import (
	"bytes"
	"math"
	"strings"
)

// plainRows reads the rows of a delimited file that hold no surprise, in one pass and without a string for each
// feature. It declines any other line, which then goes through encoding/csv and gets the same reading or a refusal.
type plainRows struct {
	separator byte
	header    []string
	columns   []plainColumn
	cells     []string
}

type plainColumn struct {
	feature int  // its place among the features, or noColumn unless it is read as numbers
	text    bool // its cell is wanted as it is spelled
}

func newPlainRows(d *tabular) *plainRows {
	p := &plainRows{
		separator: byte(d.delimited.separator), header: d.header,
		columns: make([]plainColumn, len(d.columns)), cells: make([]string, len(d.columns)),
	}
	for j := range p.columns {
		p.columns[j] = plainColumn{feature: noColumn, text: true}
	}
	for k, j := range d.features {
		if d.texts[k] == nil {
			p.columns[j] = plainColumn{feature: k, text: d.wantsSpelling(j)}
		}
	}
	return p
}

// read puts the numbers of l in x. The record has only the cells of the other columns, and of possible ids.
func (p *plainRows) read(l line, decimal *decimalMark, x []float64) (_ record, ok bool) {
	text, mark, at, filled := l.text, decimal.mark, 0, false
	if l.isComment() || p.separator == ' ' && bytes.IndexByte(text, '\t') >= 0 {
		return record{}, false
	}
	if byte(mark) == p.separator {
		mark = AnyDecimal
	}
	for j, c := range p.columns {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		if !c.text {
			v, end, ok := scanNumber(text, at, mark)
			if ok && (end == len(text) || text[end] == p.separator) {
				x[c.feature], at, filled = v, end+1, true
				continue
			}
		}
		var cell string
		if cell, at, ok = p.cut(text, at); !ok || cell != "" && j < len(p.header) && cell == p.header[j] {
			return record{}, false
		}
		p.cells[j], filled = cell, filled || cell != ""
		if c.feature == noColumn {
			continue
		}
		if x[c.feature], ok = parseTruth(cell); !ok {
			x[c.feature], ok = decimal.parse(cell)
		}
		if !ok || math.IsInf(x[c.feature], 0) {
			return record{}, false
		}
	}
	for ; at < len(text); at++ {
		if text[at] != p.separator && text[at] != ' ' {
			return record{}, false
		}
	}
	return record{line: l.number, lastLine: l.number, cells: p.cells}, filled
}

// cut returns the cell that starts at text[at], and where the next one starts.
func (p *plainRows) cut(text []byte, at int) (cell string, next int, ok bool) {
	if at > len(text) {
		return "", 0, false
	}
	rest := text[at:]
	if quoted, isQuoted := bytes.CutPrefix(rest, []byte(`"`)); isQuoted {
		inside, after, closed := bytes.Cut(quoted, []byte(`"`))
		ok = closed && (len(after) == 0 || after[0] == p.separator)
		return strings.TrimSpace(string(inside)), len(text) - len(after) + 1, ok
	}
	if end := bytes.IndexByte(rest, p.separator); end >= 0 {
		rest = rest[:end]
	}
	cell = strings.TrimSpace(string(rest))
	return cell, at + len(rest) + 1, !strings.Contains(cell, `"`) && (cell != "" || p.separator != ' ')
}
