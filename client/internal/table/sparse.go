package table

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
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
	lines         *lines
	chosen        []int // the indices that --features names, or nil
	ignored       []bool
	options       Options
	notes         []string
	chosenByModel bool // and not by the user, so the file's numbering must be checked
	refusesZero   bool // the model's file was numbered from 1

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
		return nil, lines.errorf(0,
			"this is the LIBSVM format, which has no use for --label, --group, --header or --decimal comma")
	}
	s := &sparse{
		lines: lines, lowest: 1, options: options,
		ignored: make([]bool, maxFeatures+1), values: make([]float64, maxFeatures+1), seenOn: make([]int, maxFeatures+1),
	}
	s.skipTitles(sample)
	ignored, ignoreErr := findIndices("--ignore", options.Ignore)
	chosen, featuresErr := findIndices("--features", options.Features)
	if err := errors.Join(featuresErr, ignoreErr); err != nil {
		return nil, lines.wrap(0, err)
	}
	for _, index := range ignored {
		s.ignored[index] = true
	}
	s.chosen = slices.DeleteFunc(chosen, func(index int) bool { return s.ignored[index] })
	if options.Expect == nil {
		return s, nil
	}
	if err := s.matchModel(options.Expect); err != nil {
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

// next returns the chosen features. If none are chosen, the width is known only
// after the last row, so Row.X is nil and Load builds the rows from the pairs.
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
	switch lacking := s.options.lacksLabel(label); {
	case s.options.NoLabel, lacking && s.options.Expect.predicting():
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
		if _, isMissing := errors.AsType[*missingError](err); err != nil && !isMissing {
			return Row{}, err
		}
		missing = cmp.Or(missing, err)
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
		return s.lines.errorf(line, "%s is not an index:value pair", fault.Quote(field))
	}
	if number > maxFeatures {
		if s.chosen != nil {
			return nil
		}
		return s.lines.errorf(line, "index %.30s is past the limit of %d features", name, maxFeatures)
	}
	index := int(number)
	if s.seenOn[index] == line {
		return s.lines.errorf(line, "index %d is repeated", index)
	}
	s.seenOn[index] = line
	s.lowest, s.highest = min(s.lowest, index), max(s.highest, index)
	if s.ignored[index] {
		return nil
	}
	if index == 0 && s.refusesZero {
		return s.lines.misread(line, s.unexpectedZero())
	}
	v, ok := parsePlain(cell, DecimalPoint)
	if !ok || math.IsInf(v, 0) {
		if s.chosen != nil && !slices.Contains(s.chosen, index) {
			return nil
		}
		if isMissing(cell) {
			return &missingError{place: "index " + name, cell: cell}
		}
		return s.lines.errorf(line, "index %d is %s, which is not a finite number", index, fault.Quote(cell))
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

func (s *sparse) describe() Layout {
	layout := Layout{Notes: slices.Clone(s.notes), FromZero: s.lowest == 0, LastIndex: s.highest}
	if !s.options.NoLabel {
		layout.Label = "the first value of each line (LIBSVM format)"
	}
	layout.Features = mapped(s.indices(), strconv.Itoa)
	return layout
}
