package table

import "slices"

// textName matches the usual names of a column of free text. The other name may be a class, as in "text,spam".
var textName = pattern(`(?i)^(text|message|sms|e-?mail|review|comment|sentence|tweet|body|content|title|subject)s?$`)

// aboveText finds the heading of a table that has no column of numbers to tell a header by.
func (f headingFinder) aboveText() heading {
	first := max(0, slices.IndexFunc(f.records, f.spansTable))
	// Between spaces, any line of words looks like a title.
	for f.separator != Spaces && first+2 < len(f.records) && f.isTitleAbove(f.records[first], f.records[first+1]) &&
		!f.isTextRow(first) && !f.isTextRow(first+1) {
		first++
	}
	if f.options.Header != NoHeader && !f.isTextRow(first) {
		return f.under(first, f.records[first].cells)
	}
	h := heading{bodyLine: f.records[first].line, titles: first}
	if f.options.Header != NoHeader {
		h.names = f.commentedNames(h.bodyLine)
	}
	return h
}

// isTextRow reports whether a record is a row. The cells of one recur below it, in the columns where values do.
func (f headingFinder) isTextRow(i int) bool {
	r, expect := f.records[i], f.options.Expect
	below := slices.DeleteFunc(slices.Clone(f.records[i+1:]), func(other record) bool { return slices.Equal(other.cells, r.cells) })
	known, lone := 0, 0
	for j, text := range r.cells {
		column := columnOf(below, j)
		switch {
		case isMissing(text):
		case text == f.options.Label && !isValue(text):
			return false
		case slices.Contains(column, text):
			known++
		case isLabelName(text), textName().MatchString(text):
			return false
		case len(column) >= 2*len(distinct(column)) && len(column) > 0:
			lone++
		}
	}
	switch {
	case expect.namesAny(r):
		return false
	case f.options.hasClass(r):
		return true
	case expect.takesOnlyText() && known+lone == 0:
		return true
	}
	return known > 0 && known >= lone
}
