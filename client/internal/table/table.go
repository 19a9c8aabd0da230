// Package table reads labelled rows from files as people save them: delimited
// text in its many dialects, and the LIBSVM format.
//
// The layout is worked out from the first lines. Where they can be read in two
// ways, the reader stops with an [Error] that names the flag that settles it; it
// never guesses.
package table

import (
	"cmp"
	"errors"
	"io"

	"github.com/perceptron/perceptron/internal/label"
)

// Options says what to take from a file, and settles what a file leaves open.
// Columns are given by name, by number from 1, or as a range such as 3-6.
type Options struct {
	Label       string   // "": the one called label, class or target, or else the last
	Features    []string // nil: every other column, except ids
	Ignore      []string
	Group       string // the column that says which rows are related
	Weight      string // the column of the rows' weights
	NoLabel     bool
	DropMissing bool
	// Expect, if set, is the model that the rows must line up with.
	Expect *Expectation
	// Classes is those of the run, if they are known before the file is read.
	Classes label.Labeling
	// KeepLabels is labels such as NA that are classes, and not gaps.
	KeepLabels []string
	// AbsentLabels is those whose class weight is 0.
	AbsentLabels []string

	Separator Separator
	Decimal   Decimal
	Header    int // the header's line, NoHeader, or 0 to work it out
	LabelCase label.Case

	// Live is for input that may pause. The reader then never waits for a further
	// line in order to understand the ones that it has.
	Live bool
	// Size is the bytes of the input, if they are known. Load then takes its memory in one piece.
	Size int64
	// Copy, if set, is the same input again. NewReader may read all of it first, to
	// judge the columns as Load would. Otherwise it has only the first lines to go by.
	Copy io.Reader
}

// NoHeader is the Options.Header of a file without one.
const NoHeader = -1

// Row is one line of data.
type Row struct {
	Line      int
	X         []float64 // valid until the next call of Next
	Positions []int32   // of the features in X, if the layout is Sparse; valid as long as X
	Label     string    // as it is spelled, or ""
	Group     string
	// Weight is set only if the layout has a WeightName.
	Weight float64
	// Absent is set for a weight of 0. Such a row only keeps its place, and its features are 0.
	// It has a label only if that is one of Options.AbsentLabels.
	Absent bool
}

// A format turns lines into rows.
type format interface {
	// next gives a *missingError for a row with a missing cell.
	next() (Row, error)
	// finish is called after the last row.
	finish() error
	// settle makes the choices of features that need every row, and applies them to rows.
	settle(rows *Rows) error
	describe() Layout
}

// Layout says what was taken from a file.
type Layout struct {
	Label      string   // the label column, for a person; "" if there is none
	LabelName  string   // its name alone
	WeightName string   // of the column of weights; "" if the rows have none
	Features   []string // nil if Wide
	Width      int      // the number of features; 0 if the rows may list any
	Columns    []string // all of them, used or not; nil for LIBSVM
	Notes      []string // what was left out, or guessed
	Sparse     bool     // the format is LIBSVM
	// Wide is set if the features have no names. That of a position then has the index position + FirstIndex.
	Wide       bool
	FirstIndex int
	Ignored    []string // the indices and ranges that were left out of Wide rows
	// For LIBSVM, whether there is an index 0, and the highest.
	FromZero  bool
	LastIndex int
}

// Reader hands out the rows of a file one at a time, in bounded memory.
type Reader struct {
	lines    *lines
	format   format
	known    knownClasses
	options  Options
	dropped  int
	keepHint string // for the first row that was dropped for a label such as NA
	finished bool
}

// NewReader reads enough of input to know its layout. Messages call it name.
func NewReader(name string, input io.Reader, options Options) (*Reader, error) {
	r, err := open(name, input, options, 0)
	if err != nil {
		return nil, err
	}
	if d, ok := r.format.(*delimited); ok {
		err = d.chooseStreamFeatures()
	}
	return r, err
}

// open is like NewReader, but leaves among the features those that may hold ids.
func open(name string, input io.Reader, options Options, gzipLimit int64) (*Reader, error) {
	lines, err := newLines(name, input, options.Live, gzipLimit)
	if err != nil {
		return nil, err
	}
	sample, err := takeSample(lines, options.Header)
	if err != nil {
		return nil, err
	}
	r := &Reader{lines: lines, options: options, known: knownClasses{Labeling: options.Classes}}
	switch {
	case options.Separator == AnySeparator && looksSparse(sample):
		r.format, err = newSparse(lines, sample, options)
	case options.Expect != nil && options.Expect.Wide:
		err = lines.errorf(0, "the model's features have indices and no names, so the rows must be in the LIBSVM format")
	default:
		r.format, err = newDelimited(lines, sample, options)
	}
	return r, err
}

// Next returns the next row, or io.EOF after the last.
func (r *Reader) Next() (Row, error) {
	for !r.finished {
		row, err := r.format.next()
		if err == nil {
			return r.checked(row)
		}
		if errors.Is(err, io.EOF) {
			r.finished = true
			return Row{}, cmp.Or(r.format.finish(), err)
		}
		missing, ok := errors.AsType[*missingError](err)
		if !ok {
			return Row{}, err
		}
		if !r.options.DropMissing {
			return Row{}, r.lines.errorf(row.Line, "%v; fill it in or pass --drop-missing%s", missing, missing.keepHint())
		}
		r.dropped++
		r.keepHint = cmp.Or(r.keepHint, missing.keepHint())
	}
	return Row{}, io.EOF
}

func (r *Reader) checked(row Row) (Row, error) {
	if row.Absent && row.Label == "" {
		return row, nil
	}
	if err := checkLabel(row.Label); err != nil {
		return Row{}, r.lines.wrap(row.Line, err)
	}
	return row, r.lines.wrap(row.Line, r.known.add(row.Label, row.Line))
}

// SkipsZero reports whether each position is a LIBSVM index, for want of a known numbering, and no row so far has had
// the index 0. It may be called while another goroutine reads.
func (r *Reader) SkipsZero() bool {
	s, ok := r.format.(*sparse)
	return ok && s.open && !s.sawZero.Load()
}

// Layout describes the rows read so far.
func (r *Reader) Layout() Layout {
	layout := r.format.describe()
	if e := r.options.Expect; e != nil {
		layout.Features = e.Features
	}
	layout.Notes = append(layout.Notes, r.known.notes()...)
	if r.dropped > 0 {
		layout.Notes = append(layout.Notes, "dropped "+plural(r.dropped, "row")+" with a missing cell"+r.keepHint)
	}
	return layout
}
