package table

import (
	"cmp"
	"math"
	"slices"
)

// survey is what the rows at the start of a file have in common. Titles and
// headers are told from rows by comparison with it.
type survey struct {
	records []record
	width   int // of most rows, up to their last filled cell
	cells   int // of most rows, with the empty ones
	columns []columnSurvey
}

type columnSurvey struct {
	values int
	words  map[string]int // how often each text occurs
	total  int            // of words
}

func (c columnSurvey) isText() bool  { return c.total > c.values }
func (c columnSurvey) isEmpty() bool { return c.total+c.values == 0 }

func newSurvey(records []record) survey {
	rows := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !r.hasValue() })
	// In a table of text, a few rows may have a number by chance.
	width := commonest(records, nil, record.width)
	wordy := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.hasValue() || r.width() != width })
	if len(rows) == 0 || len(wordy) > 2*len(rows)+fewLines {
		rows = records[min(1, len(records)-1):]
	}
	s := survey{
		records: records,
		width:   commonest(records, rows, record.width),
		cells:   commonest(records, rows, func(r record) int { return len(r.cells) }),
	}
	s.columns = surveyColumns(rows, s.width)
	return s
}

// commonest returns the size that most rows have. On a tie it is the size that
// most records have, so that a header can tip it, and then the earliest.
func commonest(records, rows []record, size func(record) int) int {
	votes := map[int]int{}
	for _, r := range records {
		votes[size(r)]++
	}
	for _, r := range rows {
		votes[size(r)] += len(records)
	}
	if rows == nil {
		rows = records
	}
	return size(slices.MaxFunc(rows, func(a, b record) int { return votes[size(a)] - votes[size(b)] }))
}

func surveyColumns(rows []record, width int) []columnSurvey {
	columns := make([]columnSurvey, width)
	for _, r := range rows {
		for j, cell := range r.cells[:min(width, len(r.cells))] {
			switch c := &columns[j]; {
			case isValue(cell):
				c.values++
			case !isMissing(cell):
				if c.words == nil {
					c.words = map[string]int{}
				}
				c.words[cell]++
				c.total++
			}
		}
	}
	return columns
}

// spansTable reports whether r has the table's width, and fills most of it.
func (s survey) spansTable(r record) bool {
	filled, columns := r.count(isFilled), 0
	for j, c := range s.columns {
		// pandas and R leave the first column without a name.
		if !c.isEmpty() && (j > 0 || r.cells[0] != "") {
			columns++
		}
	}
	return len(r.cells) >= s.width && r.width() <= max(s.cells, s.width) && 2*filled > columns
}

// misplacedWords counts the words of r that are in columns of numbers.
func (s survey) misplacedWords(r record) (n int) {
	for j, c := range s.columns {
		if !c.isText() && isWord(r.cell(j)) {
			n++
		}
	}
	return n
}

// hasKnownWord reports whether r shares a text, such as a class, with a row.
func (s survey) hasKnownWord(r record) bool {
	own := min(1, r.count(isValue)) // r is among the surveyed rows if it has a value
	for j, c := range s.columns {
		if c.isText() && c.words[r.cell(j)] > own {
			return true
		}
	}
	return false
}

// hasLoneWord reports whether r has a text that occurs once in a column where
// two or more others all recur: a name above its classes.
func (s survey) hasLoneWord(r record) bool {
	for j, c := range s.columns {
		lone := 0
		for _, times := range c.words {
			if times == 1 {
				lone++
			}
		}
		if c.isText() && c.words[r.cell(j)] == 1 && lone == 1 && len(c.words) > 2 {
			return true
		}
	}
	return false
}

// isRow reports whether r is plainly data. A header may have a class for a name, as in "size,links,spam".
func (s survey) isRow(r record) bool {
	misplaced := s.misplacedWords(r)
	return s.spansTable(r) && (s.hasKnownWord(r) && (misplaced < 2 || r.hasValue()) || misplaced == 0 && r.hasValue())
}

// numbersOf returns the numbers among cells.
func numbersOf(cells []string) []float64 {
	var numbers []float64
	for _, cell := range cells {
		if v, ok := anyNumber(cell); ok {
			numbers = append(numbers, v)
		}
	}
	return numbers
}

func isWhole(v float64) bool { return v == math.Trunc(v) }

// isNumbering reports whether numbers is 0, 1, ... or 1, 2, ...
func isNumbering(numbers []float64) bool {
	for i, v := range numbers {
		if v != numbers[0]+float64(i) {
			return false
		}
	}
	return len(numbers) >= 2 && (numbers[0] == 0 || numbers[0] == 1)
}

func columnOf(records []record, j int) []string {
	return mapped(records, func(r record) string { return r.cell(j) })
}

// mapped returns f of each value.
func mapped[T, U any](values []T, f func(T) U) []U {
	results := make([]U, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !holds(v) })
}

// distinct returns the different values, sorted.
func distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func allDistinct[T cmp.Ordered](values []T) bool { return len(distinct(values)) == len(values) }

// memberOf returns a test of whether a value is among values, which stays fast for a wide table.
func memberOf[T cmp.Ordered](values []T) func(T) bool {
	sorted := distinct(values)
	return func(v T) bool {
		_, found := slices.BinarySearch(sorted, v)
		return found
	}
}
