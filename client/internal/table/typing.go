package table

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
)

// This file reads each feature's column as numbers or as text. What text then becomes is the server's choice.

// maxCellBytes leaves room in a message for the rest of the row.
const maxCellBytes = 1 << 20

// typing is how the features are read. Each list has an entry for each feature.
type typing struct {
	texts []*dictionary // nil for numbers
	kinds []cell.Kind   // that the user or the file has given
	// open is set while all the rows are being gathered, so that a column can still turn out to be text.
	open bool
	// gapsAllowed is false where the model could not take one.
	gapsAllowed bool
	gapped      []bool
	infinities  map[int]record // for some features, the first row that has one, with only that cell
	rows        int            // handed out so far
	textBytes   int64          // of the dictionaries
}

// chooseTypes goes by the model, the flags, the file's own word and the sample, in that order.
func (d *tabular) chooseTypes() {
	n, expect, sample := len(d.features), d.options.Expect, d.presentSample()
	t := typing{texts: make([]*dictionary, n), kinds: make([]cell.Kind, n), gapped: make([]bool, n), infinities: map[int]record{}}
	t.gapsAllowed = expect == nil || expect.Columns != nil
	for k, j := range d.features {
		var isText bool
		switch t.kinds[k] = d.columns[j].kind; {
		case t.kinds[k] != cell.AnyKind:
			isText = true
		case expect != nil:
			isText = expect.Columns != nil && expect.Columns[k].IsText
			t.gapped[k] = expect.Columns != nil && expect.Columns[k].Gaps
		case d.declared != nil && d.declared[j] == cell.Categories:
			isText, t.kinds[k] = true, cell.Categories
		case d.declared == nil || d.declared[j] != cell.Numbers:
			isText = suggestsText(sample, j)
		}
		if isText {
			t.texts[k] = newDictionary(0)
		}
	}
	d.typing = t
}

// suggestsText reports whether column j of some rows has a word, other than one for a gap among numbers.
func suggestsText(rows []record, j int) bool {
	values, gapWords := false, false
	for _, r := range rows {
		switch text := r.cell(j); {
		case isMissing(text):
		case cell.IsGapAmongValues(text):
			gapWords = true
		case isValue(text):
			values = true
		default:
			return true
		}
	}
	return gapWords && !values
}

// fixTypes settles the types of a stream by its first rows: those of ahead, which has read them all, or if that is nil
// those of the sample.
func (d *tabular) fixTypes(ahead *Table) {
	if d.options.Expect != nil {
		return
	}
	known := ahead != nil && slices.Equal(ahead.Layout.Features, namesOf(d.columns, d.features))
	for k, j := range d.features {
		if known {
			if d.gapped[k], d.texts[k] = ahead.Columns[k].Gaps, nil; ahead.Columns[k].IsText {
				d.texts[k] = newDictionary(0)
			}
			continue
		}
		seen := newDictionary(0)
		for _, r := range d.presentSample() {
			if text := r.cell(j); !cell.IsGapAmongValues(text) && d.texts[k] != nil {
				seen.add(text, r.line)
			} else if cell.IsGapAmongValues(text) && !d.options.DropMissing {
				d.gapped[k] = true
			}
		}
		if isText, slip := seen.judge(); !isText && slip >= 0 && d.kinds[k] == cell.AnyKind {
			d.texts[k] = nil // The slip is refused in its turn.
		}
	}
	d.gapsAllowed = d.isTable()
}

// isTable reports whether the rows need the server's encoding.
func (d *tabular) isTable() bool {
	expect := d.options.Expect
	return expect != nil && expect.Columns != nil && expect.Training.Columns == nil ||
		slices.Contains(d.gapped, true) || slices.ContainsFunc(d.texts, func(t *dictionary) bool { return t != nil })
}

// readNumbers reads those of r into d.x. A gap that is not allowed is reported apart, since a later fault comes first.
func (d *tabular) readNumbers(r record) (missing, err error) {
	for k, j := range d.features {
		if d.texts[k] != nil {
			continue
		} else if r.numbers != nil && !math.IsNaN(r.numbers[j]) {
			d.x[k] = r.numbers[j]
			continue
		}
		text := r.cells[j]
		v, ok := d.decimal.parse(text)
		if d.x[k] = v; ok && !math.IsInf(v, 0) {
			continue
		}
		d.x[k] = math.NaN()
		switch v, isNumber := anyValue(text); {
		case isNumber && math.IsInf(v, 0):
			err = d.takeInfinity(k, r)
		case isNumber:
			d.x[k], err = d.parseUnusual(r, j)
		case !cell.IsGapAmongValues(text):
			err = d.takeWord(k, r)
		case d.gapsAllowed && !d.options.DropMissing || d.suspects.forgivesGap(j, r.line):
			d.gapped[k] = true
		case missing == nil:
			missing = &missingError{place: d.columns[j].place(), cell: text, why: d.whyNoGaps()}
		}
		if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (d *tabular) whyNoGaps() string {
	if d.options.Expect != nil {
		return ", and the model has no median for it"
	}
	return ", and the first rows, which settled the features, had no gap"
}

// takeInfinity takes one for a gap, in a column that has others. Both come of ratios such as 0/0 and 1/0.
func (d *tabular) takeInfinity(k int, r record) error {
	j := d.features[k]
	first := record{line: r.line, cells: []string{r.cells[j]}}
	if d.options.DropMissing || !d.gapsAllowed || !d.open && !d.gapped[k] {
		return d.refuseInfinity(k, first)
	}
	if _, met := d.infinities[k]; !met {
		d.infinities[k] = first
		d.notes = append(d.notes, fmt.Sprintf("took the infinities of %s for more gaps; the first is on line %d",
			d.columns[j].place(), r.line))
	}
	return nil
}

func (d *tabular) refuseInfinity(k int, at record) error {
	return d.lines.errorf(at.line, "%s is %s, which is not a finite number", d.columns[d.features[k]].place(), fault.Quote(at.cells[0]))
}

// takeWord meets one among numbers. The column is read as text from here on, if that may yet prove right.
func (d *tabular) takeWord(k int, r record) error {
	j := d.features[k]
	declared := d.declared != nil && d.declared[j] == cell.Numbers
	if !d.open || d.options.Expect != nil || declared || d.columns[j].evidenceIn(d.sample).fractions {
		return d.refuseSlip(j, r.line, r.cells[j])
	}
	d.texts[k], d.plain = newDictionary(d.rows), nil
	return nil
}

func (d *tabular) refuseSlip(j, line int, text string) error {
	c := d.columns[j]
	ways := ", leave the column out with --ignore " + c.spec() + ", or take it for categories with --categorical " + c.spec()
	if d.options.Expect != nil {
		ways = ", or leave the cell empty"
	}
	return d.lines.errorf(line, "%s is %s, which is not a number; mend it%s", c.place(), fault.Quote(text), ways)
}

// readTexts reads those of r into d.x, and counts the row, unless it has a gap that is to be dropped.
func (d *tabular) readTexts(r record) error {
	for k := 0; d.options.DropMissing && k < len(d.texts); k++ {
		if j := d.features[k]; d.texts[k] != nil && isMissing(r.cells[j]) && !d.suspects.forgivesGap(j, r.line) {
			return &missingError{place: d.columns[j].place(), cell: r.cells[j]}
		}
	}
	for k, t := range d.texts {
		if t == nil {
			continue
		}
		text := r.cells[d.features[k]]
		if isMissing(text) {
			d.x[k], d.gapped[k] = math.NaN(), true
			continue
		}
		var known bool
		if d.x[k], known = t.find(text); known {
			continue
		}
		switch c := d.columns[d.features[k]]; {
		case !utf8.ValidString(text):
			return d.lines.errorf(r.line, "%s is %s, which is not UTF-8; save the file as UTF-8", c.place(), fault.Quote(text))
		case len(text) > maxCellBytes:
			return d.lines.errorf(r.line, "%s has a cell past the limit of %d MiB", c.place(), maxCellBytes>>20)
		}
		const entryBytes = 64
		d.x[k], d.textBytes = t.add(text, r.line), d.textBytes+int64(entryBytes+len(text))
	}
	d.rows++
	return nil
}

// emptied returns an absent row, with no number and no text in it.
func (d *tabular) emptied(row Row) Row {
	clear(row.X)
	for k, t := range d.texts {
		if t != nil {
			row.X[k] = math.NaN()
		}
	}
	d.rows++
	return row
}

// settleTypes judges the columns that were read as text by all their cells, and mends those of rows to suit.
func (d *tabular) settleTypes(rows *Rows) error {
	for k, t := range d.texts {
		if first, met := d.infinities[k]; met && !d.gapped[k] {
			return d.refuseInfinity(k, first)
		}
		if t == nil || d.kinds[k] != cell.AnyKind || d.options.Expect != nil {
			continue
		}
		for i, line := range rows.Lines[:t.since] {
			if v := &rows.Values[i*rows.Width+k]; !math.IsNaN(*v) {
				*v = t.add(label.OfNumber(*v), line)
			}
		}
		isText, slip := t.judge()
		if !isText && slip >= 0 {
			return d.refuseSlip(d.features[k], t.lines[slip], t.texts[slip])
		} else if !isText {
			if err := d.respell(k); err != nil {
				return err
			}
		}
	}
	return nil
}

// respell gives a plain spelling, which the server reads, to the numbers of a column that has proved to have no words.
func (d *tabular) respell(k int) error {
	t, j := d.texts[k], d.features[k]
	for i, text := range t.texts {
		r := record{line: t.lines[i], cells: make([]string, len(d.columns))}
		r.cells[j] = text
		v, isNumber := anyValue(text)
		if math.IsInf(v, 0) {
			return d.refuseInfinity(k, record{line: r.line, cells: []string{text}})
		} else if isNumber {
			v, err := d.parseUnusual(r, j)
			if t.texts[i] = label.OfNumber(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeColumns describes the features of the rows that have been read since the last call.
func (d *tabular) takeColumns() []Column {
	columns, expect := make([]Column, len(d.features)), d.options.Expect
	for k, j := range d.features {
		c := &columns[k]
		if *c = (Column{Name: d.columns[j].name, Kind: d.kinds[k], Gaps: d.gapped[k]}); expect != nil {
			c.Name = expect.Features[k]
		}
		if t := d.texts[k]; t != nil {
			c.IsText, c.Text, d.texts[k] = true, t.texts, newDictionary(0)
		}
	}
	d.textBytes = 0
	return columns
}

func (d *tabular) heldBytes() int64 { return d.textBytes }

// dropFeatures forgets the features at some sorted places.
func (t *typing) dropFeatures(places []int) {
	infinities := map[int]record{}
	for k, first := range t.infinities {
		if before, dropped := slices.BinarySearch(places, k); !dropped {
			infinities[k-before] = first
		}
	}
	t.texts, t.kinds, t.gapped, t.infinities = without(t.texts, places), without(t.kinds, places), without(t.gapped, places), infinities
}
