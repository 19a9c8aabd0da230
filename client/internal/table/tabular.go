package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// tabular is the one path from a grid to rows.
type tabular struct {
	selection
	*grid
	lines   *lines
	blanks  []int
	decimal decimalMark
	// presumedRow is the line that the reader, not the user, took for the first
	// row of a file without a header; or 0.
	presumedRow  int
	x            []float64
	header       []string // its cells, if a line that repeats them cannot be a row
	repeats      int      // of the header, among the rows
	footer       *footer  // nil for a format that holds nothing but rows
	guessedLabel constancy
	suspects     *suspects  // nil if no feature may hold ids
	provisional  bool       // the suspects were judged by the sample alone
	plain        *plainRows // made once the features are chosen
	row          plainRow   // the memory that it reads into
	cells        []string   // and that of its records
	typing
}

func newTabular(lines *lines, g *grid, options Options) (*tabular, error) {
	d := &tabular{grid: g, lines: lines}
	d.selection = selection{options: options, weight: noColumn, absent: newAbsentLabels(options), notes: g.remarks}
	if slices.ContainsFunc(g.names, isWord) && g.bodyLine > 0 {
		d.header = g.names
	}
	rows := slices.DeleteFunc(g.first, d.repeatsHeader)
	if g.bodyLine > 0 {
		d.footer = &footer{source: g.next, width: g.width, predicting: options.Expect.predicting()}
		g.next, rows = d.footer.next, d.footer.trim(rows)
	}
	d.sample = rows
	if g.names == nil && options.Header == 0 {
		d.presumedRow = g.bodyLine
		if len(rows) > 0 && options.Expect.namesFeatures(rows[0]) {
			return nil, lines.ambiguousHeader(g.bodyLine, "has the names of the model's features")
		}
	}
	d.columns = newColumns(g.names, rows, g.width)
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
	if g.titles > 0 {
		d.notes = slices.Insert(d.notes, 0, "skipped "+plural(g.titles, "line")+" of title")
	}
	if options.Features == nil && options.Expect == nil {
		d.suspects = newSuspects(d.selection)
	}
	d.x = make([]float64, len(d.features))
	d.chooseTypes()
	if d.decimal.mark = DecimalPoint; g.delimited != nil {
		g.delimited.skip, d.decimal.mark = d.isComment, options.Decimal
		d.decimal.learn(rows, d.numeric())
	}
	return d, nil
}

// numeric returns the columns that are read as numbers.
func (d *tabular) numeric() (columns []int) {
	for k, j := range d.features {
		if d.texts[k] == nil {
			columns = append(columns, j)
		}
	}
	if d.weight != noColumn {
		columns = append(columns, d.weight)
	}
	return columns
}

// repeatsHeader reports whether r is the header again, as it is where files were joined.
func (d *tabular) repeatsHeader(r record) bool { return slices.Equal(r.cells, d.header) }

// nextRow returns the next record that is a row, with a cell for every column.
func (d *tabular) nextRow() (record, error) {
	r, err := d.grid.next()
	for err == nil && d.repeatsHeader(r) {
		d.repeats++
		r, err = d.grid.next()
	}
	if err != nil {
		return r, err
	}
	return r, d.checkWidth(r)
}

// nextRecord returns the next row. If it is plain, its numbers are in d.x already.
func (d *tabular) nextRecord() (r record, plain bool, err error) {
	if d.wantNumbers != nil {
		d.wantNumbers(slices.DeleteFunc(d.numeric(), d.wantsSpelling))
		d.wantNumbers = nil
	}
	if d.delimited != nil && !d.footer.isHolding() {
		r, plain, err = d.nextPlainRow()
	}
	if err == nil && !plain {
		r, err = d.nextRow()
	}
	if err == nil {
		err = d.observe(r)
	}
	return r, plain, err
}

// wantsSpelling reports whether the cells of column j have a use beside being numbers for a feature.
func (d *tabular) wantsSpelling(j int) bool {
	isSuspect := func(s *suspect) bool { return s.column.index == j }
	return j == d.group || j == d.weight || slices.Contains(d.kept, j) ||
		d.suspects != nil && slices.ContainsFunc(d.suspects.list, isSuspect)
}

func (d *tabular) next() (Row, error) {
	r, plain, err := d.nextRecord()
	if err != nil {
		return Row{}, err
	}
	row := Row{Line: r.line, X: d.x}
	for _, j := range d.kept {
		row.Kept = append(row.Kept, strings.Clone(r.cells[j]))
	}
	if d.absent.count > 0 && d.label != noColumn && d.isAbsentLabel(d.labelOf(r)) {
		row.Label = d.labelOf(r)
		return d.emptied(row.emptied()), nil
	}
	if d.weight != noColumn {
		if row.Weight, err = d.readWeight(r); err != nil {
			return row, err
		}
		if row.Absent = row.Weight == 0; row.Absent {
			return d.emptied(row), nil
		}
	}
	if d.label != noColumn {
		if label := r.cells[d.label]; !d.options.lacksLabel(label) {
			row.Label = d.labelOf(r)
		} else if !d.options.Expect.predicting() && !d.options.Unlabelled {
			return row, &missingError{place: "the label, " + d.columns[d.label].place() + ",", cell: label, isLabel: true}
		}
	}
	var missing error
	if !plain {
		if missing, err = d.readNumbers(r); err != nil {
			return Row{}, err
		}
	}
	if d.group != noColumn {
		if row.Group = r.cells[d.group]; missing == nil && isMissing(row.Group) {
			missing = &missingError{place: "the group, " + d.columns[d.group].place() + ",", cell: row.Group}
		}
	}
	if missing != nil {
		return row, missing
	}
	return row, d.readTexts(r)
}

// labelOf returns the label of r, with a point for any decimal comma.
func (d *tabular) labelOf(r record) string {
	label := r.cells[d.label]
	if d.decimal.mark != DecimalPoint && strings.Count(label, ",") == 1 && impliedMark(label) == DecimalComma {
		return commaToPoint.Replace(label)
	}
	return label
}

func (d *tabular) checkWidth(r record) error {
	if width := len(d.columns); len(r.cells) < width || r.width() > width {
		return d.lines.errorf(r.line, "the row has %s, but the table has %s",
			plural(r.width(), "cell"), plural(width, "column"))
	}
	return d.checkBlanks(r)
}

func (d *tabular) checkBlanks(r record) error {
	for _, j := range d.blanks {
		if r.cells[j] != "" {
			return d.lines.errorf(r.line, "column %d is %s, but it has no name and is empty above",
				j+1, fault.Quote(r.cells[j]))
		}
	}
	return nil
}

// parseUnusual reads a value that the usual path could not, or says why not.
func (d *tabular) parseUnusual(r record, j int) (float64, error) {
	cell := r.cells[j]
	if v, ok := parseTruth(cell); ok {
		return v, nil
	}
	refuse := func(why string) (float64, error) {
		return 0, d.lines.errorf(r.line, "%s is %s, %s", d.columns[j].place(), fault.Quote(cell), why)
	}
	if d.decimal.mark == AnyDecimal {
		if err := d.decimal.settle(r, cell, d.numeric(), d.lines, d.delimited.separator); err != nil {
			return 0, err
		}
	}
	if d.decimal.mark == AnyDecimal {
		return refuse("which may be a fraction or thousands, and no other cell tells; " +
			"pass --decimal point or --decimal comma")
	}
	if v, ok := d.decimal.parse(cell); ok {
		return v, nil
	} else if d.delimited == nil {
		return refuse("which is text with a decimal comma; save it as a number")
	}
	return refuse("but " + d.decimal.evidence())
}

func (d *tabular) describe() Layout {
	layout := Layout{
		Features: namesOf(d.columns, d.features), Width: len(d.features),
		Columns: allNames(d.columns), Notes: slices.Clone(d.notes),
		Kept: namesOf(d.columns, d.kept), Table: d.isTable(),
	}
	if d.repeats > 0 {
		layout.Notes = append(layout.Notes, "skipped "+plural(d.repeats, "repeat")+" of the header")
	}
	layout.Notes = append(layout.Notes, d.footer.notes()...)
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
