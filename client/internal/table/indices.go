package table

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// This file lines a LIBSVM file up with a model. Some programs number features from 0 and some
// from 1, and a file of one sort would give a model of the other each value in the wrong place.

// matchModel chooses the indices of the model's features, or checks the user's choice of them.
func (s *sparse) matchModel(e *Expectation) error {
	if s.chosen != nil {
		names := mapped(s.chosen, strconv.Itoa)
		reordered := !slices.Equal(names, e.Features) && slices.Equal(distinct(names), distinct(e.Features))
		if err := e.checkCount(len(names)); err != nil || !reordered {
			return err
		}
		s.chosen, s.notes = nil, append(s.notes, reorderedNote)
	}
	for _, name := range e.Features {
		index, err := strconv.Atoi(name)
		if err != nil || index < 0 || index > maxFeatures {
			return e.missing(name)
		}
		s.chosen = append(s.chosen, index)
	}
	s.chosenByModel = s.options.Features == nil && s.chosen != nil
	s.refusesZero = s.chosenByModel && slices.Min(s.chosen) > 0 && !e.Training.FromZero && !s.ignored[0]
	return nil
}

var indexZero = regexp.MustCompile(`^[^#]*?(^|\s)0+:`)

// checkSample refuses an unexpected index 0 in sample, before any row has been handed out.
func (s *sparse) checkSample(sample []line) error {
	for _, l := range sample {
		if s.refusesZero && sparseRow.Match(l.text) && indexZero.Match(l.text) {
			return s.lines.wrap(l.number, s.unexpectedZero())
		}
	}
	return nil
}

func (s *sparse) unexpectedZero() error {
	return fmt.Errorf("there is an index 0, which the model lacks; if this file numbers the features from 0 "+
		"and the model's did from 1, pass %s; otherwise pass --ignore 0", s.featuresFlag(0))
}

// featuresFlag returns the flag that reads the model's features from index first on, unless their indices have gaps.
func (s *sparse) featuresFlag(first int) string {
	if len(s.chosen) != slices.Max(s.chosen)+1-min(1, slices.Min(s.chosen)) {
		return "--features with their indices here"
	}
	return fmt.Sprintf("--features %d-%d", first, first+len(s.chosen)-1)
}

// finish compares the indices of the whole file with the model's.
func (s *sparse) finish() error {
	if !s.chosenByModel {
		return nil
	}
	highest, last := s.highest, max(slices.Max(s.chosen), s.options.Expect.Training.LastIndex)
	for highest > 0 && s.ignored[highest] {
		highest--
	}
	if slices.Min(s.chosen) == 0 && s.lowest > 0 && highest == last+1 {
		return s.lines.misread(0, fmt.Errorf("the indices run from 1 to %d, and the model's from 0 to %d; "+
			"if this file numbers the same features from 1, pass %s; otherwise pass --ignore %d",
			highest, last, s.featuresFlag(1), highest))
	}
	if highest > last {
		s.notes = append(s.notes, fmt.Sprintf("left out the indices past %d, which the model lacks", last))
	}
	return nil
}

func findIndices(flag string, specs []string) ([]int, error) {
	var indices []int
	seen := map[int]bool{}
	for _, spec := range specs {
		first, last, ok := parseRange(strings.TrimSpace(spec))
		if !ok || last > maxFeatures {
			return nil, fmt.Errorf("%s: %s is not a LIBSVM index from 0 to %d, or a range of them",
				flag, fault.Quote(spec), maxFeatures)
		}
		for index := first; index <= last; index++ {
			if seen[index] {
				return nil, fmt.Errorf("%s names index %d twice", flag, index)
			}
			indices, seen[index] = append(indices, index), true
		}
	}
	return indices, nil
}
