package dataset

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
)

// MaxClasses bounds the classes that are learned jointly.
const MaxClasses = 199

// Labeling is the classes that a run tells apart.
type Labeling struct {
	// Classes is the negative and the positive one, or more in sorted order.
	Classes []string
	// AgainstRest makes every label but the positive one negative.
	AgainstRest bool
}

// OneAgainstRest returns the labeling in which only this class is positive.
func OneAgainstRest(positive string) Labeling {
	return Labeling{[]string{"not " + positive, positive}, true}
}

// Choose sets the class positive against the others of classes, which are sorted.
// If positive is empty it keeps them all. Faults name field as its place.
func Choose(classes []string, field, positive string) (Labeling, error) {
	if positive == "" {
		return Labeling{Classes: classes}, nil
	}
	switch chosen := FindClass(classes, positive); {
	case chosen < 0:
		return Labeling{}, fault.Invalid(field, "%s is not a class; the classes are %s", fault.Quote(positive), fault.QuoteList(classes))
	case len(classes) == 2:
		return Labeling{Classes: []string{classes[1-chosen], classes[chosen]}}, nil
	default:
		return OneAgainstRest(classes[chosen]), nil
	}
}

// Find returns the class of a label, or -1.
func (l Labeling) Find(label string) int {
	if l.AgainstRest {
		return FindClass(l.Classes[1:], label) + 1
	}
	return FindClass(l.Classes, label)
}

// Resembles reports whether text looks like a label. The rest, against which one class is set, may be any that are
// of its kind: words, or whole numbers.
func (l Labeling) Resembles(text string) bool {
	if !l.AgainstRest {
		return l.Find(text) >= 0
	}
	v, numeric := Label{Text: text}.number()
	_, wanted := Label{Text: l.Classes[1]}.number()
	return l.Find(text) == 1 || numeric == wanted && v == math.Trunc(v)
}

// Unknown is the fault of a row whose label Find does not know.
func (l Labeling) Unknown(field string, row int, label string) error {
	return fault.InvalidRow(field, row, "the label %s is not one of the classes %s", fault.Quote(label), fault.QuoteList(l.Classes))
}

// Labeling returns the set's own classes, or with positive that one against the
// rest.
func (s *Set) Labeling(positive string) (Labeling, error) {
	if s.unlabelled != nil {
		return Labeling{}, s.unlabelled
	}
	classes := s.Classes
	if len(classes) == 1 {
		// The missing class is plain only for the conventional labels.
		switch classes[0] {
		case "-1", "0":
			classes = []string{classes[0], "1"}
		case "1":
			classes = []string{"-1", "1"}
		default:
			return Labeling{}, fault.Invalid("dataset", "every row has the label %s; there must be two classes, so check dataset.label", fault.Quote(classes[0]))
		}
	}
	if positive == "" && s.looksMeasured() {
		return Labeling{}, fault.Invalid("dataset", "%d rows have %d different labels (%s), which looks like a measurement or an id; "+
			"check dataset.label, or set one class against the rest with dataset.positive", len(s.Class), len(classes), fault.QuoteList(classes))
	}
	return Choose(classes, "dataset.positive", positive)
}

func (s *Set) looksMeasured() bool {
	const few = 20
	n, rows := len(s.Classes), len(s.Class)
	fractional := slices.ContainsFunc(s.Classes, func(class string) bool {
		v, ok := Label{Text: class}.number()
		return ok && v != math.Trunc(v)
	})
	// Codes for classes run on without wide gaps.
	least, numeric := Label{Text: s.Classes[0]}.number()
	most, _ := Label{Text: s.Classes[n-1]}.number()
	scattered := numeric && most-least > 2*float64(n)
	return n > MaxClasses || n > few && (fractional || 2*n > rows || scattered && 10*n > rows)
}
