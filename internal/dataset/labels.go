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
	if !kernel.Finite(label.Number) {
		return 0, fault.InvalidRow(field, row, "y is %v; a label must be finite", label.Number)
	}
	if len(li.labels) == MaxClasses {
		return 0, fault.TooLarge(field, "more than %d different labels; are they a measurement or an id?", MaxClasses)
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
		switch v, _ := label.number(); {
		case numeric:
			keys[i] = Label{v, numberName(v)}
		case label.Text == "":
			keys[i] = Label{Text: numberName(v)}
		default:
			keys[i] = Label{Text: label.Text}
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
