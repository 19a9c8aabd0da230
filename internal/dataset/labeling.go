package dataset

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
)

// MaxClasses bounds the classes that are learned jointly.
const MaxClasses = 199

// Labeling is the classes that a run tells apart.
type Labeling = label.Labeling

// Labeling returns the set's own classes, or with positive that one against the
// rest.
func (s *Set) Labeling(positive string, c label.Case) (Labeling, error) {
	if s.unlabelled != nil {
		return Labeling{}, s.unlabelled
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
			return Labeling{}, fault.Invalid("dataset",
				"every row has the label %s; there must be two classes, so check dataset.label", fault.Quote(classes[0]))
		}
	}
	if positive == "" && looksMeasured(classes, len(s.Class)) {
		return Labeling{}, fault.Invalid("dataset",
			"%d rows have %d different labels (%s), which looks like a measurement or an id; "+
				"check dataset.label, or set one class against the rest with dataset.positive",
			len(s.Class), len(classes), fault.QuoteList(classes))
	}
	return Labeling{Classes: classes, Case: c}.Choose("dataset.positive", positive)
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
