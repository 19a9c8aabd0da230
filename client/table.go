package client

import (
	"encoding/binary"
	"math"
	"sort"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Numbers returns a column for [FromColumns], in which NaN is a gap. It does not copy cells.
func Numbers(name string, cells ...float64) *pb.Column { return &pb.Column{Name: name, Numbers: cells} }

// Text returns a column for [FromColumns], in which "" is a gap. The server takes it for categories, words, times or
// ids, unless its Kind is then set. It does not copy cells.
func Text(name string, cells ...string) *pb.Column { return &pb.Column{Name: name, Text: cells} }

// FromColumns returns a data set that is a table, with a copy of some columns and of their rows' labels y. A row whose
// label is "" or NaN is not trained on. y may be nil for Predict. FromColumns fails with INVALID_ARGUMENT
// if there are no cells, or if the lengths differ.
func FromColumns[L Label](columns []*pb.Column, y []L) (*pb.Dataset, error) {
	rows := tableRows(columns)
	if rows == 0 {
		return nil, status.Error(codes.InvalidArgument, "columns: there are no cells")
	}
	packed, x := &pb.Packed{Features: int32(len(columns))}, make([]float64, rows*len(columns))
	for j, c := range columns {
		numbers, text := c.GetNumbers(), c.GetText()
		if len(numbers)+len(text) != rows || len(numbers) > 0 && len(text) > 0 {
			return nil, status.Errorf(codes.InvalidArgument,
				"columns: column %d has %d numbers and %d texts, but needs %d of one or the other", j, len(numbers), len(text), rows)
		}
		own := &pb.Column{Name: c.GetName(), Kind: c.GetKind(), DateOrder: c.GetDateOrder()}
		var indices []byte
		indices, own.Text = enumerate(text)
		for i := range text {
			x[i*len(columns)+j] = floatAt(indices, i)
		}
		for i, v := range numbers {
			x[i*len(columns)+j] = v
		}
		packed.Columns = append(packed.Columns, own)
	}
	packed.X = bytesOf(x)
	return withLabels(packed, rows, y)
}

func tableRows(columns []*pb.Column) int {
	if len(columns) == 0 {
		return 0
	}
	return max(len(columns[0].GetNumbers()), len(columns[0].GetText()))
}

func floatAt(packed []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
}

// FeatureNamer returns a function that names the j-th feature which some encodings make of their columns, as in
// "Sex=female". Use it for a wide model, whose run has no list of names: columns is its FeatureNames. A hashed feature
// whose value is not known is named like "Note#1234".
func FeatureNamer(columns []string, encodings []*pb.Encoding) func(j int) string {
	ends, end, hashed := make([]int, len(encodings)), 0, map[int]int{}
	for k, e := range encodings {
		for i, bucket := range e.GetVocabularyBuckets() {
			hashed[end+int(bucket)] = i
		}
		end += e.Width()
		ends[k] = end
	}
	return func(j int) string {
		k := sort.SearchInts(ends, j+1)
		if j < 0 || k >= min(len(ends), len(columns)) {
			return strconv.Itoa(j)
		}
		e, name := encodings[k], columns[k]
		i := j - (ends[k] - e.Width())
		if e.GetGaps() && j == ends[k]-1 {
			return name + "=(missing)"
		}
		if known, ok := hashed[j]; ok {
			i = known
		} else if e.GetBuckets() > 0 {
			return name + "#" + strconv.Itoa(i)
		}
		switch {
		case i >= len(e.GetVocabulary()):
			return name
		case e.GetKind() == pb.ColumnKind_COLUMN_KIND_WORDS:
			return name + ":" + e.GetVocabulary()[i]
		}
		return name + "=" + e.GetVocabulary()[i]
	}
}
