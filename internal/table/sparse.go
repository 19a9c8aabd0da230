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
)

// A LIBSVM line is a label, unless it is to be predicted, and then index:value pairs.
var (
	sparseRow  = regexp.MustCompile(`^\s*([^\s:,;]+(\s+qid:\d+)?\s+-?\d+:[^\s:;]*|\d+:[^\s:,;|]+)(\s+-?\d+:|\s*#|\s*$)`)
	sparseBare = regexp.MustCompile(`^\s*[-+]?[\d.]+\s*(#|$)`)
)

// looksSparse reports whether most lines of sample are in the LIBSVM format.
func looksSparse(sample []line) bool {
	pairs, others := 0, 0
	for _, l := range sample {
		switch {
		case l.isComment():
		case sparseRow.Match(l.text):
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
	titles  int
	expect  *Expectation
	noLabel bool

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
		lines: lines, lowest: 1, expect: options.Expect, noLabel: options.NoLabel,
		ignored: make([]bool, maxFeatures+1), values: make([]float64, maxFeatures+1), seenOn: make([]int, maxFeatures+1),
	}
	for _, l := range sample {
		if l.isComment() {
			continue
		}
		if label := strings.Fields(string(l.text))[0]; sparseRow.Match(l.text) || isValue(label) || isMissing(label) {
			lines.skipTo(l.number)
			break
		}
		s.titles++
	}
	ignored, ignoreErr := findIndices("--ignore", options.Ignore)
	chosen, featuresErr := findIndices("--features", options.Features)
	if err := errors.Join(featuresErr, ignoreErr); err != nil {
		return nil, lines.errorf(0, "%v", err)
	}
	for _, index := range ignored {
		s.ignored[index] = true
	}
	s.chosen = slices.DeleteFunc(chosen, func(index int) bool { return s.ignored[index] })
	if s.expect != nil {
		var err error
		if s.chosen, err = s.expect.indices(s.chosen); err != nil {
			return nil, lines.errorf(0, "%v", err)
		}
	}
	return s, nil
}

func findIndices(flag string, specs []string) ([]int, error) {
	var indices []int
	seen := map[int]bool{}
	for _, spec := range specs {
		first, last, ok := parseRange(strings.TrimSpace(spec))
		if !ok || last > maxFeatures {
			return nil, fmt.Errorf("%s: %s is not a LIBSVM index from 0 to %d, or a range of them", flag, fault.Quote(spec), maxFeatures)
		}
		for index := first; index <= last; index++ {
			if seen[index] {
				return nil, fmt.Errorf("%s names index %d twice", flag, index)
			}
			indices, seen[index] = append(indices, index), true
		}
	}
	return indices, nil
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
	if s.noLabel || isMissing(label) && s.expect != nil && s.expect.LabelOptional {
		label = ""
	} else if isMissing(label) {
		missing = &missingError{"the label", label}
	}
	s.pairs = s.pairs[:0]
	for _, field := range fields {
		err := s.readPair(l.number, field)
		if _, isMissing := errors.AsType[*missingError](err); err != nil && !isMissing {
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
	v, ok := parsePlain(cell, DecimalPoint)
	if !ok || math.IsInf(v, 0) {
		if s.chosen != nil && !slices.Contains(s.chosen, index) {
			return nil
		}
		if isMissing(cell) {
			return &missingError{"index " + name, cell}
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

func (s *sparse) describe() Layout {
	layout := Layout{Label: "the first value of each line (LIBSVM format)"}
	for _, index := range s.indices() {
		layout.Features = append(layout.Features, strconv.Itoa(index))
	}
	if s.expect != nil {
		layout.Features = s.expect.Features
	}
	if s.titles > 0 {
		layout.Notes = []string{"skipped " + plural(s.titles, "line") + " of title"}
	}
	return layout
}
