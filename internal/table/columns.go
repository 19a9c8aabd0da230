package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// column is one column of a delimited file.
type column struct {
	name  string // unique; x3 for a third column that has none
	named bool
	blank bool // neither a name nor a value in the sample: not part of the table
	id    bool // row numbers or ids
	text  bool
}

// pandas gives this name to a column that it read without one.
var unnamed = regexp.MustCompile(`^Unnamed: \d+$`)

// newColumns describes the columns from a header, or nil, and some rows.
func newColumns(header []string, rows []record, width int) []column {
	columns := make([]column, max(width, record{cells: header}.width()))
	uses := map[string]int{}
	for j, seen := range surveyColumns(rows, len(columns)) {
		c := &columns[j]
		c.name = strings.Join(strings.Fields(strings.ToValidUTF8(record{cells: header}.cell(j), "\uFFFD")), " ")
		if c.named = c.name != "" && !unnamed.MatchString(c.name); !c.named {
			c.name = "x" + strconv.Itoa(j+1)
		}
		c.blank = !c.named && !slices.ContainsFunc(rows, func(r record) bool { return r.cell(j) != "" })
		c.id = strings.EqualFold(c.name, "id") || header != nil && j == 0 && !c.named && !c.blank
		c.text = seen.isText()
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

// place names column j in a message.
func (c column) place(j int) string {
	if c.named {
		return "column " + fault.Quote(c.name)
	}
	return "column " + strconv.Itoa(j+1)
}

// selection is the columns to read.
type selection struct {
	label    int
	features []int
	notes    []string
}

func selectColumns(columns []column, options Options) (selection, error) {
	features, featuresErr := findColumns(columns, "--features", options.Features)
	ignored, ignoreErr := findColumns(columns, "--ignore", options.Ignore)
	if err := cmp.Or(featuresErr, ignoreErr); err != nil {
		return selection{}, err
	}
	skip := make([]bool, len(columns))
	for _, j := range ignored {
		skip[j] = true
	}
	label, err := labelColumn(columns, options.Label, skip)
	if err != nil {
		return selection{}, err
	}
	s := selection{label: label}
	if slices.Contains(features, label) {
		return selection{}, fmt.Errorf("%s is the label, so --features cannot name it; choose another with --label", columns[label].place(label))
	}
	if options.Features == nil {
		for j, c := range columns {
			switch {
			case j == label || c.blank || skip[j]:
			case c.id:
				s.notes = append(s.notes, fmt.Sprintf("left out %s, as row numbers or ids; name it in --features to use it", c.place(j)))
			default:
				features = append(features, j)
			}
		}
	}
	s.features = slices.DeleteFunc(features, func(j int) bool { return skip[j] })
	return s, checkFeatures(columns, s.features, ignored)
}

func labelColumn(columns []column, spec string, ignored []bool) (int, error) {
	if spec == "" {
		for j, c := range slices.Backward(columns) {
			if !ignored[j] && !c.id && !c.blank {
				return j, nil
			}
		}
		return 0, errors.New("no column is left for the label")
	}
	found, err := findColumns(columns, "--label", []string{spec})
	switch {
	case err != nil:
		return 0, err
	case len(found) > 1:
		return 0, fmt.Errorf("--label names %d columns; it takes one", len(found))
	case ignored[found[0]]:
		return 0, fmt.Errorf("%s is the label, so --ignore cannot name it", columns[found[0]].place(found[0]))
	}
	return found[0], nil
}

func checkFeatures(columns []column, features, ignored []int) error {
	if len(features) == 0 {
		return errors.New("no column is left for the features; a row needs a label and at least one feature")
	}
	if len(features) > maxFeatures {
		return fmt.Errorf("%d features; the limit is %d", len(features), maxFeatures)
	}
	text := slices.DeleteFunc(slices.Clone(features), func(j int) bool { return !columns[j].text })
	if len(text) == 0 {
		return nil
	}
	var names, specs []string
	for _, j := range text {
		names = append(names, columns[j].name)
	}
	for _, j := range slices.Concat(ignored, text) {
		specs = append(specs, columns[j].spec(j))
	}
	if len(text) == 1 {
		return fmt.Errorf("%s is text, not numbers; leave it out with --ignore %s, or make it the label with --label %s",
			columns[text[0]].place(text[0]), strings.Join(specs, ","), specs[len(specs)-1])
	}
	if len(specs) > 20 {
		return fmt.Errorf("columns %s are text, not numbers; leave them out with --ignore", fault.QuoteList(names))
	}
	return fmt.Errorf("columns %s are text, not numbers; leave them out with --ignore %s", fault.QuoteList(names), strings.Join(specs, ","))
}

var shellSafe = regexp.MustCompile(`^\pL[\pL\d_.]{0,40}$`)

// spec returns a way to name column j on a command line.
func (c column) spec(j int) string {
	if c.named && shellSafe.MatchString(c.name) {
		return c.name
	}
	return strconv.Itoa(j + 1)
}

// findColumns resolves a flag's names, numbers and ranges, in that order of
// preference.
func findColumns(columns []column, flag string, specs []string) ([]int, error) {
	var found []int
	seen := make([]bool, len(columns))
	for _, spec := range specs {
		spec = strings.TrimSpace(spec)
		from := findName(columns, spec)
		to := from
		if from < 0 {
			first, last, ok := parseRange(spec)
			if !ok || first < 1 || last > len(columns) {
				return nil, fmt.Errorf("%s: there is no column %s; the %s are %s", flag, fault.Quote(spec), plural(len(columns), "column"), fault.QuoteList(namesOf(columns)))
			}
			from, to = first-1, last-1
		}
		for j := from; j <= to; j++ {
			if seen[j] {
				return nil, fmt.Errorf("%s names %s twice", flag, columns[j].place(j))
			}
			found, seen[j] = append(found, j), true
		}
	}
	return found, nil
}

// findName returns the column with this name, or else the only one that has it
// in another case, or -1.
func findName(columns []column, name string) int {
	if j := slices.IndexFunc(columns, func(c column) bool { return c.name == name }); j >= 0 {
		return j
	}
	matches := func(c column) bool { return strings.EqualFold(c.name, name) }
	j := slices.IndexFunc(columns, matches)
	if j >= 0 && slices.ContainsFunc(columns[j+1:], matches) {
		return -1
	}
	return j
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

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for j, c := range columns {
		names[j] = c.name
	}
	return names
}
