package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// delimited is the format with a cell for every column on every line.
type delimited struct {
	selection
	lines   *lines
	records *recordReader
	blanks  []int
	decimal decimalMark
	// presumedRow is the line that the reader, not the user, took for the first
	// row of a file without a header; or 0.
	presumedRow  int
	x            []float64
	header       []string // its cells, if a line that repeats them cannot be a row
	repeats      int      // of the header, among the rows
	guessedLabel constancy
	suspects     *suspects  // nil if no feature may hold ids
	provisional  bool       // the suspects were judged by the sample alone
	plain        *plainRows // made once the features are chosen
}

func newDelimited(lines *lines, sample []line, options Options) (*delimited, error) {
	separator := options.Separator
	if separator == AnySeparator {
		separator = chooseSeparator(sample)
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
	finder := headingFinder{newSurvey(records), lines, sample, separator}
	head, err := finder.find(options.Header)
	if err != nil {
		return nil, err
	}
	if head.bodyLine > records[0].line {
		lines.skipTo(head.bodyLine)
	}
	d := &delimited{lines: lines, selection: selection{options: options, weight: noColumn, absent: newAbsentLabels(options)}}
	if slices.ContainsFunc(head.names, isWord) {
		d.header = head.names
	}
	rows := slices.DeleteFunc(records, func(r record) bool { return r.line < head.bodyLine || d.repeatsHeader(r) })
	d.sample = rows
	if head.names == nil && options.Header == 0 {
		d.presumedRow = head.bodyLine
		if len(rows) > 0 && options.Expect.namesFeatures(rows[0]) {
			return nil, lines.ambiguousHeader(head.bodyLine, "has the names of the model's features")
		}
	}
	width := finder.width
	if head.names != nil {
		width = min(width, len(head.names))
	}
	d.columns = newColumns(head.names, rows, width)
	for j := 0; options.Live && len(rows) == 1 && j < len(d.columns); j++ {
		d.columns[j].blank = false // In a single row, a gap is likelier a missing cell.
	}
	if err := d.assignRoles(); err != nil {
		return nil, lines.wrap(0, err)
	}
	for j, c := range d.columns {
		if c.blank {
			d.blanks = append(d.blanks, j)
		}
	}
	if head.titles > 0 {
		d.notes = slices.Insert(d.notes, 0, "skipped "+plural(head.titles, "line")+" of title")
	}
	if options.Features == nil && options.Expect == nil {
		d.suspects = newSuspects(d.selection)
	}
	d.x = make([]float64, len(d.features))
	d.records = newRecordReader(separator, lines.take, d.isComment)
	d.decimal = decimalMark{mark: options.Decimal}
	d.decimal.learn(rows, d.numeric())
	return d, nil
}

// numeric returns the columns that are read as numbers.
func (d *delimited) numeric() []int {
	if d.weight == noColumn {
		return d.features
	}
	return append(slices.Clip(d.features), d.weight)
}

// isComment judges a line among the rows. One that starts with # is a row if it
// could be, as when the first cell is an id such as #17.
func (d *delimited) isComment(l line) bool {
	if !l.isComment() {
		return false
	}
	r := split(l, d.records.separator)
	return len(r.cells) < len(d.columns) || r.width() > len(d.columns) || !r.hasValue() || slices.Contains(d.features, 0)
}

func (d *delimited) nextRecord() (record, error) {
	r, err := d.records.next()
	d.lines.endRow()
	return r, err
}

// repeatsHeader reports whether r is the header again, as it is where files were joined.
func (d *delimited) repeatsHeader(r record) bool { return slices.Equal(r.cells, d.header) }

// nextRow returns the next record that is a row, with a cell for every column.
func (d *delimited) nextRow() (record, error) {
	r, err := d.nextRecord()
	for err == nil && d.repeatsHeader(r) {
		d.repeats++
		r, err = d.nextRecord()
	}
	if _, quotes := errors.AsType[*csv.ParseError](err); quotes {
		err = d.lines.errorf(r.line, `a quote is left open or stands inside a cell; `+
			`put the whole cell in quotes, and write "" for a quote in it`)
	}
	if err != nil {
		return r, err
	}
	return r, d.checkWidth(r)
}

// nextPlainRow reads the next line into d.x if it is a plain row, and otherwise leaves it for nextRow.
func (d *delimited) nextPlainRow() (r record, ok bool, err error) {
	if d.plain == nil {
		d.plain = newPlainRows(d)
	}
	l, err := d.lines.take()
	if err != nil {
		return record{}, false, err
	}
	if r, ok = d.plain.read(l, &d.decimal, d.x); !ok {
		d.lines.putBack(l)
		return record{}, false, nil
	}
	d.lines.endRow()
	return r, true, d.checkBlanks(r)
}

// readFeatures reads the features of r into d.x. A missing one is reported apart, since a later fault comes first.
func (d *delimited) readFeatures(r record) (missing, err error) {
	for k, j := range d.features {
		v, ok := d.decimal.parse(r.cells[j])
		if !ok || math.IsInf(v, 0) {
			switch {
			case d.suspects.toleratesNonNumber(r, j):
			case !isMissing(r.cells[j]):
				if v, err = d.parseUnusual(r, j); err != nil {
					return nil, err
				}
			case missing == nil:
				missing = &missingError{place: d.columns[j].place(), cell: r.cells[j]}
			}
		}
		d.x[k] = v
	}
	return missing, nil
}

func (d *delimited) next() (Row, error) {
	r, plain, err := d.nextPlainRow()
	if err == nil && !plain {
		r, err = d.nextRow()
	}
	if err == nil {
		err = d.observe(r)
	}
	if err != nil {
		return Row{}, err
	}
	row := Row{Line: r.line, X: d.x}
	if d.absent.count > 0 && d.label != noColumn && d.isAbsentLabel(d.labelOf(r)) {
		row.Label = d.labelOf(r)
		return row.emptied(), nil
	}
	if d.weight != noColumn {
		if row.Weight, err = d.readWeight(r); err != nil {
			return row, err
		}
		if row.Absent = row.Weight == 0; row.Absent {
			clear(d.x)
			return row, nil
		}
	}
	var missing error
	if !plain {
		if missing, err = d.readFeatures(r); err != nil {
			return Row{}, err
		}
	}
	if d.group != noColumn {
		if row.Group = r.cells[d.group]; missing == nil && isMissing(row.Group) {
			missing = &missingError{place: "the group, " + d.columns[d.group].place() + ",", cell: row.Group}
		}
	}
	if d.label == noColumn {
		return row, missing
	}
	label := r.cells[d.label]
	if d.options.lacksLabel(label) {
		if missing == nil && !d.options.Expect.predicting() {
			missing = &missingError{place: "the label, " + d.columns[d.label].place() + ",", cell: label, isLabel: true}
		}
		return row, missing
	}
	row.Label = d.labelOf(r)
	return row, missing
}

// labelOf returns the label of r, with a point for any decimal comma.
func (d *delimited) labelOf(r record) string {
	label := r.cells[d.label]
	if d.decimal.mark != DecimalPoint && strings.Count(label, ",") == 1 && impliedMark(label) == DecimalComma {
		return commaToPoint.Replace(label)
	}
	return label
}

func (d *delimited) checkWidth(r record) error {
	if width := len(d.columns); len(r.cells) < width || r.width() > width {
		return d.lines.errorf(r.line, "the row has %s, but the table has %s",
			plural(r.width(), "cell"), plural(width, "column"))
	}
	return d.checkBlanks(r)
}

func (d *delimited) checkBlanks(r record) error {
	for _, j := range d.blanks {
		if r.cells[j] != "" {
			return d.lines.errorf(r.line, "column %d is %s, but it has no name and is empty above",
				j+1, fault.Quote(r.cells[j]))
		}
	}
	return nil
}

// parseUnusual reads a cell that the usual path could not, or says why not.
func (d *delimited) parseUnusual(r record, j int) (float64, error) {
	cell := r.cells[j]
	if v, ok := parseTruth(cell); ok {
		return v, nil
	}
	refuse := func(why string) (float64, error) {
		return 0, d.lines.errorf(r.line, "%s is %s, %s", d.columns[j].place(), fault.Quote(cell), why)
	}
	switch v, ok := anyNumber(cell); {
	case isInfinity(cell) || math.IsInf(v, 0):
		return refuse("which is not a finite number")
	case !ok:
		return refuse("which is not a number; mend it, or leave the column out with --ignore " + d.columns[j].spec())
	}
	if d.decimal.mark == AnyDecimal {
		if err := d.decimal.settle(r, cell, d.numeric(), d.lines, d.records.separator); err != nil {
			return 0, err
		}
	}
	if d.decimal.mark == AnyDecimal {
		return refuse("which may be a fraction or thousands, and no other cell tells; " +
			"pass --decimal point or --decimal comma")
	}
	if v, ok := d.decimal.parse(cell); ok {
		return v, nil
	}
	return refuse("but " + d.decimal.evidence())
}

func (d *delimited) describe() Layout {
	layout := Layout{
		Features: namesOf(d.columns, d.features), Width: len(d.features),
		Columns: allNames(d.columns), Notes: slices.Clone(d.notes),
	}
	if d.repeats > 0 {
		layout.Notes = append(layout.Notes, "skipped "+plural(d.repeats, "repeat")+" of the header")
	}
	if d.weight != noColumn {
		layout.WeightName = cmp.Or(d.weightName, d.columns[d.weight].name)
	}
	if d.label != noColumn {
		c := d.columns[d.label]
		layout.Label, layout.LabelName = fmt.Sprintf("column %d", d.label+1), cmp.Or(d.labelName, c.name)
		if c.named {
			layout.Label = fmt.Sprintf("%s (%s)", c.name, layout.Label)
		}
	}
	return layout
}
