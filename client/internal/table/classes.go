package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
)

// classes numbers labels in the order in which they appear.
type classes struct {
	rule       label.Case // if unset, labels that only resemble each other are refused
	names      []string
	lines      []int // where each was first seen
	bySpelling map[string]int
	byKey      map[string]int
}

func (c *classes) find(text string, line int) (int, error) {
	if class, ok := c.bySpelling[text]; ok {
		return class, nil
	}
	if len(c.bySpelling) == data.MaxLabels {
		return 0, fmt.Errorf("the labels are past the limit of %d different ones; choose the column of classes with --label", data.MaxLabels)
	}
	if c.bySpelling == nil {
		c.bySpelling, c.byKey = map[string]int{}, map[string]int{}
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

func twoSpellings(here, earlier string, line int) error {
	return fmt.Errorf("the label is %s here and %s on line %d; "+
		"pass --label-case fold if they are one class, or --label-case keep if two",
		fault.Quote(here), fault.Quote(earlier), line)
}

// lacksLabel reports whether cell is a gap in the column of labels. One such as NA is a class if the user says so.
func (o *Options) lacksLabel(cell string) bool {
	if !isMissing(cell) {
		return false
	}
	named := slices.Concat(o.KeepLabels, o.Classes.Classes)
	return cell == "" || label.Labeling{Classes: named, Case: o.LabelCase}.Find(cell) < 0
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
		return fmt.Errorf("the label is past the limit of %d bytes; choose the column of classes with --label", data.MaxLabelBytes)
	}
	return nil
}
