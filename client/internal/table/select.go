package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/perceptron/perceptron/internal/cell"
)

// noColumn stands for a label or a group that the file does not have.
const noColumn = -1

// selection gives each column its role.
type selection struct {
	absent  absentLabels
	options Options
	columns []column
	sample  []record // the first rows

	label, group, weight int
	labelGuessed         bool   // by its place alone
	labelName            string // what the model calls the label, if that is not the column's name
	weightName           string // the same for the weights
	ignored, kept        []int
	taken                []bool // ignored, the group or the weights
	features             []int
	notes                []string
}

func (s *selection) assignRoles() error {
	if err := s.takeNamed(); err != nil {
		return err
	}
	takeTheRest := s.takeTheRest
	if s.options.Expect != nil {
		takeTheRest = s.matchModel
	}
	if err := takeTheRest(); err != nil {
		return err
	}
	if s.absent.count > 0 {
		s.surveyPresent()
	}
	return s.checkFeatures()
}

// takeNamed takes the columns that the options name.
func (s *selection) takeNamed() error {
	var errs [7]error
	s.features, errs[0] = findColumns(s.columns, "--features", s.options.Features)
	s.ignored, errs[1] = findColumns(s.columns, "--ignore", s.options.Ignore)
	s.label, errs[2] = findColumn(s.columns, "--label", s.options.Label)
	s.group, errs[3] = findColumn(s.columns, "--group", s.options.Group)
	s.kept, errs[4] = findColumns(s.columns, "--keep", s.options.Keep)
	errs[5] = s.takeKind("--categorical", s.options.Categorical, cell.Categories)
	errs[6] = s.takeKind("--text", s.options.Text, cell.Words)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	s.taken = make([]bool, len(s.columns))
	for _, j := range s.ignored {
		s.taken[j] = true
	}
	if s.label != noColumn && s.taken[s.label] {
		return fmt.Errorf("%s is the label, so --ignore cannot name it", s.columns[s.label].place())
	}
	s.features = slices.DeleteFunc(s.features, func(j int) bool { return s.taken[j] })
	if s.group != noColumn {
		s.taken[s.group] = true
	}
	return s.takeNamedWeight()
}

// takeKind gives a kind to the columns that a flag names. They are then no ids.
func (s *selection) takeKind(flag string, specs []string, kind cell.Kind) error {
	named, err := findColumns(s.columns, flag, specs)
	for _, j := range named {
		c := &s.columns[j]
		if c.kind != cell.AnyKind {
			return fmt.Errorf("--categorical and --text both name %s", c.place())
		}
		c.kind, c.id = kind, false
	}
	return err
}

// free returns the columns that have no role yet, ids aside.
func (s *selection) free() []int {
	var free []int
	for j, c := range s.columns {
		if j != s.label && !s.taken[j] && !c.blank && !c.id {
			free = append(free, j)
		}
	}
	return free
}

// takeTheRest finds the label, and makes the other columns the features.
func (s *selection) takeTheRest() error {
	if s.label == noColumn && !s.options.NoLabel {
		if err := s.guessLabel(); err != nil {
			return err
		}
	}
	if s.options.Features != nil {
		return nil
	}
	s.features = s.free()
	for j, c := range s.columns {
		if !c.id || j == s.label || s.taken[j] {
			continue
		}
		if len(s.features) == 0 && !c.text {
			return c.onlyIDs()
		}
		s.notes = append(s.notes, c.idNote())
	}
	return nil
}

// guessLabel takes the column that is called the label, or else the last that holds no ids.
func (s *selection) guessLabel() error {
	free := slices.DeleteFunc(s.free(), func(j int) bool { return s.columns[j].kind != cell.AnyKind })
	// With fewer rows than this, classes under a name such as species_id may all differ too.
	const minRows = 3
	for len(free) > 2 && s.columns[free[len(free)-1]].holdsNamedIDs(s.presentSample(), minRows) {
		free = free[:len(free)-1]
	}
	if len(free) == 0 {
		return errors.New("no column is left for the label")
	}
	last, named := free[len(free)-1], s.calledLabel(free)
	switch {
	case len(named) == 0:
		s.label, s.labelGuessed = last, true
		return nil
	case len(named) > 1 && named[len(named)-1] != last:
		a, b := s.columns[named[0]], s.columns[named[1]]
		return fmt.Errorf("%s and %s may each be the label; pass --label %s or --label %s",
			a.place(), b.place(), a.spec(), b.spec())
	}
	s.label = named[len(named)-1]
	if len(named) > 1 || s.label != last {
		s.notes = append(s.notes, fmt.Sprintf("took %s for the label; --label chooses another", s.columns[s.label].place()))
	}
	return nil
}

// calledLabel returns those of columns that have a label's name and are not chosen as features.
func (s *selection) calledLabel(columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(j int) bool {
		return !isLabelName(s.columns[j].name) || slices.Contains(s.features, j)
	})
}

func findColumn(columns []column, flag, spec string) (int, error) {
	if spec == "" {
		return noColumn, nil
	}
	found, err := findColumns(columns, flag, []string{spec})
	if err != nil {
		return noColumn, err
	} else if len(found) > 1 {
		return noColumn, fmt.Errorf("%s names %d columns; it takes one", flag, len(found))
	}
	return found[0], nil
}

func (s *selection) checkFeatures() error {
	switch {
	case slices.Contains(s.features, s.label):
		return fmt.Errorf("%s is the label, so --features cannot name it; choose another with --label",
			s.columns[s.label].place())
	case len(s.features) == 0:
		return errors.New("no column is left for the features; a row needs a label and at least one feature")
	case len(s.features) > maxFeatures:
		return fmt.Errorf("%d features; the limit is %d", len(s.features), maxFeatures)
	}
	isFeature := memberOf(s.features)
	for j, c := range s.columns {
		if c.kind != cell.AnyKind && !isFeature(j) {
			return fmt.Errorf("%s is not a feature, so --categorical and --text cannot name it", c.place())
		}
	}
	return nil
}
