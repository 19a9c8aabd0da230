package dataset

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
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
		return numberName(l.Number)
	}
	return l.Text
}

// Check refuses a label that cannot be one.
func (l Label) Check(field string, row int) error {
	switch {
	case l == NoLabel:
		return MissingLabel(field, row)
	case !kernel.Finite(l.Number):
		return fault.InvalidRow(field, row, "y is %v; a label must be finite", l.Number)
	case len(l.Text) > MaxLabelBytes:
		return fault.InvalidRow(field, row, "the label %s is longer than the limit of %d bytes", fault.Quote(l.Text), MaxLabelBytes)
	}
	return nil
}

// number returns the finite number that the label is or spells.
func (l Label) number() (float64, bool) {
	if l.Text == "" {
		return l.Number, true
	}
	// ParseFloat also takes Go's hexadecimal and underscore forms, which in a
	// label are names.
	v, err := strconv.ParseFloat(l.Text, 64)
	return v, err == nil && kernel.Finite(v) && !strings.ContainsAny(l.Text, "xX_")
}

// numberName gives each number one spelling.
func numberName(v float64) string {
	if v == 0 {
		return "0" // and never "-0"
	}
	if size := math.Abs(v); size < 1e-6 || size >= 1e21 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// labelIndex numbers labels in the order in which they first appear.
type labelIndex struct {
	labels []Label
	index  map[Label]int32
}

func (li *labelIndex) add(label Label, field string, row int) (int32, error) {
	if i, ok := li.index[label]; ok {
		return i, nil
	}
	if err := label.Check(field, row); err != nil {
		return 0, err
	}
	if len(li.labels) == MaxLabels {
		return 0, fault.TooLarge(field, "more than %d different labels; are they a measurement or an id?", MaxLabels)
	}
	if li.index == nil {
		li.index = map[Label]int32{}
	}
	i := int32(len(li.labels))
	li.index[label], li.labels = i, append(li.labels, label)
	return i, nil
}

// sorted returns the classes in order, and the class of each numbered label.
func (li *labelIndex) sorted() (classes []string, renumber []int32) {
	numeric := !slices.ContainsFunc(li.labels, func(l Label) bool { _, ok := l.number(); return !ok })
	keys := make([]Label, len(li.labels))
	for i, label := range li.labels {
		keys[i] = Label{Text: label.String()}
		if v, _ := label.number(); numeric {
			keys[i] = Label{v, numberName(v)}
		}
	}
	compare := func(a, b Label) int {
		return cmp.Or(
			cmp.Compare(a.Number, b.Number),
			cmp.Compare(strings.ToLower(a.Text), strings.ToLower(b.Text)),
			cmp.Compare(a.Text, b.Text))
	}
	distinct := slices.Compact(slices.SortedFunc(slices.Values(keys), compare))
	for _, key := range distinct {
		classes = append(classes, key.Text)
	}
	for _, key := range keys {
		class, _ := slices.BinarySearchFunc(distinct, key, compare)
		renumber = append(renumber, int32(class))
	}
	return classes, renumber
}

// SortClasses returns the classes that some labels spell, in order.
func SortClasses(field string, labels []string) ([]string, error) {
	var index labelIndex
	for _, label := range labels {
		if label == "" {
			return nil, fault.Invalid(field, "a class's name is empty")
		}
		if _, err := index.add(Label{Text: label}, field, fault.NoRow); err != nil {
			return nil, err
		}
	}
	classes, _ := index.sorted()
	return classes, nil
}

// FindClass returns the index of the class that name spells, or -1. Failing an
// exact match it accepts the same number, or the only match in another case.
func FindClass(classes []string, name string) int {
	if i := slices.Index(classes, name); i >= 0 || name == "" {
		return i
	}
	if v, ok := (Label{Text: name}).number(); ok {
		return slices.Index(classes, numberName(v))
	}
	matches := func(class string) bool { return strings.EqualFold(class, name) }
	i := slices.IndexFunc(classes, matches)
	if i >= 0 && slices.ContainsFunc(classes[i+1:], matches) {
		return -1
	}
	return i
}
