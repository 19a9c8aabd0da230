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

// indices returns the LIBSVM indices of the model's features, or checks the user's choice of them.
func (e *Expectation) indices(chosen []int) (indices []int, notes []string, err error) {
	if chosen != nil {
		names := make([]string, len(chosen))
		for k, index := range chosen {
			names[k] = strconv.Itoa(index)
		}
		if err := e.checkCount(len(chosen)); err != nil || !e.isReordered(names) {
			return chosen, nil, err
		}
		notes = []string{reorderedNote}
	}
	for _, name := range e.Features {
		index, err := strconv.Atoi(name)
		if err != nil || index < 0 || index > maxFeatures {
			return nil, nil, e.missing(name)
		}
		indices = append(indices, index)
	}
	return indices, notes, nil
}

// numbering is how a model's indices run. It is checked only where the user has not listed the file's.
type numbering struct {
	fromZero    bool
	last        int
	features    int
	refusesZero bool
}

func newNumbering(indices []int, e *Expectation, ignoresZero bool) *numbering {
	n := &numbering{fromZero: slices.Min(indices) == 0, last: slices.Max(indices), features: len(indices)}
	n.refusesZero = !n.fromZero && !e.Training.FromZero && !ignoresZero
	return n
}

var indexZero = regexp.MustCompile(`^[^#]*?(^|\s)0+:`)

// checkSample finds index 0 before any row has been handed out, if it can.
func (n *numbering) checkSample(lines *lines, sample []line) error {
	if !n.refusesZero {
		return nil
	}
	for _, l := range sample {
		if sparseRow.Match(l.text) && indexZero.Match(l.text) {
			return lines.wrap(l.number, n.unexpectedZero())
		}
	}
	return nil
}

func (n *numbering) unexpectedZero() error {
	return fmt.Errorf("there is an index 0, which the model lacks; if this file numbers the features from 0 "+
		"and the model's did from 1, pass %s; otherwise pass --ignore 0", n.flag(0))
}

// flag returns the --features that reads the model's features from this index on, if they are all there.
func (n *numbering) flag(first int) string {
	whole := n.last
	if n.fromZero {
		whole++
	}
	if n.features != whole {
		return "--features with their indices here"
	}
	return fmt.Sprintf("--features %d-%d", first, first+n.features-1)
}

// checkRange judges the indices of a whole file, and returns a note on any that are past the model's.
func (n *numbering) checkRange(lowest, highest int, e *Expectation) (notes []string, err error) {
	last := max(n.last, e.Training.LastIndex)
	switch {
	case highest <= last:
		return nil, nil
	case n.fromZero && lowest > 0 && highest == last+1:
		return nil, fmt.Errorf("the indices run from 1 to %d, and the model's from 0 to %d; "+
			"if this file numbers the same features from 1, pass %s; otherwise pass --ignore %d",
			highest, last, n.flag(1), highest)
	}
	return []string{fmt.Sprintf("left out the indices past %d, which the model lacks", last)}, nil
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
