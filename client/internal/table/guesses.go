package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
)

// Where the user names no columns, the reader guesses which is the label and which hold ids.
// This file tests those guesses against the rows: all of them if they are at hand, and
// otherwise the first, with a second look later.

// constancy follows a column of labels, to see whether it ever varies.
type constancy struct {
	first  string
	rows   int
	varies bool
}

func (s *constancy) add(cell string) {
	if s.varies || isMissing(cell) {
		return
	}
	if s.rows == 0 {
		s.first = strings.Clone(cell)
	}
	s.rows++
	s.varies = cell != s.first && label.Key(cell) != label.Key(s.first)
}

// observe takes each row, whether or not it is then dropped.
func (d *tabular) observe(r record) error {
	if d.labelGuessed && !d.guessedLabel.varies && !d.isAbsent(r) {
		d.guessedLabel.add(r.cell(d.label))
	}
	if d.suspects == nil {
		return nil
	}
	d.suspects.add(d.decimal.mark, r)
	if d.provisional && d.suspects.rows == sampleLines {
		return d.lines.wrap(r.line, d.suspects.checkKept())
	}
	return nil
}

// checkLabelVaries refuses a guessed label that is the same in every row so far.
func (d *tabular) checkLabelVaries() error {
	s := d.guessedLabel
	// A word that the user gave as a class bears the guess out. A 0 does not: any column may be full of them.
	if s.varies || s.rows < 2 || len(d.options.Classes.Classes) > 0 && !isValue(s.first) {
		return nil
	}
	return d.lines.misread(0, fmt.Errorf(
		"every row has the label %s, going by %s, which is the last; name the column of classes with --label",
		fault.Quote(s.first), d.columns[d.label].place()))
}

// leaveOutIDs judges s, which may be nil, by the rows so far. It returns the places of the ids among the features.
func (d *tabular) leaveOutIDs(s *suspects) (places []int, err error) {
	if s == nil {
		return nil, nil
	}
	places, notes, err := s.judge()
	d.features, d.notes = without(d.features, places), append(d.notes, notes...)
	d.x = d.x[:len(d.features)]
	d.dropFeatures(places)
	s.forgetRows()
	return places, d.lines.wrap(0, err)
}

// settle leaves out of rows the columns that have proved to hold ids, and judges the types of the others.
func (d *tabular) settle(rows *Rows) error {
	ids, err := d.leaveOutIDs(d.suspects)
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		kept := rows.Values[:0]
		for row := range slices.Chunk(rows.Values, rows.Width) {
			kept = append(kept, without(row, ids)...)
		}
		rows.Values, rows.Width = kept, len(d.features)
	}
	return d.settleTypes(rows)
}

// without removes the values at these places, which are sorted, and reuses the memory.
func without[T any](values []T, places []int) []T {
	for _, place := range slices.Backward(places) {
		values = slices.Delete(values, place, place+1)
	}
	return values
}

// chooseStreamFeatures fixes the features of a file that is read a row at a time.
func (d *tabular) chooseStreamFeatures() (err error) {
	if d.options.Copy != nil && (d.suspects != nil || d.labelGuessed) {
		err = d.chooseByCopy()
	} else {
		if d.provisional = d.suspects != nil; d.provisional {
			d.suspects.add(d.decimal.mark, d.sample...)
		}
		_, err = d.leaveOutIDs(d.suspects)
	}
	if err == nil {
		d.fixTypes(d.loadStart())
	}
	return err
}

// loadStart returns the first rows of the copy, with the features that have been chosen, or nil. A bad row is left for
// the reading proper to report.
func (d *tabular) loadStart() *Table {
	const mostBytes = 4 << 20
	options := d.options
	if options.Copy == nil || options.Expect != nil {
		return nil
	}
	options.Features = mapped(d.features, func(j int) string { return d.columns[j].name })
	reader, err := open(d.lines.name, options.again(), options, 0)
	if err != nil {
		return nil
	}
	start, _ := reader.load(mostBytes)
	return start
}

// again returns a new reader of the copy.
func (o *Options) again() io.Reader { return io.NewSectionReader(o.Copy, 0, o.Copy.Size()) }

// chooseByCopy reads a copy of the input as far as it can. A bad row is left for the reading proper to report.
func (d *tabular) chooseByCopy() error {
	reader, err := open(d.lines.name, d.options.again(), d.options, 0)
	if err != nil {
		return err
	}
	ahead, ok := reader.format.(*tabular)
	if !ok || (ahead.suspects == nil) != (d.suspects == nil) {
		return d.lines.errorf(0, "the file changed while it was being read")
	}
	for err == nil && (ahead.suspects != nil || !ahead.guessedLabel.varies) {
		var r record
		if r, err = ahead.nextRow(); err == nil {
			err = ahead.observe(r)
		}
	}
	if errors.Is(err, io.EOF) {
		if err := ahead.checkLabelVaries(); err != nil {
			return err
		}
	}
	d.suspects = nil
	_, err = d.leaveOutIDs(ahead.suspects)
	return err
}

// finish makes the checks that need every row.
func (d *tabular) finish() error {
	if err := d.checkLabelVaries(); err != nil || !d.provisional {
		return err
	}
	if d.suspects.rows < sampleLines {
		if err := d.suspects.checkKept(); err != nil {
			return d.lines.wrap(0, err)
		}
	}
	d.notes = append(d.notes, d.suspects.wronglyLeftOut()...)
	return nil
}
