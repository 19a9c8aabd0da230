package table

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/perceptron/perceptron/internal/fault"
)

// pairs is what the index:value pairs of one LIBSVM line have given.
type pairs struct {
	line      int
	indices   []int32 // all that the line lists, but for the weight's
	positions []int32 // of the features among them
	values    []float64
	weight    float64
	hasWeight bool
	missing   error // for the first missing value
}

// cutField returns the first field of text, which is empty if there is none, and what follows it.
func cutField(text []byte) (field, rest []byte) {
	text = bytes.TrimLeftFunc(text, unicode.IsSpace)
	if end := bytes.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, nil
}

// readPairs reads text into s.row.
func (s *sparse) readPairs(line int, text []byte) error {
	row := &s.row
	*row = pairs{line: line, indices: row.indices[:0], positions: row.positions[:0], values: row.values[:0]}
	for {
		var field []byte
		if field, text = cutField(s.readPlainPairs(text)); len(field) == 0 {
			return s.checkRepeats()
		}
		if err := s.readPair(string(field)); err != nil {
			return err
		}
	}
}

// readPlainPairs reads pairs for as long as each is a plain number for a feature, and returns the rest of text.
func (s *sparse) readPlainPairs(text []byte) []byte {
	const mostDigits = 8
	indices, positions, values := s.row.indices, s.row.positions, s.row.values
	in, at := s.recent, 0
	for at < len(text) && (text[at] == ' ' || text[at] == '\t') {
		number, colon := scanDigits(text, at+1, 0)
		if digits := colon - (at + 1); digits == 0 || digits > mostDigits || colon == len(text) || text[colon] != ':' {
			break
		}
		v, end, ok := scanNumber(text, colon+1, DecimalPoint)
		if !ok || end < len(text) && text[end] != ' ' && text[end] != '\t' {
			break
		}
		index := int(number)
		if index < in.first || index > in.last {
			i, found := s.features.search(index)
			if !found {
				break
			}
			in = s.features[i]
		}
		indices, positions, values = append(indices, int32(index)), append(positions, int32(index+in.offset)), append(values, v)
		at = end
	}
	s.recent, s.row.indices, s.row.positions, s.row.values = in, indices, positions, values
	return text[at:]
}

// readPair reads any field, or says what is wrong with it.
func (s *sparse) readPair(field string) error {
	row := &s.row
	name, cell, isPair := strings.Cut(field, ":")
	if name == "qid" {
		return nil // It groups rows for ranking, and is no feature.
	}
	number, err := strconv.ParseUint(name, 10, 64)
	switch {
	case isPair && strings.HasPrefix(name, "-") && isNumber(name):
		return s.lines.errorf(row.line, "%s is not an index:value pair; an index cannot be negative", fault.Quote(field))
	case !isPair || errors.Is(err, strconv.ErrSyntax):
		return s.lines.errorf(row.line, "%s is not an index:value pair", fault.Quote(field))
	case number > maxIndex && s.names != nil:
		return nil
	case number > maxIndex:
		return s.lines.errorf(row.line, "index %.30s is past the limit of %d; renumber or hash the features", name, maxIndex)
	}
	index := int(number)
	v, ok := parsePlain(cell, DecimalPoint)
	if index == s.weight {
		return s.readWeight(cell, v, ok)
	}
	row.indices = append(row.indices, int32(index))
	if index == 0 && s.refusesZero {
		return s.lines.misread(row.line, s.unexpectedZero())
	}
	switch i, isFeature := s.features.search(index); {
	case !isFeature:
	case ok && !math.IsInf(v, 0):
		row.positions, row.values = append(row.positions, int32(index+s.features[i].offset)), append(row.values, v)
	case isMissing(cell):
		row.missing = cmp.Or[error](row.missing, &missingError{place: "index " + name, cell: cell})
	default:
		return s.lines.errorf(row.line, "index %d is %s, which is not a finite number", index, fault.Quote(cell))
	}
	return nil
}

func (s *sparse) readWeight(cell string, v float64, isNumber bool) error {
	row := &s.row
	if !s.weighted {
		return nil
	} else if row.hasWeight {
		return s.repeated(s.weight)
	}
	row.hasWeight, row.weight = true, v
	err := checkWeight(s.weightPlace, cell, v, isNumber)
	if isMissing(cell) {
		row.weight, row.missing = math.NaN(), err
		return nil
	}
	return s.lines.wrap(row.line, err)
}

// checkRepeats leaves s.row.indices sorted.
func (s *sparse) checkRepeats() error {
	indices := s.row.indices
	for i := 1; i < len(indices); i++ {
		if indices[i] == indices[i-1] {
			return s.repeated(int(indices[i]))
		} else if indices[i] < indices[i-1] {
			slices.Sort(indices)
			i = 0
		}
	}
	return nil
}

func (s *sparse) repeated(index int) error {
	return s.lines.errorf(s.row.line, "index %d is repeated", index)
}
