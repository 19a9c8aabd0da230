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
	Features []string
	// Columns says of each feature whether it is text, and whether it has had gaps. It is nil if the model takes only
	// numbers without gaps.
	Columns    []Column
	LabelName  string // of the column that the model learned its labels from, or ""
	WeightName string // of the column that weighted the model's rows, or ""
	// Wide is set for a model whose features have no names, but indices from FirstIndex on.
	Wide       bool
	FirstIndex int
	Ignored    []string // the indices and ranges that a wide model was trained without
	// Training is the layout of the training file, if that is at hand.
	Training Layout
	// IsClass reports whether a label may be one of the model's.
	IsClass func(label string) bool
	// Predicting accepts a file without labels, or with some of them missing, and passes over its weights.
	Predicting bool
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

// matchModel finds the columns of the model's features, and of its label.
func (s *selection) matchModel() (err error) {
	e := s.options.Expect
	header := slices.ContainsFunc(s.columns, func(c column) bool { return c.named })
	if trained := e.Training.Columns; len(trained) == len(s.columns) && (!header || positions(trained...) != nil) {
		// Only one of two files of the same width has a header, so their columns go side by side.
		for j, name := range trained {
			s.columns[j].name = name
		}
		header = true
	}
	if header {
		s.takeModelWeight(columnFinder(s.columns)(e.WeightName))
	} else {
		header = s.findWeightByPosition(e)
	}
	switch {
	case s.options.Features != nil:
		err = s.checkListed(e)
	case header:
		s.features, err = s.findByName(e)
		if err != nil && s.matchHeaderlessModel(e) {
			return nil
		}
	default:
		s.passOverKept(e)
		s.features, err = s.findByPosition(e)
	}
	if err != nil || s.label != noColumn || s.options.NoLabel {
		return err
	}
	return s.findLabel(e, header)
}

const reorderedNote = "--features lists the model's own features in another order; they are matched by name"

// checkListed checks the columns that --features lists. One that has the name of a model's feature is that feature.
func (s *selection) checkListed(e *Expectation) error {
	if err := e.checkCount(len(s.features)); err != nil {
		return err
	}
	listed := make([]column, len(s.features))
	for k, j := range s.features {
		if s.columns[j].named {
			listed[k] = s.columns[j]
		}
	}
	find, byName, misplaced := columnFinder(listed), []int{}, ""
	for k, name := range e.Features {
		place := find(name)
		if place == noColumn {
			continue
		}
		byName = append(byName, s.features[place])
		if place != k {
			misplaced = name
		}
	}
	switch {
	case misplaced == "":
		return nil
	case len(distinct(byName)) < len(listed):
		return fmt.Errorf("--features puts %s in the place of another of the model's features; "+
			"list the columns in the model's order: %s", fault.Quote(misplaced), fault.QuoteList(e.Features))
	}
	s.features, s.notes = byName, append(s.notes, reorderedNote)
	return nil
}

// matchHeaderlessModel reads a file with a header by position, for a model whose rows had none. The file must be
// as wide as those rows and have the model's classes in the same column, or lack only a last column of labels.
func (s *selection) matchHeaderlessModel(e *Expectation) bool {
	features, labels := positions(e.Features...), positions(e.LabelName)
	if features == nil || labels == nil {
		return false
	}
	label, last := labels[0], slices.Max(features)
	weight := append(positions(e.WeightName), noColumn)[0]
	labelled := len(s.columns) > max(label, last) && len(s.columns) <= max(label, last, weight)+1 &&
		!s.taken[label] && (s.options.NoLabel || s.holdsClasses(label))
	bare := len(s.columns) == label && max(last, weight) == label-1 && e.Predicting && !s.holdsClasses(label-1)
	unfit := func(j int) bool { return s.taken[j] || j == s.label || isLabelName(s.columns[j].name) }
	if !labelled && !bare || slices.ContainsFunc(features, unfit) {
		return false
	}
	s.features, s.labelName = features, e.LabelName
	if weight < len(s.columns) {
		s.takeModelWeight(weight)
	}
	if labelled && !s.options.NoLabel && s.label == noColumn {
		s.label = label
	}
	s.notes = append(s.notes, "the model's rows had no header, so its features are taken by position: "+
		fault.QuoteList(namesOf(s.columns, features)))
	return true
}

func (s *selection) findLabel(e *Expectation, header bool) error {
	rest := slices.DeleteFunc(s.free(), memberOf(s.features))
	if j := columnFinder(s.columns)(e.LabelName); slices.Contains(rest, j) && (header || s.holdsClasses(j)) {
		s.label = j
		return nil
	}
	if named := s.calledLabel(rest); len(named) == 1 && s.holdsClasses(named[0]) {
		s.label = named[0]
		return nil
	}
	// Against the rest any whole number may be a class, and so ids would pass for labels.
	rest = slices.DeleteFunc(rest, func(j int) bool { return s.columns[j].evidenceIn(s.sample).verdict() == isID })
	// Without its name to go by, a column is the label only if it holds the model's classes.
	switch last := len(rest) - 1; {
	case last < 0 || !s.holdsClasses(rest[last]):
		if !e.Predicting {
			return errors.New("it is not clear which column holds the model's classes; name it with --label")
		}
	case header && e.Predicting && e.LabelName != "" && !defaultName.MatchString(e.LabelName):
		s.notes = append(s.notes, "left out "+s.columns[rest[last]].place()+"; if it holds the labels, name it with --label")
	default:
		s.label = rest[last]
	}
	return nil
}

func (e *Expectation) checkCount(chosen int) error {
	if chosen != len(e.Features) {
		return fmt.Errorf("--features names %s, but the model has %s: %s",
			plural(chosen, "column"), plural(len(e.Features), "feature"), fault.QuoteList(e.Features))
	}
	return nil
}

func (e *Expectation) missing(name string) error {
	return fmt.Errorf("there is no column for the model's feature %s; "+
		"add it, or list the columns in the model's order with --features", fault.Quote(name))
}

func (s *selection) findByName(e *Expectation) ([]int, error) {
	find := columnFinder(s.columns)
	var found []int
	for _, name := range e.Features {
		j := find(name)
		switch {
		case j < 0 && slices.ContainsFunc(s.columns, func(c column) bool { return strings.HasPrefix(c.name, name+"#") }):
			return nil, fmt.Errorf("more than one column is called %s; list the model's by number with --features",
				fault.Quote(name))
		case j < 0 || s.taken[j] && slices.Contains(s.ignored, j):
			return nil, e.missing(name)
		case j == s.weight:
			return nil, fmt.Errorf("%s is one of the model's features, so --row-weight cannot name it", s.columns[j].place())
		}
		found = append(found, j)
	}
	return found, nil
}

// passOverKept takes the columns of --keep in a file without a header for no features, if it has enough others.
func (s *selection) passOverKept(e *Expectation) {
	if trained := positions(e.Features...); trained == nil && len(s.free())-len(s.kept) >= len(e.Features) {
		for _, j := range s.kept {
			s.taken[j] = true
		}
	}
}

// findByPosition reads a file without a header. That may have just the model's features, with or without a label
// beside them, or be laid out as the training file was. If it can be read in two ways, it is refused.
func (s *selection) findByPosition(e *Expectation) ([]int, error) {
	free, wanted, trained := s.free(), len(e.Features), positions(e.Features...)
	var bare []int
	endsInLabel := len(free) == wanted+1 && s.label == noColumn && s.holdsClasses(free[wanted])
	if slices.IsSorted(trained) && (len(free) == wanted || endsInLabel) {
		bare = free[:wanted]
	} else if trained == nil && len(free) == wanted+1 && s.columns[free[0]].text && s.holdsClasses(free[0]) {
		bare = free[1:]
	}
	fits := trained != nil && all(trained, memberOf(free))
	if label := positions(e.LabelName); fits && label != nil && label[0] < len(s.columns) {
		if fits = s.holdsClasses(label[0]); fits {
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
	return nil, fmt.Errorf("without a header, it is not clear which of %s are the model's %s (%s); "+
		"list them in that order with --features",
		plural(len(free), "column"), plural(wanted, "feature"), fault.QuoteList(e.Features))
}

// holdsClasses reports whether column j mostly holds the model's classes. Other labels are reported with their lines.
func (s *selection) holdsClasses(j int) bool {
	lead := 0
	for _, cell := range columnOf(s.presentSample(), j) {
		switch {
		case isMissing(cell):
		case s.options.Expect.IsClass(cell):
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
	return e != nil && all(e.Features, memberOf(r.cells))
}

func (e *Expectation) predicting() bool { return e != nil && e.Predicting }

// namesAny reports whether r has the name of one of the model's features, in any case.
func (e *Expectation) namesAny(r record) bool {
	return e != nil && slices.ContainsFunc(mapped(r.cells, strings.ToLower), memberOf(mapped(e.Features, strings.ToLower)))
}

func (e *Expectation) takesOnlyText() bool {
	return e != nil && e.Columns != nil && all(e.Columns, func(c Column) bool { return c.IsText })
}
