package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
)

// delimitedGrid reads the format with a cell for every column on every line.
func delimitedGrid(lines *lines, sample []line, options Options) (*grid, error) {
	if err := options.refuseUnused("delimited text", "--separator", "--decimal comma", "--header", "--no-header"); err != nil {
		return nil, lines.wrap(0, err)
	}
	separator := options.Separator
	if separator == AnySeparator {
		separator = chooseSeparator(sample, options.Expect)
		// A lone column of numbers such as 1,5 has no separator at all.
		oneCell := func(l line) bool {
			return bytes.Count(l.text, []byte(",")) <= 1 && !bytes.Contains(l.text, []byte(`"`))
		}
		if separator == Comma && options.Decimal == DecimalComma && all(sample, oneCell) {
			separator = Semicolon
		}
	}
	records := splitAll(sample, separator, line.isComment)
	if len(records) == 0 {
		return nil, lines.errorf(0, "there are no rows, or a quote is left open")
	}
	// Under a header, where the first column is not numbers, a row may start with #, as a tag or a colour does.
	if top := records[0]; !slices.ContainsFunc(records, func(r record) bool { return isValue(r.cells[0]) }) {
		records = splitAll(sample, separator, func(l line) bool {
			return l.isComment() && (l.number < top.line || l.isRemark() || len(split(l, separator).cells) != len(top.cells))
		})
	}
	g, err := headingFinder{newSurvey(records), lines, sample, separator, &options}.grid()
	if err != nil {
		return nil, err
	}
	if g.bodyLine > records[0].line {
		lines.skipTo(g.bodyLine)
	}
	g.delimited = newRecordReader(separator, lines.take, func() (line, error) { return lines.peek(0, false) })
	g.delimited.width = g.width
	g.next = func() (record, error) {
		r, err := g.delimited.next()
		lines.endRow()
		if _, quotes := errors.AsType[*csv.ParseError](err); quotes {
			err = lines.errorf(r.line, `a quote is left open or stands inside a cell; `+
				`put the whole cell in quotes, and write "" for a quote in it`)
			if r.lastLine > r.line { // The lines that it has taken may be good rows.
				err = lostPlace(err)
			}
		}
		return r, err
	}
	return g, nil
}

// isComment judges a line among the rows. One that starts with # is a row if it
// could be, as when the first cell is an id such as #17, or text.
func (d *tabular) isComment(l line) bool {
	if !l.isComment() {
		return false
	}
	r := split(l, d.delimited.separator)
	if len(r.cells) < len(d.columns) || r.width() > len(d.columns) {
		return true
	}
	k := slices.Index(d.features, 0)
	switch numbersDue := slices.Contains(d.texts, nil); {
	case k >= 0 && d.texts[k] == nil:
		return true
	case numbersDue:
		return !r.hasValue()
	}
	return l.isRemark()
}

// nextPlainRow reads the next line into d.x if it is a plain row, and otherwise leaves it for nextRow.
func (d *tabular) nextPlainRow() (r record, ok bool, err error) {
	if d.plain == nil || d.plain.decimal.mark != d.decimal.mark {
		d.plain, d.cells = newPlainRows(d), make([]string, len(d.columns))
		d.row = plainRow{x: d.x, spelled: make([]string, len(d.plain.spelled))}
		if d.lines.reading != nil {
			d.lines.reading.plain.Store(d.plain)
		}
	}
	l, err := d.lines.take()
	if err != nil {
		return record{}, false, err
	}
	row := l.plain
	if row != nil && row.by == d.plain {
		copy(d.x, row.x)
	} else if row = &d.row; !d.plain.read(l, row) {
		d.lines.putBack(l)
		return record{}, false, nil
	}
	for i, j := range d.plain.spelled {
		d.cells[j] = row.spelled[i]
	}
	d.lines.endRow()
	r = record{line: l.number, lastLine: l.number, cells: d.cells}
	return r, true, d.checkBlanks(r)
}
