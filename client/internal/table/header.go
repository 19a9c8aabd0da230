package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// heading is what stands above a table's rows.
type heading struct {
	names    []string // nil without a header
	bodyLine int      // the rows begin on this line or after it
	titles   int      // lines above them that are neither comments nor the header
}

// headingFinder tells titles, the header and the rows apart.
type headingFinder struct {
	survey
	lines     *lines
	sample    []line
	separator Separator
	options   *Options
}

// grid returns one that still lacks its rows past the sample.
func (f headingFinder) grid() (*grid, error) {
	head, err := f.find(f.options.Header)
	g := &grid{heading: head, width: f.width}
	if head.names != nil {
		g.width = min(g.width, len(head.names))
	}
	g.first = slices.DeleteFunc(slices.Clone(f.records), func(r record) bool { return r.line < head.bodyLine })
	for _, r := range g.first {
		if head.names == nil && len(r.cells) == f.cells { // The last columns may be mostly gaps.
			g.width = max(g.width, r.width())
		}
	}
	return g, err
}

func (f headingFinder) find(option int) (heading, error) {
	if option > 0 {
		return f.at(option)
	}
	if !slices.ContainsFunc(f.columns, func(c columnSurvey) bool { return !c.isText() && !c.isEmpty() }) {
		return f.aboveText(), nil
	}
	firstRow := slices.IndexFunc(f.records, f.isRow)
	if firstRow < 0 {
		firstRow = len(f.records)
	}
	if option == NoHeader {
		return f.headless(firstRow), nil
	}
	if i := f.likeliestHeader(firstRow); i >= 0 {
		if r := f.records[i]; !f.namesOutweighNumbers(r) {
			return heading{}, f.lines.ambiguousHeader(r.line, "has both words and numbers")
		}
		return f.under(i, f.records[i].cells), nil
	}
	if firstRow == len(f.records) {
		return f.headless(firstRow), nil
	}
	if firstRow > 0 {
		if names := f.irregularNames(firstRow); names != nil {
			return f.under(firstRow-1, names), nil
		}
		if r := f.records[firstRow-1]; r.count(isWord) > 1 && !f.isProse(r) && !f.hasKnownWord(r) {
			return heading{}, f.lines.errorf(r.line,
				"this looks like a header of %s, but line %d has %d; mend it, or pass --no-header if it is a title",
				plural(r.width(), "column"), f.records[firstRow].line, f.width)
		}
	}
	return f.numberedOrHeadless(firstRow)
}

// at takes the header from the line that the user named.
func (f headingFinder) at(number int) (heading, error) {
	i := slices.IndexFunc(f.records, func(r record) bool { return r.line == number })
	if i < 0 {
		return heading{}, f.lines.errorf(number,
			"--header names a line that is empty, a comment, or not among the first %d", sampleLines)
	}
	if r := f.records[i]; len(r.cells) == f.width-1 {
		return f.under(i, append([]string{""}, r.cells...)), nil
	}
	return f.under(i, f.records[i].cells), nil
}

func (f headingFinder) under(i int, names []string) heading {
	return heading{names: names, bodyLine: f.records[i].lastLine + 1, titles: i}
}

// likeliestHeader returns the record before firstRow that is the header, or -1. Of two that span the table
// it takes the first, unless that is a title, so that a spoilt row is refused and not taken for the header.
func (f headingFinder) likeliestHeader(firstRow int) int {
	best := -1
	for i, r := range f.records[:firstRow] {
		if !f.spansTable(r) || f.misplacedWords(r) == 0 {
			continue
		}
		if best < 0 || !r.hasValue() && f.isTitleAbove(f.records[best], r) {
			best = i
		}
	}
	return best
}

// isTitleAbove reports whether above is set apart from r as a title is: by a gap, as prose, or by its few cells.
func (f headingFinder) isTitleAbove(above, r record) bool {
	return r.line > above.lastLine+1 || f.isProse(above) && (f.separator == Spaces || !f.isProse(r)) ||
		r.count(isFilled) > above.count(isFilled)+1
}

// namesOutweighNumbers tells a header with some numbers for names, such as
// "id,2019,2020", from a row with a slip of the finger in it.
func (f headingFinder) namesOutweighNumbers(r record) bool {
	numbers := numbersOf(r.cells)
	rising := len(numbers) >= 2 && all(numbers, isWhole) && slices.IsSorted(numbers) && allDistinct(r.cells[:r.width()])
	slip := slices.ContainsFunc(r.cells, func(cell string) bool { return isWord(cell) && '0' <= cell[0] && cell[0] <= '9' })
	return len(numbers) == 0 || r.count(isWord) > len(numbers) && !slip || rising && !slip
}

var wideGap = regexp.MustCompile(`\s{2,}|\t`)

// irregularNames reads the line above the first row as a header whose number of
// cells differs from the rows' for a good reason, or returns nil.
func (f headingFinder) irregularNames(firstRow int) []string {
	r, rows := f.records[firstRow-1], f.records[firstRow:]
	if r.count(isWord) == 0 {
		return nil
	}
	names := r.cells[:r.width()]
	if f.separator == Spaces && len(names) > f.width {
		// Aligned names may have single spaces in them.
		if names = wideGap.Split(string(bytes.TrimSpace(f.text(r))), -1); len(names) == f.width {
			return names
		}
	}
	// R's write.table and a printed data frame give row names no header cell.
	first := columnOf(rows, 0)
	quoted := bytes.HasPrefix(f.text(rows[0]), []byte(`"`)) && bytes.HasPrefix(f.text(r), []byte(`"`))
	namesRows := allDistinct(first) && (quoted || f.columns[0].isText() || isNumbering(numbersOf(first)))
	if len(names) == f.width-1 && len(names) > 1 && namesRows {
		return append([]string{""}, names...)
	}
	return nil
}

// numberedOrHeadless decides about a first row that may be the column numbers
// which pandas writes for a frame without names.
func (f headingFinder) numberedOrHeadless(firstRow int) (heading, error) {
	r, rest := f.records[firstRow], f.records[firstRow+1:]
	if numbers := numbersOf(r.cells); isNumbering(numbers) && len(rest) > 0 {
		hasIndex := r.cells[0] == "" && !f.columns[0].isEmpty() && numbers[0] == 0 && allDistinct(columnOf(rest, 0))
		if f.hasLoneWord(r) || hasIndex {
			return f.under(firstRow, r.cells), nil
		}
		last := r.width() - 1
		likeTheRest := slices.Contains(columnOf(rest, last), r.cells[last]) &&
			all(rest, func(r record) bool { return all(numbersOf(r.cells), isWhole) })
		if len(numbers) == r.count(isFilled) && len(numbers) >= 3 && !likeTheRest {
			return heading{}, f.lines.ambiguousHeader(r.line, "numbers its columns")
		}
	}
	h := f.headless(firstRow)
	h.names = f.commentedNames(h.bodyLine)
	if h.names != nil {
		return h, nil
	}
	for j, cell := range r.cells {
		if isLabelName(cell) && len(rest) > 0 && !slices.Contains(columnOf(rest, j), cell) && isSeries(numbersOf(r.cells)) {
			return f.under(firstRow, r.cells), nil
		}
	}
	if namesASeries(r, rest) {
		return heading{}, f.lines.ambiguousHeader(r.line, "is a series of numbers unlike the rows below")
	}
	return h, nil
}

// isSeries reports whether there are several numbers, and they only rise or only fall.
func isSeries(numbers []float64) bool {
	falling := slices.IsSortedFunc(numbers, func(a, b float64) int { return cmp.Compare(b, a) })
	return len(numbers) >= 2 && (falling || slices.IsSorted(numbers)) && allDistinct(numbers)
}

// namesASeries reports whether r may name its columns by years, wavelengths or the like. It may if it is
// all years and no row of rest is, or if its last number lies far from the labels of rest.
func namesASeries(r record, rest []record) bool {
	numbers := numbersOf(r.cells)
	if !isSeries(numbers) {
		return false
	}
	isYear := func(v float64) bool { return isWhole(v) && 1800 <= v && v <= 2100 }
	allYears := func(r record) bool { return all(numbersOf(r.cells), isYear) }
	last := r.width() - 1
	below := columnOf(rest, last)
	if slices.Contains(below, r.cells[last]) {
		return false
	}
	if allYears(r) {
		return !slices.ContainsFunc(rest, allYears) && (len(rest) > 0 || len(numbers) >= 3)
	}
	own, isNumber := anyNumber(r.cells[last])
	labels := distinct(numbersOf(below))
	areClasses := len(labels) >= 2 && (len(labels) != len(rest) || len(rest) == 2) && all(labels, isWhole)
	if !isNumber || len(numbers) < 3 || !areClasses {
		return false
	}
	least, most := labels[0], labels[len(labels)-1]
	return own > most+2*(most-least) || own < least-2*(most-least)
}

// headless skips the titles above rows that have no header. Anything that could
// be a damaged row is left for the row reader to refuse.
func (f headingFinder) headless(firstRow int) heading {
	h := heading{bodyLine: f.records[0].line}
	for _, r := range f.records[:min(firstRow, len(f.records)-1)] {
		words := r.count(isWord)
		if f.spansTable(r) || words == 0 || f.hasKnownWord(r) || isValue(r.cells[0]) && r.count(isValue) >= words {
			break
		}
		h.titles++
		h.bodyLine = f.records[h.titles].line
	}
	return h
}

// commentedNames returns the header that numpy.savetxt puts in a comment just
// above the rows, or nil.
func (f headingFinder) commentedNames(bodyLine int) []string {
	i := slices.IndexFunc(f.sample, func(l line) bool { return l.number == bodyLine-1 && l.isComment() })
	if i < 0 {
		return nil
	}
	_, text, _ := bytes.Cut(f.sample[i].text, []byte("#"))
	r := split(line{text: text}, f.separator)
	if r.width() != f.width || f.width < 2 || r.hasValue() {
		return nil
	}
	return r.cells
}

// isProse reports whether r may be a sentence that the separator happens to split.
func (f headingFinder) isProse(r record) bool {
	return f.separator == Spaces || bytes.Contains(f.text(r), fmt.Appendf(nil, "%c ", f.separator))
}

// text returns the first line of r, or nil if the format has no lines.
func (f headingFinder) text(r record) []byte {
	if i := slices.IndexFunc(f.sample, func(l line) bool { return l.number == r.line }); i >= 0 {
		return f.sample[i].text
	}
	return nil
}

func (l *lines) ambiguousHeader(line int, why string) error {
	return l.errorf(line, "this line %s, so it may be a header or a row; pass --header %d or --no-header", why, line)
}
