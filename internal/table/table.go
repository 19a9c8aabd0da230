// Package table reads labelled rows from files as people save them: delimited
// text in its many dialects, and the LIBSVM format.
//
// The layout is worked out from the first lines. Where they can be read in two
// ways, the reader stops with an [Error] that names the flag that settles it; it
// never guesses.
package table

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/unicode/norm"
)

// Options says what to take from a file, and settles what a file leaves open.
// Columns are given by name, by number from 1, or as a range such as 3-6.
type Options struct {
	Label       string   // "": the last column
	Features    []string // nil: every other column, except ids
	Ignore      []string
	Group       string // the column that says which rows are related
	NoLabel     bool
	DropMissing bool
	// Expect, if set, is the model that the rows must line up with.
	Expect *Expectation

	Separator Separator
	Decimal   Decimal
	Header    int       // the header's line, NoHeader, or 0 to work it out
	LabelCase LabelCase // for Load

	// Live is for input that may pause. The reader then never waits for a further
	// line in order to understand the ones that it has.
	Live bool
}

// NoHeader is the Options.Header of a file without one.
const NoHeader = -1

// Row is one line of data.
type Row struct {
	Line  int
	X     []float64 // valid until the next call of Next
	Label string    // as it is spelled, or ""
	Group string
}

// A format turns lines into rows.
type format interface {
	// next gives a *missingError for a row with a missing cell.
	next() (Row, error)
	describe() Layout
}

// Layout says what was taken from a file.
type Layout struct {
	Label     string // the label column, for a person; "" if there is none
	LabelName string // its name alone
	Features  []string
	Columns   []string // all of them, used or not; nil for LIBSVM
	Notes     []string // what was left out
}

// Reader hands out the rows of a file one at a time, in bounded memory.
type Reader struct {
	lines       *lines
	format      format
	dropMissing bool
	dropped     int
}

// NewReader reads enough of input to know its layout. Messages call it name.
func NewReader(name string, input io.Reader, options Options) (*Reader, error) {
	lines, err := newLines(name, input, options.Live)
	if err != nil {
		return nil, err
	}
	sample, err := takeSample(lines, options.Header)
	if err != nil {
		return nil, err
	}
	r := &Reader{lines: lines, dropMissing: options.DropMissing}
	if options.Separator == AnySeparator && looksSparse(sample) {
		r.format, err = newSparse(lines, sample, options)
	} else {
		r.format, err = newDelimited(lines, sample, options)
	}
	return r, err
}

// Next returns the next row, or io.EOF after the last.
func (r *Reader) Next() (Row, error) {
	for {
		row, err := r.format.next()
		if missing, ok := errors.AsType[*missingError](err); ok {
			if r.dropMissing {
				r.dropped++
				continue
			}
			err = r.lines.errorf(row.Line, "%v; fill it in or pass --drop-missing", missing)
		}
		if err != nil {
			return Row{}, err
		}
		if err := checkLabel(row.Label); err != nil {
			return Row{}, r.lines.errorf(row.Line, "%v", err)
		}
		row.Label = norm.NFC.String(row.Label) // An accent may be saved with its letter or after it.
		return row, nil
	}
}

// Layout describes the rows read so far.
func (r *Reader) Layout() Layout {
	layout := r.format.describe()
	if r.dropped > 0 {
		layout.Notes = append(layout.Notes, fmt.Sprintf("dropped %s with a missing cell", plural(r.dropped, "row")))
	}
	return layout
}

// FixedWidth reports whether Next gives the features. It does not for the LIBSVM format, whose last
// index is known only at the end, unless the options choose the features.
func (r *Reader) FixedWidth() bool {
	s, isSparse := r.format.(*sparse)
	return !isSparse || s.chosen != nil
}
