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

// sameLabel follows a guessed label, to see whether it ever varies.
type sameLabel struct {
	first  string
	rows   int
	varies bool
}

func (s *sameLabel) add(cell string) {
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
	if d.labelGuessed {
		d.sameLabel.add(r.cell(d.label))
	}
	if d.suspects == nil {
		return nil
	}
	d.suspects.add(r, d.decimal.mark)
	if d.provisional && d.suspects.rows == sampleLines {
		return d.lines.wrap(r.line, d.suspects.checkKept())
	}
	return nil
}

// checkLabelVaries refuses a guessed label that is the same in every row so far.
func (d *delimited) checkLabelVaries(classes label.Labeling) error {
	s := d.sameLabel
	// A word that the user gave as a class bears the guess out. A 0 does not: any column may be full of them.
	if s.varies || s.rows < 2 || len(classes.Classes) > 0 && !isValue(s.first) {
		return nil
	}
	return &Error{File: d.lines.name, Kind: ErrMisread, Cause: fmt.Sprintf(
		"every row has the label %s, going by %s, which is the last; name the column of classes with --label",
		fault.Quote(s.first), d.columns[d.label].place(d.label))}
}

// leaveOutIDs judges the suspects by the rows so far. It returns the places, among the features, of those that go.
func (d *delimited) leaveOutIDs(s *suspects) (places []int, err error) {
	ids, notes, err := s.judge()
	if err != nil {
		return nil, d.lines.wrap(0, err)
	}
	for _, j := range ids {
		place, _ := slices.BinarySearch(d.features, j)
		places = append(places, place)
	}
	d.features, d.names = without(d.features, places), without(d.names, places)
	d.x, d.notes = d.x[:len(d.features)], append(d.notes, notes...)
	s.restart(ids)
	return places, nil
}

// without removes the values at these places, which are sorted, and reuses the memory.
func without[T any](values []T, places []int) []T {
	for _, place := range slices.Backward(places) {
		values = slices.Delete(values, place, place+1)
	}
	return values
}

// settleBeforeRows fixes the features of a file that is read a row at a time.
func (d *delimited) settleBeforeRows(options Options) error {
	var inSample sameLabel
	for _, r := range d.sample {
		if d.labelGuessed {
			inSample.add(r.cell(d.label))
		}
	}
	labelInDoubt := d.labelGuessed && !inSample.varies
	if options.Copy != nil && (d.suspects != nil || labelInDoubt) {
		return d.settleByCopy(options)
	}
	if d.suspects == nil {
		return nil
	}
	d.suspects.addSample(d.sample, d.decimal.mark)
	d.provisional = true
	_, err := d.leaveOutIDs(d.suspects)
	return err
}

// settleByCopy reads a copy of the input as far as it can. A bad row is left for the reading proper to report.
func (d *delimited) settleByCopy(options Options) error {
	reader, err := open(d.lines.name, options.Copy, options, 0)
	if err != nil {
		return err
	}
	ahead, ok := reader.format.(*delimited)
	if !ok || (ahead.suspects == nil) != (d.suspects == nil) {
		return d.lines.errorf(0, "the file changed while it was being read")
	}
	for err == nil && (ahead.suspects != nil || !ahead.sameLabel.varies) {
		var r record
		if r, err = ahead.nextRow(); err == nil {
			err = ahead.observe(r)
		}
	}
	if errors.Is(err, io.EOF) {
		if err := ahead.checkLabelVaries(options.Classes); err != nil {
			return err
		}
	}
	if d.suspects == nil {
		return nil
	}
	d.suspects = nil
	_, err = d.leaveOutIDs(ahead.suspects)
	return err
}

// finish makes the checks that need every row.
func (d *delimited) finish(classes label.Labeling) error {
	if err := d.checkLabelVaries(classes); err != nil || !d.provisional {
		return err
	}
	if d.suspects.rows < sampleLines {
		if err := d.suspects.checkKept(); err != nil {
			return d.lines.wrap(0, err)
		}
	}
	d.notes = append(d.notes, d.suspects.regrets()...)
	return nil
}
