package table

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
)

// LabelCase says whether labels that differ only in case, in the width of their letters or by a final full stop
// are one class.
type LabelCase int

// The choices. With AskCase such labels are refused.
const (
	AskCase LabelCase = iota
	FoldCase
	KeepCase
)

// classes numbers labels in the order in which they appear.
type classes struct {
	rule       LabelCase
	names      []string
	lines      []int // where each was first seen
	bySpelling map[string]int
	byFolded   map[string]int
}

func (c *classes) find(label string, line int) (int, error) {
	if class, ok := c.bySpelling[label]; ok {
		return class, nil
	}
	if len(c.bySpelling) == dataset.MaxLabels {
		return 0, fmt.Errorf("the labels are past the limit of %d different ones; choose the column of classes with --label", dataset.MaxLabels)
	}
	if c.bySpelling == nil {
		c.bySpelling, c.byFolded = map[string]int{}, map[string]int{}
	}
	label = strings.Clone(label) // It is part of the whole line's text.
	// Labels such as 1 and 1.0 are one class, which goes by its first spelling.
	folded := strings.ToLower(strings.TrimSuffix(norm.NFKC.String(label), "."))
	v, numeric := parsePlain(label, DecimalPoint)
	if numeric {
		folded = fmt.Sprint(v + 0)
	}
	class, known := c.byFolded[folded]
	if known && !numeric && c.rule == AskCase {
		return 0, fmt.Errorf("the label is %s here and %s on line %d; pass --label-case fold if they are one class, or --label-case keep if two",
			fault.Quote(label), fault.Quote(c.names[class]), c.lines[class])
	}
	if !known || !numeric && c.rule == KeepCase {
		class = len(c.names)
		c.byFolded[folded], c.names, c.lines = class, append(c.names, label), append(c.lines, line)
	}
	c.bySpelling[label] = class
	return class, nil
}

func checkLabel(label string) error {
	switch {
	case !utf8.ValidString(label):
		return fmt.Errorf("the label %s is not UTF-8; save the file as UTF-8", fault.Quote(label))
	// Two stray quotes would make one label of all the rows between them.
	case strings.Contains(label, "\n"):
		return fmt.Errorf("the label %s runs over several lines; is a quote left open?", fault.Quote(label))
	case len(label) > dataset.MaxLabelBytes:
		return fmt.Errorf("the label is past the limit of %d bytes; choose the column of classes with --label", dataset.MaxLabelBytes)
	}
	return nil
}
