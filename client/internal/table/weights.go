package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
)

// This file finds the column of the rows' weights, and reads its cells.

// checkWeight judges cell, which is the weight v if it is a number. It gives a *missingError for a missing one.
func checkWeight(place, cell string, v float64, isNumber bool) error {
	switch {
	case !isNumber && isMissing(cell):
		return &missingError{place: "the weight, " + place + ",", cell: cell}
	case !isNumber || v < 0 || math.IsInf(v, 0):
		return fmt.Errorf("the weight, %s, is %s; a weight is a finite number, 0 or more", place, fault.Quote(cell))
	}
	return nil
}

// readWeight returns the weight in r.
func (d *tabular) readWeight(r record) (v float64, err error) {
	cell := r.cells[d.weight]
	v, ok := d.decimal.parse(cell)
	if ok && v >= 0 && !math.IsInf(v, 0) {
		return v, nil
	}
	if !ok && isValue(cell) && !isInfinity(cell) {
		if v, err = d.parseUnusual(r, d.weight); err != nil {
			return 0, err
		}
		ok = true
	}
	err = checkWeight(d.columns[d.weight].place(), cell, v, ok)
	if isMissing(cell) {
		return 0, err
	}
	return v, d.lines.wrap(r.line, err)
}

// takeNamedWeight takes the column of --row-weight, which can have no other role.
func (s *selection) takeNamedWeight() error {
	j, err := findColumn(s.columns, "--row-weight", s.options.Weight)
	if j == noColumn {
		return err
	}
	if flag := s.namedBy(j); flag != "" {
		return fmt.Errorf("%s holds the weights, so %s cannot name it", s.columns[j].place(), flag)
	}
	s.takeWeight(j)
	return nil
}

// namedBy returns the flag that has given column j a role, or "".
func (s *selection) namedBy(j int) string {
	switch {
	case j == s.label:
		return "--label"
	case j == s.group:
		return "--group"
	case slices.Contains(s.ignored, j):
		return "--ignore"
	case slices.Contains(s.features, j):
		return "--features"
	}
	return ""
}

// takeWeight makes j the column of weights, and keeps the absent rows out of every guess about the other columns.
func (s *selection) takeWeight(j int) {
	s.weight, s.taken[j] = j, true
	s.surveyPresent()
}

// surveyPresent judges which columns are text by the rows that are not absent.
func (s *selection) surveyPresent() {
	for k, seen := range surveyColumns(s.presentSample(), len(s.columns)) {
		s.columns[k].text = seen.isText()
	}
}

func (s *selection) presentSample() []record {
	return slices.DeleteFunc(slices.Clone(s.sample), s.isAbsent)
}

func (s *selection) isAbsentLabel(text string) bool {
	return s.absent.has(text) && !s.options.lacksLabel(text)
}

// isAbsent reports whether r, or its class, has the weight 0.
func (s *selection) isAbsent(r record) bool {
	if s.label != noColumn && s.isAbsentLabel(r.cell(s.label)) {
		return true
	}
	if s.weight == noColumn {
		return false
	}
	cell := r.cell(s.weight)
	v, ok := anyNumber(cell)
	if !ok {
		v, ok = parseTruth(cell)
	}
	return ok && v == 0
}

// takeModelWeight takes column j, if there is one and it is free, for the one that weighted the model's rows.
func (s *selection) takeModelWeight(j int) {
	e := s.options.Expect
	switch {
	case j == noColumn || s.weight != noColumn || s.namedBy(j) != "":
	case e.Predicting:
		s.taken[j] = true
	default:
		s.takeWeight(j)
		s.weightName, s.notes = e.WeightName, append(s.notes, weightNote(s.columns[j].place()))
	}
}

func weightNote(place string) string {
	return "took " + place + " for the rows' weights, as in training"
}

// findWeightByPosition looks for the model's weights in a file without a header. If the file is the training file less
// that column, it gives the columns their names in training, and reports so.
func (s *selection) findWeightByPosition(e *Expectation) (renamed bool) {
	weights, trained := positions(e.WeightName), positions(append(slices.Clip(e.Features), e.LabelName)...)
	if weights == nil || s.weight != noColumn {
		return false
	}
	weight, width := weights[0], len(s.columns)
	if trained == nil {
		if weight < width && len(s.free()) > len(e.Features)+1 {
			s.takeModelWeight(weight)
		}
		return false
	}
	label, last := trained[len(trained)-1], max(weight, slices.Max(trained))
	if width != last {
		if width > last {
			s.takeModelWeight(weight)
		}
		return false
	}
	// One column is lacking: the weights, or a last one of labels.
	shifted := label
	if label > weight {
		shifted--
	}
	lacksWeight := s.holdsClasses(shifted)
	lacksLabel := e.Predicting && label == last && !s.columns[shifted].text &&
		all(numbersOf(columnOf(s.sample, weight)), func(v float64) bool { return v >= 0 })
	switch {
	case lacksLabel && !lacksWeight:
		s.takeModelWeight(weight)
	case lacksWeight && !lacksLabel && s.options.Features == nil:
		for j := weight; j < width; j++ {
			s.columns[j].name = defaultNameOf(j + 1)
		}
		return true
	}
	return false
}
