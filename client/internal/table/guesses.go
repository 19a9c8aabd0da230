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
func (d *delimited) observe(r record) error {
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
func (d *delimited) checkLabelVaries() error {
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
func (d *delimited) leaveOutIDs(s *suspects) (places []int, err error) {
	if s == nil {
		return nil, nil
	}
	places, notes, err := s.judge()
	d.features, d.notes = without(d.features, places), append(d.notes, notes...)
	d.x = d.x[:len(d.features)]
	s.forgetRows()
	return places, d.lines.wrap(0, err)
}

// settle leaves out of rows the columns that have proved to hold ids.
func (d *delimited) settle(rows *Rows) error {
	ids, err := d.leaveOutIDs(d.suspects)
	if len(ids) == 0 {
		return err
	}
	kept := rows.Values[:0]
	for row := range slices.Chunk(rows.Values, rows.Width) {
		kept = append(kept, without(row, ids)...)
	}
	rows.Values = kept
	return err
}

// without removes the values at these places, which are sorted, and reuses the memory.
func without[T any](values []T, places []int) []T {
	for _, place := range slices.Backward(places) {
		values = slices.Delete(values, place, place+1)
	}
	return values
}

// chooseStreamFeatures fixes the features of a file that is read a row at a time.
func (d *delimited) chooseStreamFeatures() error {
	if d.options.Copy != nil && (d.suspects != nil || d.labelGuessed) {
		return d.chooseByCopy()
	}
	if d.provisional = d.suspects != nil; d.provisional {
		d.suspects.add(d.decimal.mark, d.sample...)
	}
	_, err := d.leaveOutIDs(d.suspects)
	return err
}

// chooseByCopy reads a copy of the input as far as it can. A bad row is left for the reading proper to report.
func (d *delimited) chooseByCopy() error {
	reader, err := open(d.lines.name, d.options.Copy, d.options, 0)
	if err != nil {
		return err
	}
	ahead, ok := reader.format.(*delimited)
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
func (d *delimited) finish() error {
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
