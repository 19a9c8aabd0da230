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
	sampleCells    = 50_000 // once there are a few lines: wide lines say no more than narrow ones
	sampleBytes    = 2 * maxRowBytes
	sampleComments = 100_000
)

// takeSample peeks at the first lines.
func takeSample(lines *lines, header int) ([]line, error) {
	const fewLines, bytesPerCell = 12, 4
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
			hasRow = hasRow || !lines.live || next.number > header && couldBeRow(next)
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

// splitAll returns the records of sample, passing over any with wrong quotes.
func splitAll(sample []line, separator Separator, skip func(line) bool) []record {
	reader := newRecordReader(separator, func() (next line, err error) {
		if len(sample) == 0 {
			return line{}, io.EOF
		}
		next, sample = sample[0], sample[1:]
		return next, nil
	}, skip)
	var records []record
	for {
		r, err := reader.next()
		if _, quotes := errors.AsType[*csv.ParseError](err); quotes {
			continue
		} else if err != nil {
			return records
		}
		r.cells = slices.Clone(r.cells)
		records = append(records, r)
	}
}

// chooseSeparator returns the separator that splits the most lines cleanly into
// the same number of cells.
func chooseSeparator(sample []line) Separator {
	type votes struct{ clean, any int }
	best, most := Comma, votes{}
	for _, separator := range separators {
		byWidth := map[int]votes{}
		for _, r := range splitAll(sample, separator, line.isComment) {
			if r.width() < 2 {
				continue
			}
			v := byWidth[len(r.cells)]
			v.any++
			if splitsCleanly(r) {
				v.clean++
			}
			byWidth[len(r.cells)] = v
			// Spaces split any title, so they need numbers in their favour.
			if (separator != Spaces || v.clean > 0) && cmp.Or(v.clean-most.clean, v.any-most.any) > 0 {
				best, most = separator, v
			}
		}
	}
	return best
}

// splitsCleanly reports whether r has a number, and no cell that is numbers run
// together, as "1," and "5;2" are under the wrong separator.
func splitsCleanly(r record) bool {
	runTogether := func(cell string) bool {
		return strings.ContainsAny(cell, ",;|\t ") && strings.Trim(cell, "0123456789+-.,;|\t ") == "" &&
			!isNumber(cell) && !strings.Contains(cell[1:], "-")
	}
	return r.width() >= 2 && r.hasValue() && !slices.ContainsFunc(r.cells, runTogether)
}
