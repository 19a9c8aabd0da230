package dataset

import (
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// Task is rows with the classes to tell apart. It never changes.
type Task struct {
	X            *kernel.Matrix
	FeatureNames []string
	Classes      []string // negative, then positive
	Y            []int8   // -1 or +1
}

// Task sets the class positive against the rest. If positive is empty there
// must be two classes, and the later one is positive.
func (s *Set) Task(positive string) (*Task, error) {
	classes, offset := s.Classes, 0
	if len(classes) == 1 {
		// The missing class is plain only for the conventional labels.
		switch classes[0] {
		case "-1", "0":
			classes = []string{classes[0], "1"}
		case "1":
			classes, offset = []string{"-1", "1"}, 1
		default:
			return nil, fault.Invalid("dataset", "every row has the label %s; there must be two classes", fault.Quote(classes[0]))
		}
	}
	chosen := 1
	if positive != "" {
		if chosen = FindClass(classes, positive); chosen < 0 {
			return nil, fault.Invalid("dataset.positive", "%s is not a class; the classes are %s", fault.Quote(positive), fault.QuoteList(classes))
		}
	} else if len(classes) > 2 {
		return nil, fault.Invalid("dataset", "there are %d classes (%s); set one against the rest with dataset.positive", len(classes), fault.QuoteList(classes))
	}
	negative := "not " + classes[chosen]
	if len(classes) == 2 {
		negative = classes[1-chosen]
	}
	y := slices.Repeat([]int8{-1}, len(s.Class))
	for i, class := range s.Class {
		if int(class)+offset == chosen {
			y[i] = 1
		}
	}
	return &Task{X: s.X, FeatureNames: s.FeatureNames, Classes: []string{negative, classes[chosen]}, Y: y}, nil
}
