package wire

import (
	"cmp"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// columnsOf returns the columns of d, or nil if it is no table.
func columnsOf(d *pb.Dataset) []*pb.Column {
	if d.GetPacked() != nil {
		return d.GetPacked().GetColumns()
	}
	return d.GetTable().GetColumns()
}

func isTable(d *pb.Dataset) bool { return d.GetTable() != nil || len(columnsOf(d)) > 0 }

func tableRows(t *pb.Table) int {
	if len(t.GetColumns()) == 0 {
		return 0
	}
	return max(len(t.GetColumns()[0].GetNumbers()), len(t.GetColumns()[0].GetText()))
}

// startTable makes the set a table with the columns of d, whose rows are in a field.
func (b *SetBuilder) startTable(d *pb.Dataset, field fault.Place) error {
	given := columnsOf(d)
	field += ".columns"
	switch {
	case len(given) == 0:
		return fault.Invalid(field, "there are none")
	case len(b.names) > 0:
		return fault.Invalid(field, "they have their own names, so leave out feature_names")
	case isSparse(d):
		return fault.Invalid(field, "a table cannot be sparse")
	}
	if err := b.lease.CheckFeatures(field, float64(len(given))); err != nil {
		return err
	}
	b.columns = b.builder.Table(len(given))
	for j, c := range given {
		if (c.GetName() == "") != (given[0].GetName() == "") {
			return fault.Invalid(field, "name them all, or none")
		} else if c.GetName() != "" {
			b.names = append(b.names, c.GetName())
		}
		if err := cmp.Or(checkEnum(field, c.GetKind()), checkEnum(field, c.GetDateOrder())); err != nil {
			return err
		}
		b.columns[j].Kind, b.columns[j].Order = cell.Kind(c.GetKind()), cell.DateOrder(c.GetDateOrder())
	}
	return fault.At(field, data.CheckNames(b.names))
}

// eachTableRow is like eachRow for a table. The cells of its text are those that the builder gives them.
func (b *SetBuilder) eachTableRow(d *pb.Dataset, field fault.Place, first int, visit func(data.Row) error) error {
	if err := b.checkColumns(d, field+".columns"); err != nil {
		return err
	}
	// Each column's text, as cells. Those of a packed table are then found by their indices.
	cells, size := make([][]float64, len(b.columns)), 0
	for j, c := range columnsOf(d) {
		for _, text := range c.GetText() {
			v, isNew := b.builder.Intern(j, text)
			if cells[j] = append(cells[j], v); isNew {
				size += 96 + len(text)
			}
		}
	}
	if err := b.lease.Take(field, float64(size)); err != nil {
		return err
	}
	if d.GetPacked() == nil {
		return fault.At(field, b.eachListedRow(d.GetTable(), cells, field, visit))
	}
	row, own := first, make([]float64, len(cells))
	return fault.At(field, eachPacked(d.GetPacked(), field, first, true, func(r data.Row) error {
		if len(r.X) != len(cells) || r.Indices != nil {
			return fault.Invalid(field+".features", "a table of %d columns takes dense rows of as many", len(cells))
		}
		r.X = own[:copy(own, r.X)]
		for j, v := range r.X {
			switch {
			case math.IsNaN(v):
			case cells[j] == nil:
				b.builder.NoteNumbers(j)
			case v != math.Trunc(v) || v < 0 || v >= float64(len(cells[j])):
				return fault.InvalidRow(row, "x[%d] is %v, which is not an index into the column's %d texts", j, v, len(cells[j]))
			default:
				r.X[j] = cells[j][int(v)]
			}
		}
		row++
		return visit(r)
	}))
}

func (b *SetBuilder) checkColumns(d *pb.Dataset, field fault.Place) error {
	given, rows := columnsOf(d), rowCount(d)
	if len(given) != len(b.columns) && (len(given) > 0 || d.GetPacked() == nil) {
		return fault.Invalid(field, "there are %d, but the first part has %d", len(given), len(b.columns))
	}
	for j, c := range given {
		numbers, texts := len(c.GetNumbers()), len(c.GetText())
		kind, order := cell.Kind(c.GetKind()), cell.DateOrder(c.GetDateOrder())
		switch own := b.columns[j]; {
		case c.GetName() != "" && (b.names == nil || c.GetName() != b.names[j]),
			kind != cell.AnyKind && kind != own.Kind, order != cell.AnyOrder && order != own.Order:
			return fault.Invalid(field, "column %d is not as the first part describes it", j)
		case d.GetPacked() != nil && numbers > 0:
			return fault.Invalid(field, "column %d has numbers, which belong in x", j)
		case numbers > 0 && texts > 0:
			return fault.Invalid(field, "column %d has both numbers and text; set only one", j)
		case d.GetPacked() == nil && numbers+texts != rows:
			return fault.Invalid(field, "column %d has %d cells, but column 0 has %d", j, numbers+texts, rows)
		}
	}
	return nil
}

func (b *SetBuilder) eachListedRow(t *pb.Table, cells [][]float64, field fault.Place, visit func(data.Row) error) error {
	rows, labels, groups, weights := tableRows(t), t.GetLabels(), t.GetGroups(), t.GetWeights()
	for i, n := range []int{len(labels), len(groups), len(weights)} {
		if n != 0 && n != rows {
			return fault.Invalid(field+[]fault.Place{".labels", ".groups", ".weights"}[i], "there are %d, for %d rows", n, rows)
		}
	}
	for j, c := range t.GetColumns() {
		if numbers := c.GetNumbers(); len(numbers) > 0 {
			cells[j] = numbers
		}
		if slices.ContainsFunc(c.GetNumbers(), linear.Finite) {
			b.builder.NoteNumbers(j)
		}
	}
	x := make([]float64, len(cells))
	for i := range rows {
		r := data.Row{X: x, Label: textAt(labels, i), Group: textAt(groups, i)}
		for j := range x {
			x[j] = cells[j][i]
		}
		if len(weights) > 0 {
			r.Weight = &weights[i]
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

func textAt(list []string, i int) data.Label {
	if len(list) == 0 || list[i] == "" {
		return data.NoLabel
	}
	return data.Label{Text: list[i]}
}
