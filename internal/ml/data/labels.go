package data

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Label is a row's class as the user gave it: Text, or Number if Text is empty.
type Label struct {
	Number float64
	Text   string
}

// NoLabel stands for a label that was not given. No user's label equals it.
var NoLabel = Label{Number: 1, Text: "none"}

// String returns the label's name.
func (l Label) String() string {
	if l.Text == "" {
		return label.OfNumber(l.Number)
	}
	return l.Text
}

// Check refuses a label that cannot be one.
func (l Label) Check(row int) error {
	switch {
	case l == NoLabel:
		return fault.InvalidRow(row, "the label is missing; set y or label")
	case !linear.Finite(l.Number):
		return fault.InvalidRow(row, "y is %v; a label must be finite", l.Number)
	case len(l.Text) > MaxLabelBytes:
		return fault.InvalidRow(row, "the label %s is longer than the limit of %d bytes", fault.Quote(l.Text), MaxLabelBytes)
	}
	return nil
}

// labelIndex numbers labels in the order in which they first appear.
type labelIndex struct {
	labels []Label
	index  map[Label]int32
}

func (li *labelIndex) add(l Label, row int) (int32, error) {
	if i, ok := li.index[l]; ok {
		return i, nil
	}
	if err := l.Check(row); err != nil {
		return 0, err
	}
	if len(li.labels) == MaxLabels {
		return 0, fault.TooLarge("", "more than %d different labels; are they a measurement or an id?", MaxLabels)
	}
	if li.index == nil {
		li.index = map[Label]int32{}
	}
	i := int32(len(li.labels))
	li.index[l], li.labels = i, append(li.labels, l)
	return i, nil
}

// sorted returns the classes in order, and the class of each numbered label.
func (li *labelIndex) sorted(c label.Case) (classes []string, renumber []int32) {
	names := make([]string, len(li.labels))
	for i, l := range li.labels {
		names[i] = l.String()
	}
	return label.Sort(names, c)
}

// SortClasses returns the classes that some labels spell, in order.
func SortClasses(labels []string, c label.Case) ([]string, error) {
	var index labelIndex
	for _, text := range labels {
		if text == "" {
			return nil, fault.Invalid("", "a class's name is empty")
		}
		if _, err := index.add(Label{Text: text}, fault.NoRow); err != nil {
			return nil, err
		}
	}
	classes, _ := index.sorted(c)
	return classes, nil
}

// MaxClasses bounds the classes that are learned jointly.
const MaxClasses = 4096

// Labeling returns the set's own classes, or with positive that one against the
// rest.
func (s *Set) Labeling(positive string, c label.Case) (label.Labeling, error) {
	if err := s.checkLabelled(); err != nil {
		return label.Labeling{}, err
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
	if positive == "" && looksMeasured(classes, len(s.Rows)) {
		return label.Labeling{}, fault.Invalid(fault.Data,
			"%d rows have %d different labels (%s), which looks like a measurement or an id; "+
				"check %v, or set one class against the rest with %v",
			len(s.Rows), len(classes), fault.QuoteList(classes), fault.Label, fault.Positive)
	}
	return label.Labeling{Classes: classes, Case: c}.Choose(positive)
}

func (s *Set) checkLabelled() error {
	if s.Unlabelled == nil && len(s.Rows) == 0 {
		return fault.Invalid(fault.Data, "every row has the weight 0")
	}
	return s.Unlabelled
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
	case n > MaxClasses || n >= 200 && scattered:
		return true
	case n > 20:
		return fractional || rowsEach < 2 || scattered && rowsEach < 10
	case n > 5:
		return fractional && rowsEach < 3 || scattered && rowsEach < 2
	}
	return n > 2 && fractional && rowsEach < 2
}
