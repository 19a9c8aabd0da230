package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
)

const chooseLabel = "choose the column of classes with --label"

// classes numbers labels in the order in which they appear.
type classes struct {
	rule       label.Case // if unset, labels that only resemble each other are refused
	names      []string
	lines      []int // where each was first seen
	bySpelling map[string]int
	byKey      map[string]int
}

func newClasses(options Options) *classes {
	c := &classes{rule: options.LabelCase, bySpelling: map[string]int{}, byKey: map[string]int{}}
	if len(options.Classes.Classes) > 0 {
		c.rule = label.KeepCase // Each spelling is matched to the known classes by itself.
	}
	return c
}

func (c *classes) find(text string, line int) (int, error) {
	if class, ok := c.bySpelling[text]; ok {
		return class, nil
	}
	if len(c.bySpelling) == data.MaxLabels {
		return 0, fmt.Errorf("the labels are past the limit of %d different ones; %s", data.MaxLabels, chooseLabel)
	}
	text = strings.Clone(text) // It is part of the whole line's text.
	// Labels such as 1 and 1.0 are one class, which goes by its first spelling.
	key := cmp.Or(c.rule, label.FoldCase).Key(text)
	class, known := c.byKey[key]
	if !known {
		class = len(c.names)
		c.byKey[key], c.names, c.lines = class, append(c.names, text), append(c.lines, line)
	} else if c.rule == label.CaseUnset && label.Key(text) != label.Key(c.names[class]) {
		return 0, twoSpellings(text, c.names[class], c.lines[class])
	}
	c.bySpelling[text] = class
	return class, nil
}

// placeholder returns the only class that is no number, if it may stand for a gap as a dash does, and the user has not
// said that it is a class. Otherwise it returns -1.
func (c *classes) placeholder(options Options) int {
	isText := func(name string) bool { return !isNumber(name) }
	i := slices.IndexFunc(c.names, isText)
	if i < 0 || len(c.names) < 3 || slices.ContainsFunc(c.names[i+1:], isText) || !cell.IsGapAmongValues(c.names[i]) ||
		options.Expect != nil || options.OnlyKept || options.namesClass(c.names[i]) || slices.Contains(options.AbsentLabels, c.names[i]) {
		return -1
	}
	return i
}

// knownClasses follows how a file spells classes that were known beforehand, so
// that no label is taken for another without a word.
type knownClasses struct {
	label.Labeling
	exact  occurrence // the first label that is the positive class as it stands
	folded occurrence // the first label that only resembles a class
	seen   []string   // the first few labels, which need not be matched again
}

type occurrence struct {
	label string
	line  int // 0 if there has been none
}

func (k *knownClasses) add(text string, line int) error {
	settled := k.Case != label.CaseUnset || !k.AgainstRest && k.folded.line > 0
	if len(k.Classes) == 0 || settled || slices.Contains(k.seen, text) {
		return nil
	}
	const mostSeen = 16
	if len(k.seen) < mostSeen {
		k.seen = append(k.seen, strings.Clone(text))
	}
	class, folded := k.Match(text)
	this, other := &k.exact, k.folded
	if folded {
		this, other = &k.folded, k.exact
	}
	if this.line > 0 || !folded && class != 1 {
		return nil
	}
	*this = occurrence{strings.Clone(text), line}
	// Any label may be one of the rest, so with both spellings the classes do not settle it.
	if k.AgainstRest && other.line > 0 {
		return twoSpellings(text, other.label, other.line)
	}
	return nil
}

func (k *knownClasses) notes() []string {
	if k.folded.line == 0 {
		return nil
	}
	return []string{fmt.Sprintf("took the label %s for the class %s, and others likewise; "+
		"--label-case keep tells them apart",
		fault.Quote(k.folded.label), fault.Quote(k.Classes[k.Find(k.folded.label)]))}
}

func twoSpellings(here, earlier string, line int) error {
	return fmt.Errorf("the label is %s here and %s on line %d; "+
		"pass --label-case fold if they are one class, or --label-case keep if two",
		fault.Quote(here), fault.Quote(earlier), line)
}

// lacksLabel reports whether text is a gap in the column of labels. One such as NA is a class if the user says so.
func (o *Options) lacksLabel(text string) bool {
	return isMissing(text) && (text == "" || !o.namesClass(text))
}

func (o *Options) namesClass(text string) bool {
	return label.Labeling{Classes: slices.Concat(o.KeepLabels, o.Classes.Classes), Case: o.LabelCase}.Find(text) >= 0
}

func checkLabel(text string) error {
	switch {
	case !utf8.ValidString(text):
		return fmt.Errorf("the label %s is not UTF-8; save the file as UTF-8", fault.Quote(text))
	// Two stray quotes would make one label of all the rows between them.
	case strings.Contains(text, "\n"):
		return fmt.Errorf("the label %s runs over several lines; is a quote left open?", fault.Quote(text))
	case strings.HasPrefix(text, "#") && spreadsheetError.MatchString(text) && !isMissing(text):
		return fmt.Errorf("the label %s is a spreadsheet's error; mend the formula", fault.Quote(text))
	case len(text) > data.MaxLabelBytes:
		return fmt.Errorf("the label is past the limit of %d bytes; %s", data.MaxLabelBytes, chooseLabel)
	}
	return nil
}
