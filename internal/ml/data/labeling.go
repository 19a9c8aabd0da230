package data

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
)

// MaxClasses bounds the classes that are learned jointly.
const MaxClasses = 199

// Labeling returns the set's own classes, or with positive that one against the
// rest.
func (s *Set) Labeling(positive string, c label.Case) (label.Labeling, error) {
	if s.Unlabelled != nil {
		return label.Labeling{}, s.Unlabelled
	}
	classes, _ := label.Sort(s.Classes, c)
	if len(classes) == 1 {
		// The missing class is plain only for the conventional labels.
		switch classes[0] {
		case "-1", "0":
			classes = []string{classes[0], "1"}
		case "1":
			classes = []string{"-1", "1"}
		default:
			return label.Labeling{}, fault.Invalid(fault.Data,
				"every row has the label %s; there must be two classes, so check %v", fault.Quote(classes[0]), fault.Label)
		}
	}
	if positive == "" && looksMeasured(classes, len(s.Class)) {
		return label.Labeling{}, fault.Invalid(fault.Data,
			"%d rows have %d different labels (%s), which looks like a measurement or an id; "+
				"check %v, or set one class against the rest with %v",
			len(s.Class), len(classes), fault.QuoteList(classes), fault.Label, fault.Positive)
	}
	return label.Labeling{Classes: classes, Case: c}.Choose(positive)
}

// looksMeasured judges sorted classes. The fewer they are, the more it takes.
func looksMeasured(classes []string, rows int) bool {
	n := len(classes)
	fractional := slices.ContainsFunc(classes, func(class string) bool {
		v, _ := label.Number(class)
		return v != math.Trunc(v)
	})
	// Codes for classes run on without wide gaps.
	least, numeric := label.Number(classes[0])
	most, _ := label.Number(classes[n-1])
	scattered := numeric && most-least > 2*float64(n)
	rowsEach := rows / n
	switch {
	case n > MaxClasses:
		return true
	case n > 20:
		return fractional || rowsEach < 2 || scattered && rowsEach < 10
	case n > 5:
		return fractional && rowsEach < 3 || scattered && rowsEach < 2
	}
	return n > 2 && fractional && rowsEach < 2
}
