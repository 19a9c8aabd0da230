package label

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
)

// Labeling is the classes that a run tells apart.
type Labeling struct {
	// Classes is the negative and the positive one, or more in sorted order.
	Classes []string
	// AgainstRest makes every label but the positive one negative.
	AgainstRest bool
	Case        Case
}

// OneAgainstRest returns the labeling in which only this class is positive.
func OneAgainstRest(positive string, c Case) Labeling {
	return Labeling{Classes: []string{"not " + positive, positive}, AgainstRest: true, Case: c}
}

// Choose sets the class positive against the other classes of l. If positive is
// empty it keeps them all.
func (l Labeling) Choose(positive string) (Labeling, error) {
	if positive == "" {
		return l, nil
	}
	chosen := l.Find(positive)
	if chosen < 0 {
		return Labeling{}, fault.Invalid("", "%s is not a class; the classes are %s",
			fault.Quote(positive), fault.QuoteList(l.Classes))
	}
	if len(l.Classes) == 2 {
		return Labeling{Classes: []string{l.Classes[1-chosen], l.Classes[chosen]}, Case: l.Case}, nil
	}
	if only(l.Classes, l.Classes[chosen], FoldedKey) < 0 {
		// One of the rest resembles the positive class, and must stay negative in later data too.
		l.Case = KeepCase
	}
	return OneAgainstRest(l.Classes[chosen], l.Case), nil
}

// Find returns the class of a label, or -1.
func (l Labeling) Find(label string) int {
	class, _ := l.Match(label)
	return class
}

// Match is like Find, and also reports whether it took [FoldedKey] to find the class.
func (l Labeling) Match(label string) (class int, folded bool) {
	if !l.AgainstRest {
		return match(l.Classes, label, l.Case)
	}
	class, folded = match(l.Classes[1:], label, l.Case)
	return class + 1, folded
}

func match(classes []string, label string, c Case) (class int, folded bool) {
	if class = slices.Index(classes, label); class >= 0 || label == "" {
		return class, false
	}
	if class = only(classes, label, Key); class >= 0 || c == KeepCase {
		return class, false
	}
	class = only(classes, label, FoldedKey)
	return class, class >= 0
}

// only returns the one class that has the key of label, or -1 if none or several do.
func only(classes []string, label string, key func(string) string) int {
	wanted := key(label)
	matches := func(class string) bool { return key(class) == wanted }
	i := slices.IndexFunc(classes, matches)
	if i >= 0 && slices.ContainsFunc(classes[i+1:], matches) {
		return -1
	}
	return i
}

// Resembles reports whether text may be one of l's labels, if case is folded. Against
// the rest, so may any text of the positive class's kind: a word, or a whole number.
func (l Labeling) Resembles(text string) bool {
	l.Case = FoldCase
	if !l.AgainstRest {
		return l.Find(text) >= 0
	}
	v, numeric := Number(text)
	_, wanted := Number(l.Classes[1])
	return l.Find(text) == 1 || text == l.Classes[0] || numeric == wanted && v == math.Trunc(v)
}

// Unknown is the fault of a row whose label Find does not know.
func (l Labeling) Unknown(row int, label string) error {
	return fault.InvalidRow(row, "the label %s is not one of the classes %s",
		fault.Quote(label), fault.QuoteList(l.Classes))
}
