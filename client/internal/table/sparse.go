package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
)

// A LIBSVM line is a label, unless it is to be predicted, and then index:value pairs.
var (
	sparseRow  = regexp.MustCompile(`^\s*([^\s:,;]+(\s+qid:\d+)?\s+-?\d+:[^\s:;]*|\d+:[^\s:,;|]+)(\s+-?\d+:|\s*#|\s*$)`)
	sparseBare = regexp.MustCompile(`^\s*[-+]?[\d.]+\s*(#|$)`)
	// A row of a multi-label file starts with a list, such as 0,3.
	sparseLabels = regexp.MustCompile(`^\s*(\d+(, ?\d+)+|\pL+(,\pL+)+)(\s+\d+:[^\s:,;]+)+\s*(#|$)`)
)

// looksSparse reports whether most lines of sample are in the LIBSVM format.
func looksSparse(sample []line) bool {
	pairs, others := 0, 0
	for _, l := range sample {
		switch {
		case l.isComment():
		case sparseRow.Match(l.text), sparseLabels.Match(l.text):
			pairs++
		case !sparseBare.Match(l.text):
			others++
		}
	}
	return pairs > 0 && pairs >= others
}

// sparse is the LIBSVM format. Features are named by their indices, and run from
// 1 to the highest, or from 0 if a line uses it.
type sparse struct {
	lines   *lines
	chosen  []int // the indices that --features names, or nil
	ignored []bool
	options Options
	notes   []string
	// numbering is set if the model, and not the user, chose the indices.
	numbering *numbering

	lowest, highest int
	// values and seenOn are indexed by feature. A value counts only if it was
	// seen on the current line, so nothing need be cleared between rows.
	values []float64
	seenOn []int
	pairs  []int // the indices on the current line
	x      []float64
}

func newSparse(lines *lines, sample []line, options Options) (*sparse, error) {
	if options.Label != "" || options.Group != "" || options.Header > 0 || options.Decimal == DecimalComma {
		return nil, lines.errorf(0, "this is the LIBSVM format, which has no use for --label, --group, --header or --decimal comma")
	}
	s := &sparse{
		lines: lines, lowest: 1, options: options,
		ignored: make([]bool, maxFeatures+1), values: make([]float64, maxFeatures+1), seenOn: make([]int, maxFeatures+1),
	}
	s.skipTitles(sample)
	ignored, ignoreErr := findIndices("--ignore", options.Ignore)
	chosen, featuresErr := findIndices("--features", options.Features)
	if err := errors.Join(featuresErr, ignoreErr); err != nil {
		return nil, lines.errorf(0, "%v", err)
	}
	for _, index := range ignored {
		s.ignored[index] = true
	}
	s.chosen = slices.DeleteFunc(chosen, func(index int) bool { return s.ignored[index] })
	if options.Expect == nil {
		return s, nil
	}
	indices, notes, err := options.Expect.indices(s.chosen)
	if err != nil {
		return nil, lines.wrap(0, err)
	}
	s.chosen, s.notes = indices, append(s.notes, notes...)
	if options.Features != nil || len(indices) == 0 {
		return s, nil
	}
	s.numbering = newNumbering(indices, options.Expect, s.ignored[0])
	return s, s.numbering.checkSample(lines, sample)
}

func (s *sparse) skipTitles(sample []line) {
	titles := 0
	for _, l := range sample {
		if l.isComment() {
			continue
		}
		first := strings.Fields(string(l.text))[0]
		if sparseRow.Match(l.text) || sparseLabels.Match(l.text) || isValue(first) || isMissing(first) {
			s.lines.skipTo(l.number)
			break
		}
		titles++
	}
	if titles > 0 {
		s.notes = append(s.notes, "skipped "+plural(titles, "line")+" of title")
	}
}

// next returns the chosen features. Without a choice the width of a row is not
// known before the last, so x is nil, and Load builds the rows from the pairs.
func (s *sparse) next() (Row, error) {
	var l line
	var fields []string
	for len(fields) == 0 {
		var err error
		if l, err = s.lines.take(); err != nil {
			return Row{}, err
		}
		text, _, _ := bytes.Cut(l.text, []byte("#"))
		fields = strings.Fields(string(text))
	}
	s.lines.endRow()
	label := fields[0]
	if strings.Contains(label, ":") {
		label = ""
	} else {
		fields = fields[1:]
	}
	var missing error
	switch e, lacking := s.options.Expect, s.options.lacksLabel(label); {
	case s.options.NoLabel, lacking && e != nil && e.LabelOptional:
		label = ""
	case lacking:
		missing = &missingError{place: "the label", cell: label, isLabel: true}
	case strings.Contains(label, ","):
		return Row{}, s.lines.errorf(l.number, "the row has multiple labels, %s, but a row has one class; "+
			"make a file for each label, with 1 where a row has it and 0 where not", fault.Quote(label))
	}
	s.pairs = s.pairs[:0]
	for _, field := range fields {
		err := s.readPair(l.number, field)
		if errors.Is(err, ErrMisread) {
			return Row{}, err
		} else if _, isMissing := errors.AsType[*missingError](err); err != nil && !isMissing {
			return Row{}, s.lines.errorf(l.number, "%v", err)
		} else if missing == nil {
			missing = err
		}
	}
	s.x = s.x[:0]
	for _, index := range s.chosen {
		v := 0.0
		if s.seenOn[index] == l.number {
			v = s.values[index]
		}
		s.x = append(s.x, v)
	}
	return Row{Line: l.number, X: s.x, Label: label}, missing
}

func (s *sparse) readPair(line int, field string) error {
	name, cell, isPair := strings.Cut(field, ":")
	if name == "qid" {
		return nil // It groups rows for ranking, and is no feature.
	}
	number, err := strconv.ParseUint(name, 10, 64)
	if !isPair || errors.Is(err, strconv.ErrSyntax) {
		return fmt.Errorf("%s is not an index:value pair", fault.Quote(field))
	}
	if number > maxFeatures {
		if s.chosen != nil {
			return nil
		}
		return fmt.Errorf("index %.30s is past the limit of %d features", name, maxFeatures)
	}
	index := int(number)
	if s.seenOn[index] == line {
		return fmt.Errorf("index %d is repeated", index)
	}
	s.seenOn[index] = line
	s.lowest, s.highest = min(s.lowest, index), max(s.highest, index)
	if s.ignored[index] {
		return nil
	}
	if index == 0 && s.numbering != nil && s.numbering.refusesZero {
		return s.misread(line, s.numbering.unexpectedZero())
	}
	v, ok := parsePlain(cell, DecimalPoint)
	if !ok || math.IsInf(v, 0) {
		if s.chosen != nil && !slices.Contains(s.chosen, index) {
			return nil
		}
		if isMissing(cell) {
			return &missingError{place: "index " + name, cell: cell}
		}
		return fmt.Errorf("index %d is %s, which is not a finite number", index, fault.Quote(cell))
	}
	s.values[index], s.pairs = v, append(s.pairs, index)
	return nil
}

// indices returns the features of the rows so far.
func (s *sparse) indices() []int {
	if s.chosen != nil {
		return s.chosen
	}
	var indices []int
	for index := s.lowest; index <= s.highest; index++ {
		if !s.ignored[index] {
			indices = append(indices, index)
		}
	}
	return indices
}

func (s *sparse) finish(label.Labeling) error {
	if s.numbering == nil {
		return nil
	}
	highest := s.highest
	for highest > 0 && s.ignored[highest] {
		highest--
	}
	notes, err := s.numbering.checkRange(s.lowest, highest, s.options.Expect)
	s.notes = append(s.notes, notes...)
	if err != nil {
		return s.misread(0, err)
	}
	return nil
}

func (s *sparse) misread(line int, cause error) error {
	return &Error{File: s.lines.name, Line: line, Cause: cause.Error(), Kind: ErrMisread}
}

func (s *sparse) describe() Layout {
	layout := Layout{Notes: slices.Clone(s.notes), FromZero: s.lowest == 0, LastIndex: s.highest}
	if !s.options.NoLabel {
		layout.Label = "the first value of each line (LIBSVM format)"
	}
	for _, index := range s.indices() {
		layout.Features = append(layout.Features, strconv.Itoa(index))
	}
	if e := s.options.Expect; e != nil {
		layout.Features = e.Features
	}
	return layout
}
