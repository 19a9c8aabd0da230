package table

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
)

// A LIBSVM line is a label, unless it is to be predicted, and then index:value pairs.
var (
	sparseRow  = pattern(`^\s*([^\s:,;]+(\s+qid:\d+)?\s+-?\d+:[^\s:;]*|\d+:[^\s:,;|]+)(\s+-?\d+:|\s*#|\s*$)`)
	sparseBare = pattern(`^\s*[-+]?[\d.]+\s*(#|$)`)
	// A row of a multi-label file starts with a list, such as 0,3.
	sparseLabels = pattern(`^\s*(\d+(, ?\d+)+|\pL+(,\pL+)+)(\s+\d+:[^\s:,;]+)+\s*(#|$)`)
)

// looksSparse reports whether most lines of sample are in the LIBSVM format.
func looksSparse(sample []line) bool {
	pairs, others := 0, 0
	for _, l := range sample {
		switch {
		case l.isComment():
		case sparseRow().Match(l.text), sparseLabels().Match(l.text):
			pairs++
		case !sparseBare().Match(l.text):
			others++
		}
	}
	return pairs > 0 && pairs >= others
}

// sparse is the LIBSVM format. Its features run from index 1 to the highest, or from 0 if a line uses it.
// They are named by their indices, unless there are too many.
type sparse struct {
	lines   *lines
	options Options
	notes   []string
	absent  absentLabels

	features   spans    // sorted
	recent     span     // the one of them that was last used
	ignored    spans    // the weight's index too
	leftOut    spans    // by the user's choice, now or when the model was trained
	open       bool     // the rows will show which are the features; until then a position is an index
	names      []string // nil if the rows are wide
	width      int      // 0 if it is not known
	firstIndex int      // of wide rows

	modelIndices spans // set if a model chose the features, and not the user, so the file's numbering must be checked
	refusesZero  bool  // the model's file was numbered from 1

	weight      int  // the index of the weights, or noColumn
	weighted    bool // they are used, and not passed over
	weightPlace string

	lowest, highest int
	sawZero         atomic.Bool // lowest is 0; for other goroutines
	row             pairs
	padded          []byte            // the line's pairs, and then padding
	labels          map[string]string // the first few, so that a row takes no memory
}

func newSparse(lines *lines, sample []line, options Options) (*sparse, error) {
	if options.Label != "" || options.Group != "" || options.Header > 0 || options.Decimal == DecimalComma {
		return nil, lines.errorf(0,
			"this is the LIBSVM format, which has no use for --label, --group, --header or --decimal comma")
	}
	if options.Categorical != nil || options.Text != nil || options.Keep != nil || options.Sheet != "" && !options.Borrowed {
		return nil, lines.errorf(0, "this is the LIBSVM format, which has no use for --categorical, --text, --keep or --sheet")
	}
	s := &sparse{lines: lines, options: options, recent: span{last: -1}, weight: noColumn, lowest: 1, labels: map[string]string{}}
	s.absent = newAbsentLabels(options)
	s.skipTitles(sample)
	if err := s.chooseIndices(sample); err != nil {
		return nil, lines.wrap(0, err)
	}
	return s, s.checkSample(sample)
}

func (s *sparse) skipTitles(sample []line) {
	titles := 0
	for _, l := range sample {
		if l.isComment() {
			continue
		}
		first := strings.Fields(string(l.text))[0]
		if sparseRow().Match(l.text) || sparseLabels().Match(l.text) || isValue(first) || isMissing(first) {
			s.lines.skipTo(l.number)
			break
		}
		titles++
	}
	if titles > 0 {
		s.notes = append(s.notes, "skipped "+plural(titles, "line")+" of title")
	}
}

func (s *sparse) next() (Row, error) {
	var l line
	var first, rest []byte
	for len(first) == 0 {
		var err error
		if l, err = s.lines.take(); err != nil {
			return Row{}, err
		}
		if l.pairs == nil {
			l.text, _, _ = bytes.Cut(l.text, []byte("#"))
		}
		first, rest = cutField(l.text)
	}
	s.lines.endRow()
	if bytes.IndexByte(first, ':') >= 0 {
		first, rest = nil, l.text
	}
	row := Row{Line: l.number, Label: s.intern(first)}
	var missing error
	switch lacking := s.options.lacksLabel(row.Label); {
	case s.options.NoLabel, lacking && (s.options.Expect.predicting() || s.options.Unlabelled):
		row.Label = ""
	case lacking:
		missing = &missingError{place: "the label", cell: row.Label, isLabel: true}
	case strings.Contains(row.Label, ","):
		return Row{}, s.lines.errorf(l.number, "the row has multiple labels, %s, but a row has one class; "+
			"make a file for each label, with 1 where a row has it and 0 where not", fault.Quote(row.Label))
	}
	if missing == nil && s.absent.has(row.Label) {
		return row.emptied(), nil
	}
	read, err := s.readPairs(l, rest)
	if err != nil {
		return Row{}, err
	}
	if s.weighted && !read.hasWeight {
		missing = cmp.Or[error](missing, &missingError{place: "the weight, " + s.weightPlace + ","})
	} else if s.weighted && read.weight == 0 {
		return Row{Line: l.number, Absent: true}, nil
	}
	if indices := read.indices; len(indices) > 0 {
		s.lowest, s.highest = min(s.lowest, int(indices[0])), max(s.highest, int(indices[len(indices)-1]))
		if indices[0] == 0 {
			s.sawZero.Store(true)
		}
	}
	row.X, row.Positions, row.Weight = read.values, read.positions, read.weight
	return row, cmp.Or(missing, read.missing)
}

func (s *sparse) intern(text []byte) string {
	label, known := s.labels[string(text)]
	if !known {
		label = string(text)
	}
	if !known && len(s.labels) < data.MaxLabels && len(label) <= data.MaxLabelBytes {
		s.labels[label] = label
	}
	return label
}

func (s *sparse) describe() Layout {
	layout := Layout{
		Features: s.names, Width: s.width, Notes: slices.Clone(s.notes),
		Sparse: true, Wide: s.names == nil, FirstIndex: s.firstIndex, FromZero: s.lowest == 0, LastIndex: s.highest,
	}
	if layout.Wide {
		layout.Ignored = s.leftOut.specs()
	}
	if !s.options.NoLabel {
		layout.Label = "the first value of each line (LIBSVM format)"
	}
	if s.weighted {
		layout.WeightName = strconv.Itoa(s.weight)
	}
	return layout
}

func (*sparse) takeColumns() []Column { return nil }

func (*sparse) heldBytes() int64 { return 0 }
