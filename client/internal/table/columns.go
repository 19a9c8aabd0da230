package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
)

// column is one column of a grid.
type column struct {
	index int    // from 0
	name  string // unique; x3 for a third column that has none
	named bool
	blank bool      // neither a name nor a value in the sample: not part of the table
	id    bool      // row numbers or ids, whatever the further rows hold
	text  bool      // by most of the sample
	kind  cell.Kind // that a flag gives it
}

// pandas gives this name to a column that it read without one.
var unnamed = pattern(`^Unnamed: \d+$`)

// newColumns describes the columns from a header, or nil, and some rows.
func newColumns(header []string, rows []record, width int) []column {
	columns := make([]column, max(width, record{cells: header}.width()))
	uses := map[string]int{}
	for j, seen := range surveyColumns(rows, len(columns)) {
		c := &columns[j]
		c.index = j
		name := strings.ToValidUTF8(record{cells: header}.cell(j), "\uFFFD")
		c.name = strings.Join(strings.Fields(norm.NFC.String(name)), " ")
		c.named = c.name != "" && !unnamed().MatchString(c.name)
		if !c.named {
			c.name = defaultNameOf(j)
		}
		c.blank = !c.named && !slices.ContainsFunc(rows, func(r record) bool { return r.cell(j) != "" })
		c.text = seen.isText()
		c.id = strings.EqualFold(c.name, "id") || strings.HasPrefix(c.name, "__index_level_") || header != nil && j == 0 && !c.named && !c.blank ||
			c.text && c.holdsNamedIDs(rows, 1)
		uses[c.name]++
	}
	for j := range columns {
		if c := &columns[j]; uses[c.name] > 1 {
			c.name += "#" + strconv.Itoa(j+1)
		}
	}
	for len(columns) > 0 && columns[len(columns)-1].blank {
		columns = columns[:len(columns)-1]
	}
	return columns
}

func defaultNameOf(column int) string { return "x" + strconv.Itoa(column+1) }

// holdsNamedIDs reports whether c is an id by its name and by its values in rows, of which it needs minRows.
func (c column) holdsNamedIDs(rows []record, minRows int) bool {
	if kindOf(c) < idName || classWords().MatchString(wordsOf(c.name)) {
		return false
	}
	e := c.evidenceIn(rows)
	return e.rows >= minRows && e.verdict() == isID
}

// place names c in a message.
func (c column) place() string {
	if c.named {
		return "column " + fault.Quote(c.name)
	}
	return "column " + strconv.Itoa(c.index+1)
}

var shellSafe = pattern(`^\pL[\pL\d_.]{0,40}$`)

// spec names c on a command line.
func (c column) spec() string {
	if c.named && shellSafe().MatchString(c.name) {
		return c.name
	}
	return strconv.Itoa(c.index + 1)
}

func namesOf(columns []column, chosen []int) []string {
	return mapped(chosen, func(j int) string { return columns[j].name })
}

func allNames(columns []column) []string {
	return mapped(columns, func(c column) string { return c.name })
}

// ignoreFlag returns the flag that leaves out the chosen columns.
func ignoreFlag(columns []column, chosen ...[]int) string {
	return "--ignore " + strings.Join(mapped(slices.Concat(chosen...), func(j int) string { return columns[j].spec() }), ",")
}

// findColumns resolves a flag's names, numbers and ranges, in that order of
// preference.
func findColumns(columns []column, flag string, specs []string) ([]int, error) {
	if len(specs) == 0 {
		return nil, nil // The index is costly for a wide table.
	}
	var found []int
	seen, find := make([]bool, len(columns)), columnFinder(columns)
	for _, spec := range specs {
		spec = norm.NFC.String(strings.TrimSpace(spec))
		from := find(spec)
		to := from
		if from < 0 {
			first, last, ok := parseRange(spec)
			if !ok || first < 1 || last > len(columns) {
				return nil, fmt.Errorf("%s: there is no column %s; the %s are %s",
					flag, fault.Quote(spec), plural(len(columns), "column"), fault.QuoteList(allNames(columns)))
			}
			from, to = first-1, last-1
		}
		for j := from; j <= to; j++ {
			if seen[j] {
				return nil, fmt.Errorf("%s names %s twice", flag, columns[j].place())
			}
			found, seen[j] = append(found, j), true
		}
	}
	return found, nil
}

// columnFinder returns a function that finds the column of a name, or else the only one that has
// the name in another case, or noColumn.
func columnFinder(columns []column) func(name string) int {
	exact, folded, fold := map[string]int{}, map[string]int{}, cases.Fold()
	for j, c := range columns {
		exact[c.name] = j
		key := fold.String(c.name)
		if _, shared := folded[key]; shared {
			j = noColumn
		}
		folded[key] = j
	}
	return func(name string) int {
		if j, ok := exact[name]; ok {
			return j
		}
		if j, ok := folded[fold.String(name)]; ok {
			return j
		}
		return noColumn
	}
}

// parseRange reads "3" or "3-6".
func parseRange(spec string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(spec, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	return first, last, firstErr == nil && lastErr == nil && first <= last
}
