package wire

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// PartsOf returns an upload that gives the same runs as a labelled set.
func PartsOf(set *data.Set) iter.Seq[*pb.UploadDatasetRequest] {
	const partValues = 1 << 19
	return func(yield func(*pb.UploadDatasetRequest) bool) {
		request := &pb.UploadDatasetRequest{TotalRows: int64(set.X.Rows())}
		for rows := range slices.Chunk(linear.InOrder(set.X.Rows()), 1+partValues/(1+set.X.RowLength())) {
			if set.Columns != nil {
				request.Part = &pb.Dataset{Table: tableOf(set, rows)}
			} else if request.Part = (&pb.Dataset{Packed: packedOf(set, rows)}); set.Named && rows[0] == 0 {
				request.Part.FeatureNames = set.FeatureNames
			}
			if !yield(request) {
				return
			}
			request = &pb.UploadDatasetRequest{}
		}
	}
}

func packedOf(set *data.Set, rows []int32) *pb.Packed {
	p, order := &pb.Packed{Labels: set.Classes}, binary.LittleEndian
	add := func(to *[]byte, values ...float64) {
		for _, v := range values {
			*to = order.AppendUint64(*to, math.Float64bits(v))
		}
	}
	if !set.Open {
		p.Features = int32(set.Features)
	}
	if set.X.Sparse() {
		p.Starts = order.AppendUint64(nil, 0)
	}
	var listed linear.Vector
	for _, row := range rows {
		if !set.X.Sparse() {
			add(&p.X, set.X.Row(int(row))...)
		} else {
			listed = set.Listed(listed, int(row))
			add(&p.X, listed.Values...)
			for _, j := range listed.Indices {
				p.Indices = order.AppendUint32(p.Indices, uint32(j))
			}
			p.Starts = order.AppendUint64(p.Starts, uint64(len(p.X)/8))
		}
		if add(&p.Y, float64(max(0, classOf(set, row)))); set.Weight != nil {
			add(&p.Weights, set.Weight[row])
		}
		if set.Group != nil {
			add(&p.Groups, float64(set.Group[row]))
		}
	}
	return p
}

// classOf is -1 for a row that is absent.
func classOf(set *data.Set, row int32) int32 {
	if _, present := slices.BinarySearch(set.Rows, row); !present {
		return -1
	}
	return set.Class[row]
}

func tableOf(set *data.Set, rows []int32) *pb.Table {
	t := &pb.Table{}
	for j, c := range set.Columns {
		column := &pb.Column{Kind: pb.ColumnKind(c.Kind), DateOrder: pb.DateOrder(c.Order)}
		if set.Named {
			column.Name = set.FeatureNames[j]
		}
		for _, row := range rows {
			switch v := set.X.Row(int(row))[j]; {
			case c.Text == nil:
				column.Numbers = append(column.Numbers, v)
			case math.IsNaN(v):
				column.Text = append(column.Text, "")
			default:
				column.Text = append(column.Text, c.Text[int(v)])
			}
		}
		t.Columns = append(t.Columns, column)
	}
	labels := append([]string{""}, set.Classes...)
	for _, row := range rows {
		if t.Labels = append(t.Labels, labels[1+classOf(set, row)]); set.Weight != nil {
			t.Weights = append(t.Weights, set.Weight[row])
		}
		if set.Group != nil {
			t.Groups = append(t.Groups, strconv.Itoa(int(set.Group[row])))
		}
	}
	return t
}

// RowsToDraw returns a labelled set as a table, or nil unless it has one or two features and they are plain numbers.
func RowsToDraw(set *data.Set) *pb.Dataset {
	if set.Features > 2 || slices.ContainsFunc(set.Columns, func(c data.Column) bool { return c.Text != nil }) {
		return nil
	}
	dense := *set
	dense.X, dense.Columns, dense.Named, dense.Group = set.X.Dense(), make([]data.Column, set.Features), true, nil
	return &pb.Dataset{Table: tableOf(&dense, linear.InOrder(set.X.Rows()))}
}
