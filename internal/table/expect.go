package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// Expectation is what a model needs of a file. The rows come out with exactly its features, under
// its names. They are found by name under a header, by position without one, or as
// Options.Features lists them.
type Expectation struct {
	Features  []string
	LabelName string // of the column that the model learned its labels from, or ""
	// Columns is all those of the training file, if that is at hand.
	Columns []string
	// IsClass reports whether a label may be one of the model's.
	IsClass func(label string) bool
	// LabelOptional accepts a file without labels, or with some of them missing.
	LabelOptional bool
}

// A model from a file without a header has names such as x2, which still tell the columns.
var defaultName = regexp.MustCompile(`^x[1-9]\d{0,5}$`)

// positions returns the columns that names stand for, or nil unless they are all default ones.
func positions(names ...string) []int {
	var columns []int
	for _, name := range names {
		if !defaultName.MatchString(name) {
			return nil
		}
		number, _ := strconv.Atoi(name[1:])
		columns = append(columns, number-1)
	}
	return columns
}

func (s *selector) lineUp(options Options) (err error) {
	e := options.Expect
	s.names, s.labelOptional = e.Features, e.LabelOptional
	header := slices.ContainsFunc(s.columns, func(c column) bool { return c.named })
	if len(e.Columns) == len(s.columns) && (!header || positions(e.Columns...) != nil) {
		// Only one of two files of the same width has a header, so their columns go side by side.
		for j, name := range e.Columns {
			s.columns[j].name = name
		}
		header = true
	}
	switch {
	case options.Features != nil:
		err = e.checkCount(len(s.features))
	case header:
		s.features, err = s.findByName(e)
	default:
		s.features, err = s.findByPosition(e)
	}
	if err != nil || s.label != noColumn {
		return err
	}
	return s.findLabel(e, header)
}

func (s *selector) findLabel(e *Expectation, header bool) error {
	rest := slices.DeleteFunc(s.free(), func(j int) bool { return slices.Contains(s.features, j) })
	if j := findName(s.columns, e.LabelName); slices.Contains(rest, j) && (header || s.holdsClasses(j, e)) {
		s.label = j
		return nil
	}
	// Without its name to go by, a column is the label only if it holds the model's classes.
	switch last := len(rest) - 1; {
	case last < 0 || !s.holdsClasses(rest[last], e):
		if !e.LabelOptional {
			return errors.New("it is not clear which column holds the model's classes; name it with --label")
		}
	case header && e.LabelOptional && e.LabelName != "" && !defaultName.MatchString(e.LabelName):
		s.notes = append(s.notes, fmt.Sprintf("left out %s; if it holds the labels, name it with --label", s.columns[rest[last]].place(rest[last])))
	default:
		s.label = rest[last]
	}
	return nil
}

func (e *Expectation) checkCount(chosen int) error {
	if chosen != len(e.Features) {
		return fmt.Errorf("--features names %s, but the model has %s: %s", plural(chosen, "column"), plural(len(e.Features), "feature"), fault.QuoteList(e.Features))
	}
	return nil
}

func (e *Expectation) missing(name string) error {
	return fmt.Errorf("there is no column for the model's feature %s; add it, or list the columns in the model's order with --features", fault.Quote(name))
}

func (s *selector) findByName(e *Expectation) ([]int, error) {
	exact := map[string]int{}
	for j, c := range s.columns {
		exact[c.name] = j
	}
	var found []int
	for _, name := range e.Features {
		j, ok := exact[name]
		if !ok {
			j = findName(s.columns, name)
		}
		if j < 0 && slices.ContainsFunc(s.columns, func(c column) bool { return strings.HasPrefix(c.name, name+"#") }) {
			return nil, fmt.Errorf("more than one column is called %s; list the model's by number with --features", fault.Quote(name))
		} else if j < 0 || slices.Contains(s.ignored, j) {
			return nil, e.missing(name)
		}
		found = append(found, j)
	}
	return found, nil
}

// findByPosition reads a file without a header. That may have just the model's features, with or without a label
// after them, or be laid out as the training file was. If it can be read in two ways, it is refused.
func (s *selector) findByPosition(e *Expectation) ([]int, error) {
	free, wanted, trained := s.free(), len(e.Features), positions(e.Features...)
	var bare []int
	if slices.IsSorted(trained) && (len(free) == wanted || len(free) == wanted+1 && s.label == noColumn && s.holdsClasses(free[wanted], e)) {
		bare = free[:wanted]
	}
	fits := trained != nil && !slices.ContainsFunc(trained, func(j int) bool { _, found := slices.BinarySearch(free, j); return !found })
	if label := positions(e.LabelName); fits && label != nil && label[0] < len(s.columns) {
		if fits = s.holdsClasses(label[0], e); fits {
			return trained, nil
		}
	} else if label == nil && len(free) > wanted {
		fits = false // No file numbered these features, so nothing says which columns are the further ones.
	}
	switch {
	case fits && (bare == nil || slices.Equal(bare, trained)):
		return trained, nil
	case !fits && bare != nil:
		if trained == nil && wanted > 1 {
			s.notes = append(s.notes, "there is no header, so the columns are taken to be "+fault.QuoteList(e.Features))
		}
		return bare, nil
	}
	return nil, fmt.Errorf("without a header, it is not clear which of %s are the model's %s (%s); list them in that order with --features",
		plural(len(free), "column"), plural(wanted, "feature"), fault.QuoteList(e.Features))
}

// holdsClasses lets a few unknown labels pass, so that they are reported with their lines.
func (s *selector) holdsClasses(j int, e *Expectation) bool {
	lead := 0
	for _, cell := range columnOf(s.rows, j) {
		switch {
		case isMissing(cell):
		case e.IsClass(cell):
			lead++
		case isValue(cell):
			lead -= 4 // A feature can take a class's value by chance.
		default:
			lead--
		}
	}
	return lead >= 0
}

// namesFeatures reports whether r may be a header of numbers, such as pandas gives a frame without names.
func (e *Expectation) namesFeatures(r record) bool {
	cells := slices.Sorted(slices.Values(r.cells))
	return e != nil && !slices.ContainsFunc(e.Features, func(name string) bool { _, found := slices.BinarySearch(cells, name); return !found })
}

// indices returns the LIBSVM indices of the model's features, or checks the user's choice of them.
func (e *Expectation) indices(chosen []int) ([]int, error) {
	if chosen != nil {
		return chosen, e.checkCount(len(chosen))
	}
	for _, name := range e.Features {
		index, err := strconv.Atoi(name)
		if err != nil || index < 0 || index > maxFeatures {
			return nil, e.missing(name)
		}
		chosen = append(chosen, index)
	}
	return chosen, nil
}
