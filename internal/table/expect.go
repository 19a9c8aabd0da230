package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/perceptron/perceptron/internal/fault"
)

// Expectation is what a model needs of a file. The rows come out with exactly its features, under
// its names. They are found by name under a header, by position without one, or as
// Options.Features lists them.
type Expectation struct {
	Features  []string
	LabelName string // of the column that the model learned its labels from, or ""
	// IsClass reports whether a label is one of the model's.
	IsClass func(label string) bool
	// LabelOptional accepts a file without labels, or with some of them missing.
	LabelOptional bool
}

func (s *selector) lineUp(options Options) (err error) {
	e := options.Expect
	s.names, s.labelOptional = e.Features, e.LabelOptional
	header := slices.ContainsFunc(s.columns, func(c column) bool { return c.named })
	wanted, free := len(e.Features), s.free()
	byPosition := false
	switch {
	case options.Features != nil:
		err = e.checkCount(len(s.features))
	// A model from a file without a header has names such as x2, which still tell columns.
	case header || len(free) != wanted && findName(s.columns, e.LabelName) >= 0:
		s.features, err = s.findByName(e)
	case len(free) == wanted || len(free) == wanted+1 && s.label == noColumn:
		s.features, byPosition = free[:wanted], true
	default:
		err = fmt.Errorf("there are %s and no header, but the model has %s; choose them with --features",
			plural(len(free), "column"), plural(wanted, "feature"))
	}
	if err != nil || s.label != noColumn {
		return err
	}
	for _, j := range s.features {
		s.taken[j] = true
	}
	rest := s.free()
	if j := findName(s.columns, e.LabelName); j >= 0 && slices.Contains(rest, j) {
		s.label = j
		return nil
	}
	// Without its name to go by, a column is the label only if it holds the model's classes.
	namesDiffer := !header || e.LabelName == "" || defaultName.MatchString(e.LabelName)
	if len(rest) > 0 && (namesDiffer || !e.LabelOptional) && s.holdsClasses(rest[len(rest)-1], e) {
		s.label = rest[len(rest)-1]
	} else if !e.LabelOptional || byPosition && len(rest) > 0 {
		return errors.New("it is not clear which column holds the model's classes; name it with --label, or choose the others with --features")
	}
	return nil
}

var defaultName = regexp.MustCompile(`^x\d+$`)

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
		if j < 0 || slices.Contains(s.ignored, j) {
			return nil, e.missing(name)
		}
		found = append(found, j)
	}
	return found, nil
}

func (s *selector) holdsClasses(j int, e *Expectation) bool {
	return !slices.ContainsFunc(s.rows, func(r record) bool { return !isMissing(r.cell(j)) && !e.IsClass(r.cell(j)) })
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
