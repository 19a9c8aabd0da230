package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
)

// absentLabels recognises the labels whose class weight is 0.
type absentLabels struct {
	// all has those labels and then the known classes, so that a class is not taken for a label that it only resembles.
	all   label.Labeling
	count int
	seen  map[string]bool
}

func newAbsentLabels(o Options) absentLabels {
	all := label.Labeling{Classes: slices.Concat(o.AbsentLabels, o.Classes.Classes), Case: cmp.Or(o.LabelCase, o.Classes.Case)}
	return absentLabels{all: all, count: len(o.AbsentLabels), seen: map[string]bool{}}
}

func (a *absentLabels) has(text string) bool {
	if a.count == 0 {
		return false
	}
	absent, known := a.seen[text]
	if known {
		return absent
	}
	class := a.all.Find(text)
	absent = 0 <= class && class < a.count
	if len(a.seen) < data.MaxLabels && len(text) <= data.MaxLabelBytes {
		a.seen[strings.Clone(text)] = absent
	}
	return absent
}

// emptied returns the row that stands for r if its label is absent. The server checks that such a label occurs, so the
// row keeps it, and has a weight that does not hide it.
func (r Row) emptied() Row {
	clear(r.X)
	return Row{Line: r.Line, X: r.X, Label: r.Label, Weight: 1, Absent: true}
}
