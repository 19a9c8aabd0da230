package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
)

// matrixClasses is the most classes whose confusion matrix is recorded whole: as many as a model that is not large has.
const matrixClasses = 199

const unknownLabel = "(not the model's)"

// cell is a row's class and the one predicted for it. The class after the model's last stands for any other label.
type cell struct{ label, predicted int }

// confusion counts the rows in each cell that has any.
type confusion struct {
	classes []string
	counts  map[cell]int64
}

func (c confusion) name(class int) string {
	if class == len(c.classes) {
		return unknownLabel
	}
	return c.classes[class]
}

// sorted returns the cells that have rows, from the fullest down.
func (c confusion) sorted() []cell {
	return slices.SortedFunc(maps.Keys(c.counts), func(a, b cell) int {
		return cmp.Or(cmp.Compare(c.counts[b], c.counts[a]), a.label-b.label, a.predicted-b.predicted)
	})
}

// confusion adds the matrix of the model's own classes, or of very many the cells that have rows.
func (r *record) confusion(c confusion) {
	if len(c.classes) > matrixClasses {
		cells := slices.DeleteFunc(c.sorted(), func(at cell) bool { return at.label == len(c.classes) })
		r.objects("confusion_cells", len(cells), func(i int) {
			r.text("label", c.name(cells[i].label))
			r.text("class", c.name(cells[i].predicted))
			r.int("rows", c.counts[cells[i]])
		})
		return
	}
	matrix := make([][]int64, len(c.classes))
	for label := range matrix {
		for predicted := range c.classes {
			matrix[label] = append(matrix[label], c.counts[cell{label, predicted}])
		}
	}
	r.nested("confusion", matrix)
}

// confusionMatrix writes a table of the labelled rows, with a line for unknown labels if withUnknown.
func (s *summary) confusionMatrix(c confusion, labelled int64, withUnknown bool) {
	var g grid
	g.add(`label \ predicted`, widest(c.classes, nameWidth)+2)
	for _, class := range c.classes {
		g.add(Clip(class, numberWidth+4), len(fmt.Sprint(labelled)))
	}
	s.WriteString("\n  " + g.header())
	for label := 0; label < len(c.classes) || label == len(c.classes) && withUnknown; label++ {
		cells := []string{clipName(c.name(label))}
		for predicted := range c.classes {
			cells = append(cells, fmt.Sprint(c.counts[cell{label, predicted}]))
		}
		s.WriteString("  " + g.row(cells...))
	}
}

// commonestErrors stands in for a matrix that is too big to read.
func (s *summary) commonestErrors(c confusion) {
	wrong := slices.DeleteFunc(c.sorted(), func(at cell) bool { return at.label == at.predicted })
	if len(wrong) > 0 {
		s.list("confused", len(wrong), func(i int) string {
			at := wrong[i]
			return humanize.Comma(c.counts[at]) + " of " + clipName(c.name(at.label)) + " as " + clipName(c.name(at.predicted))
		})
	}
}
