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

// pairWindow is the most that scanPairs looks at from the start of a pair.
const pairWindow = 32

// readPairs reads text, which is what follows the label of a line. The result is valid until the next line is taken.
func (s *sparse) readPairs(l line, text []byte) (pairs, error) {
	row := &s.row
	*row = pairs{line: l.number, indices: row.indices[:0], positions: row.positions[:0], values: row.values[:0]}
	if l.pairs != nil {
		return s.featuresOf(l.pairs), nil
	}
	s.padded = append(append(s.padded[:0], text...), padding...)
	length := len(text)
	for at := 0; at < length; {
		if at = s.readPlainPairs(at); at >= length {
			break
		}
		field, rest := cutField(s.padded[at:length])
		if len(field) == 0 {
			break
		}
		if err := s.readPair(string(field)); err != nil {
			return pairs{}, err
		}
		at = length - len(rest)
	}
	return *row, s.checkRepeats()
}

var padding = strings.Repeat(" ", pairWindow)

// readPlainPairs reads pairs from s.padded[at] on, for as long as each is a plain number. It returns where it stopped.
func (s *sparse) readPlainPairs(at int) int {
	row, most := &s.row, len(s.padded)/len(" 1:")
	listed, kept := len(row.indices), len(row.values)
	indices, values := slices.Grow(row.indices, most-listed)[:most], slices.Grow(row.values, most-kept)[:most]
	n, at := scanPairs(s.padded, at, s.weight, indices[listed:], values[kept:])
	row.indices, row.values = indices[:listed+n], values[:kept]
	s.keepFeatures(indices[listed:listed+n], values[kept:kept+n])
	return at
}

// keepFeatures adds to s.row those of some pairs that are features. values may be the spare memory of the row's own.
func (s *sparse) keepFeatures(indices []int32, values []float64) {
	row, in, kept := &s.row, s.recent, len(s.row.values)
	end := kept + len(indices)
	positions, into := slices.Grow(row.positions, len(indices))[:end], slices.Grow(row.values, len(indices))[:end]
	for k, number := range indices {
		index := int(number)
		if index < in.first || index > in.last {
			i, isFeature := s.features.search(index)
			if !isFeature {
				continue
			}
			in = s.features[i]
		}
		positions[kept], into[kept] = int32(index+in.offset), values[k]
		kept++
	}
	s.recent, row.positions, row.values = in, positions[:kept], into[:kept]
}

// scanPairs reads the pairs at text[at] for as long as each has one space or tab before it, an index that needs no
// check, and a number that scanNumber takes. It returns their count and their end. text must end in padding.
func scanPairs(text []byte, at, weight int, indices []int32, values []float64) (n, end int) {
	// These mostly stay the same from pair to pair. Changing them in a branch lets the CPU guess so, and run ahead.
	indexDigits, decimals := uint(1), uint(1)
	for ; n < len(indices); n++ {
		w := (*[pairWindow]byte)(text[at:])
		word := loadDigits(w[1:])
		if count := word.count(); count != indexDigits {
			if indexDigits = count; count == 0 {
				break
			}
		}
		p := indexDigits % 16
		if w[0] != ' ' && w[0] != '\t' || w[p+1] != ':' {
			break
		}
		index := int(word.value(indexDigits))
		if index == 0 || index == weight || index > maxIndex {
			break
		}
		indices[n] = int32(index)
		if digit := w[p+2] - '0'; w[p+3] == ' ' && digit <= 9 {
			values[n], at = float64(digit), at+int(p)+3
			continue
		}
		signs := minusSigns(w[p+2])
		// The shape d.ddd, with under 8 decimals, is worth reading without a call.
		if q := p + 2 + signs; w[q]-'0' <= 9 && w[q+1] == '.' {
			word = loadDigits(w[q+2:])
			if count := word.count(); count != decimals {
				decimals = count
			}
			if d := decimals % 8; d > 0 && w[q+2+d] == ' ' {
				whole := uint64(w[q]-'0')*powersOfTen[d] + word.value(d)
				values[n], at = withSign(float64(int64(whole))/float64(int64(powersOfTen[d])), signs), at+int(q+2+d)
				continue
			}
		}
		v, end, ok := scanNumber(text, at+int(p)+2, DecimalPoint)
		if !ok || text[end] != ' ' && text[end] != '\t' {
			break
		}
		values[n], at = v, end
	}
	return n, at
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
