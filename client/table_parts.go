package client

import (
	"encoding/binary"
	"math"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// textBytes is what a text takes in a part beside its own bytes. It is enough for the server's memory too.
const textBytes = 8

// cutTable takes the first rows out of table, which it may change. rest is table, or nil if no rows are left.
func cutTable(table *pb.Table, most int) (part, rest *pb.Table) {
	if table == nil {
		return nil, nil
	}
	rows, total := 0, tableRows(table.Columns)
	for size := 0; rows < min(total, most) && (rows == 0 || size < partBytes); rows++ {
		size += 8 + lengthAt(table.Labels, rows) + lengthAt(table.Groups, rows)
		for _, c := range table.Columns {
			size += textBytes + lengthAt(c.GetText(), rows)
		}
	}
	last := rows == total
	if last {
		rows++ // This is enough of any surplus to be refused.
	}
	part = &pb.Table{Labels: cut(&table.Labels, rows), Groups: cut(&table.Groups, rows), Weights: cut(&table.Weights, rows)}
	table.Columns = slices.Clone(table.Columns)
	for j, c := range table.Columns {
		own, left := shallowCopy(c), shallowCopy(c)
		own.Numbers, own.Text = cut(&left.Numbers, rows), cut(&left.Text, rows)
		part.Columns, table.Columns[j] = append(part.Columns, own), left
	}
	if last {
		return part, nil
	}
	return part, table
}

func lengthAt(texts []string, i int) int {
	if i >= len(texts) {
		return 0
	}
	return len(texts[i])
}

// cut takes up to n values from the start of a slice.
func cut[T any](from *[]T, n int) []T {
	taken := (*from)[:min(n, len(*from))]
	*from = (*from)[len(taken):]
	return taken
}

// packedText gives each part of a packed table just the texts that its rows use.
type packedText struct {
	columns []*pb.Column
	places  [][]int32 // for each text of each column, 1 more than its index in the part, or 0
}

func hasText(columns []*pb.Column) bool {
	return slices.ContainsFunc(columns, func(c *pb.Column) bool { return len(c.GetText()) > 0 })
}

// newPackedText returns nil unless packed is a table with text.
func newPackedText(packed *pb.Packed) *packedText {
	t := &packedText{columns: packed.GetColumns()}
	if !hasText(t.columns) || int(packed.GetFeatures()) != len(t.columns) {
		return nil
	}
	for _, c := range t.columns {
		t.places = append(t.places, make([]int32, len(c.GetText())))
	}
	return t
}

// take returns the columns of a part, and a copy of its cells. Those are as many of the first rows of x as fit, and at
// most so many.
func (t *packedText) take(x []byte, most int) (columns []*pb.Column, cells []byte, rows int) {
	width, size := len(t.columns), 0
	used := make([][]int, width)
	cells = slices.Clone(x[:min(len(x), 8*width*most)])
	for ; rows < len(cells)/8/width && (rows == 0 || size < partBytes); rows++ {
		for j, places := range t.places {
			v := floatAt(cells, rows*width+j)
			if len(places) == 0 || math.IsNaN(v) {
				continue
			}
			i := int(v)
			if float64(i) != v || i < 0 || i >= len(places) {
				i = 0
				v = -1 // It stays wrong, for the server to name.
			}
			if places[i] == 0 {
				used[j], size = append(used[j], i), size+textBytes+len(t.columns[j].Text[i])
				places[i] = int32(len(used[j]))
			}
			if v >= 0 {
				v = float64(places[i] - 1)
			}
			binary.LittleEndian.PutUint64(cells[8*(rows*width+j):], math.Float64bits(v))
		}
	}
	for j, c := range t.columns {
		own := shallowCopy(c)
		own.Text = make([]string, len(used[j]))
		for k, i := range used[j] {
			own.Text[k], t.places[j][i] = c.Text[i], 0
		}
		columns = append(columns, own)
	}
	return columns, cells[:8*rows*width], rows
}
