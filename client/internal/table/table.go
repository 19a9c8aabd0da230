// Package table reads labelled rows from files as people save them: delimited
// text in its many dialects, JSON lines, ARFF, Excel, Parquet and the LIBSVM format. Each but the last yields a grid
// of cells, and one path leads from there.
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
	Label             string   // "": the one called label, class or target, or else the last
	Features          []string // nil: every other column, except ids
	Ignore            []string
	Group             string   // the column that says which rows are related
	Weight            string   // the column of the rows' weights
	Categorical, Text []string // the columns to take for categories, and for words
	Keep              []string // the columns whose cells each row carries along
	NoLabel           bool
	DropMissing       bool
	Unlabelled        bool // a row with no label is handed out, and not left out
	// OnBadRow, if set, is told of each row that cannot be read, which is then left out.
	OnBadRow func(error)
	// Expect, if set, is the model that the rows must line up with.
	Expect *Expectation
	// Classes is those of the run, if they are known before the file is read.
	Classes label.Labeling
	// KeepLabels is labels such as NA that are classes, and not gaps.
	KeepLabels []string
	// OnlyKept says that rows with any other label will not be used.
	OnlyKept bool
	// AbsentLabels is those whose class weight is 0.
	AbsentLabels []string

	Sheet     string // of a workbook, by name or by number from 1; "": the first that has cells
	Separator Separator
	Decimal   Decimal
	Header    int // the header's line, NoHeader, or 0 to work it out
	LabelCase label.Case

	// Borrowed says that the options were given for another file too, so this one need not have a use for all.
	Borrowed bool
	// Live is for input that may pause. The reader then never waits for a further
	// line in order to understand the ones that it has.
	Live bool
	// Copy, if set, is the same input again. NewReader may read it first, to judge the columns as Load would, and
	// otherwise has only the first lines to go by. Load takes its memory in one piece, going by the size.
	Copy *io.SectionReader
}

// NoHeader is the Options.Header of a file without one.
const NoHeader = -1

// Row is one line of data.
type Row struct {
	Line      int
	X         []float64 // as in [Rows]; valid until the next call of Next
	Kept      []string  // the cells of Options.Keep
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
	// takeColumns returns the [Rows.Columns] of the rows since its last call, and heldBytes the memory of their text.
	takeColumns() []Column
	heldBytes() int64
}

// Layout says what was taken from a file.
type Layout struct {
	Label      string   // the label column, for a person; "" if there is none
	LabelName  string   // its name alone
	WeightName string   // of the column of weights; "" if the rows have none
	Features   []string // nil if Wide
	Width      int      // the number of features; 0 if the rows may list any
	Columns    []string // all of them, used or not; nil for LIBSVM
	Kept       []string // the names of Options.Keep
	Table      bool     // the rows have text or gaps, or their model may fill gaps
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
	lines      *lines
	format     format
	known      knownClasses
	options    Options
	dropped    int
	unlabelled unlabelled
	finished   bool
}

// NewReader reads enough of input to know its layout. Messages call it name.
func NewReader(name string, input io.Reader, options Options) (*Reader, error) {
	r, err := open(name, input, options, 0)
	if err != nil {
		return nil, err
	}
	if d, ok := r.format.(*tabular); ok {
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
	r := &Reader{lines: lines, options: options, known: knownClasses{Labeling: options.Classes}}
	g, err := openStructured(lines, options)
	if g == nil && err == nil {
		var sample []line
		if sample, err = takeSample(lines, options); err != nil {
			return nil, err
		}
		if options.Separator == AnySeparator && !options.Expect.takesOnlyText() && looksSparse(sample) {
			r.format, err = newSparse(lines, sample, options)
			return r, err
		}
		g, err = delimitedGrid(lines, sample, options)
	}
	if options.Expect != nil && options.Expect.Wide {
		return nil, lines.errorf(0, "the model's features have indices and no names, so the rows must be in the LIBSVM format")
	} else if err != nil {
		return nil, err
	}
	r.format, err = newTabular(lines, g, options)
	return r, err
}

// openStructured reads a format that says what it is in its first bytes. For any other it returns nil.
func openStructured(lines *lines, options Options) (*grid, error) {
	switch {
	case lines.startsWith("PK\x03\x04"):
		return excelGrid(lines, options)
	case lines.startsWith("PAR1\x15"):
		return parquetGrid(lines, options)
	case lines.startsWith("\xd0\xcf\x11\xe0"):
		return nil, lines.errorf(0, "this is an .xls workbook, or one with a password; save it as .xlsx without one, or as CSV")
	case looksLikeJSON(lines):
		return jsonGrid(lines, options)
	case looksLikeARFF(lines):
		return arffGrid(lines, options)
	}
	return nil, nil
}

// readAhead starts that, if the input is text in a file that is long enough to gain. The caller must call stop.
func (r *Reader) readAhead() (stop func()) {
	d, isTabular := r.format.(*tabular)
	s, isSparse := r.format.(*sparse)
	isText := isSparse || isTabular && d.delimited != nil
	if r.options.Live || r.options.Copy == nil || r.options.Copy.Size() < blockBytes || !isText {
		return func() {}
	}
	return r.lines.readAhead(s)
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
		switch {
		case missing.isLabel:
			r.unlabelled.add(missing.cell, row.Line)
		case r.options.DropMissing:
			r.dropped++
		default:
			return Row{}, r.lines.errorf(row.Line, "%v; fill it in or pass --drop-missing", missing)
		}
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
		layout.Notes = append(layout.Notes, "dropped "+plural(r.dropped, "row")+" with a missing cell")
	}
	if u := r.unlabelled; u.rows > 0 {
		layout.Notes = append(layout.Notes, "left out "+plural(u.rows, "row")+" with no label"+u.keepHint())
	}
	return layout
}
