package table

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// The layout is judged on this much of the start of a file.
const (
	sampleLines    = 200
	fewLines       = 12
	sampleCells    = 50_000 // once there are a few lines: wide lines say no more than narrow ones
	sampleBytes    = 2 * maxRowBytes
	sampleComments = 100_000
)

// takeSample peeks at the first lines.
func takeSample(lines *lines, options Options) ([]line, error) {
	const bytesPerCell = 4
	var sample []line
	content, size, hasRow := 0, 0, false
	for content < sampleLines && len(sample) < sampleComments && size < sampleBytes &&
		(content < fewLines || size < bytesPerCell*sampleCells) {
		next, err := lines.peek(len(sample), !hasRow)
		if errors.Is(err, io.EOF) || errors.Is(err, errWouldWait) {
			break
		} else if err != nil {
			return nil, err
		}
		sample, size = append(sample, next), size+len(next.text)
		if !next.isComment() {
			content++
			hasRow = hasRow || !lines.live || next.number > options.Header && (couldBeRow(next) || options.knowsRow(next))
		}
	}
	if content == 0 {
		return nil, lines.errorf(0, "there are no rows")
	}
	return sample, nil
}

// couldBeRow tells a row from a title or a header, with no other line to go by.
func couldBeRow(l line) bool {
	return looksSparse([]line{l}) || slices.ContainsFunc(separators, func(separator Separator) bool {
		r := split(l, separator)
		words := r.count(isWord)
		// "Run 7" is a title, and "7 yes" a row.
		return splitsCleanly(r) && (separator != Spaces || words == 0 || isValue(r.cells[0]) || r.count(isValue) > words)
	})
}

// knowsRow tells a row that has no number by its class, or for want of any of the model's names.
func (o *Options) knowsRow(l line) bool {
	var cells []string
	for _, separator := range separators[:len(separators)-1] {
		cells = append(cells, split(l, separator).cells...)
	}
	r := record{cells: cells}
	return o.hasClass(r) || o.Expect.predicting() && o.Expect.takesOnlyText() && !o.Expect.namesAny(r)
}

// hasClass reports whether r has one of the classes that are known beforehand.
func (o *Options) hasClass(r record) bool {
	return slices.ContainsFunc(r.cells, memberOf(o.Classes.Classes)) && !o.Expect.namesAny(r)
}

// splitAll returns the records of sample, passing over any with wrong quotes.
func splitAll(sample []line, separator Separator, skip func(line) bool) []record {
	peek := func() (line, error) {
		if len(sample) == 0 {
			return line{}, io.EOF
		}
		return sample[0], nil
	}
	reader := newRecordReader(separator, func() (line, error) {
		next, err := peek()
		sample = sample[min(1, len(sample)):]
		return next, err
	}, peek)
	reader.skip = skip
	var records []record
	for {
		r, err := reader.next()
		if _, quotes := errors.AsType[*csv.ParseError](err); quotes {
			continue
		} else if err != nil {
			return records
		}
		r.cells = slices.Clone(r.cells)
		records, reader.width = append(records, r), len(r.cells)
	}
}

// chooseSeparator returns the separator that splits the most lines cleanly into
// the same number of cells. expect may be nil.
func chooseSeparator(sample []line, expect *Expectation) Separator {
	type votes struct{ clean, numbered, any int }
	best, most := Comma, votes{}
	for _, separator := range separators {
		byWidth, records := map[int]votes{}, splitAll(sample, separator, line.isComment)
		for _, r := range records {
			if r.width() < 2 && (len(r.cells) < 2 || separator == Spaces) {
				continue
			}
			v := byWidth[len(r.cells)]
			v.any++
			if splitsCleanly(r) {
				v.clean, v.numbered = v.clean+1, v.numbered+1
			} else if separator != Spaces && !r.hasValue() && !slices.ContainsFunc(r.cells, runsTogether) {
				v.clean++
			}
			byWidth[len(r.cells)] = v
			// Spaces split any title, so they need numbers in their favour, or to be all that splits every line alike.
			unrivalled := most.any == 0 && v.any == len(records) && v.any > 2
			if (separator != Spaces || v.clean > 0 || unrivalled) && cmp.Or(v.clean-most.clean, v.numbered-most.numbered, v.any-most.any) > 0 {
				best, most = separator, v
			}
		}
	}
	// For a model of one column of text, lines that do not split alike are that column.
	if expect.takesOnlyText() && len(expect.Features) == 1 && (best == Spaces || 10*most.any < 9*len(sample) || len(sample) == 1) {
		return Tab
	}
	return best
}

// splitsCleanly reports whether r has a number, and no cell that is numbers run together.
func splitsCleanly(r record) bool {
	return r.width() >= 2 && r.hasValue() && !slices.ContainsFunc(r.cells, runsTogether)
}

// runsTogether reports whether cell is as "1," and "5;2" are under the wrong separator.
func runsTogether(cell string) bool {
	return strings.ContainsAny(cell, ",;|\t ") && strings.Trim(cell, "0123456789+-.,;|\t ") == "" &&
		!isNumber(cell) && !strings.Contains(cell[1:], "-")
}
