package client

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/cpu"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Label is a type that can name a row's class. An int keeps all its digits, even if a float64 could not hold them.
type Label interface {
	int | float64 | string
}

// FromRows returns a data set with a copy of the rows x and their labels y.
// y may be nil for Predict and Capacity. FromRows fails with INVALID_ARGUMENT if x is empty, if its rows differ in
// length, or if y has another length than x.
func FromRows[L Label](x [][]float64, y []L) (*pb.Dataset, error) {
	if len(x) == 0 {
		return nil, status.Error(codes.InvalidArgument, "x: there are no rows")
	}
	features := len(x[0])
	packed := make([]byte, 0, 8*len(x)*features)
	for i, row := range x {
		if len(row) != features {
			return nil, status.Errorf(codes.InvalidArgument,
				"x: row %d has length %d, but row 0 has length %d", i, len(row), features)
		}
		packed = append(packed, bytesOf(row)...)
	}
	return withLabels(&pb.Packed{Features: int32(features), X: packed}, len(x), y)
}

// FromMatrix is like [FromRows] for a matrix x in row-major order, whose rows have the length features.
// It does not copy x, which must not change while the data set is in use.
func FromMatrix[L Label](x []float64, features int, y []L) (*pb.Dataset, error) {
	if features < 1 || len(x)%features != 0 {
		return nil, status.Errorf(codes.InvalidArgument, "x: %d values are not whole rows of %d features", len(x), features)
	}
	return withLabels(&pb.Packed{Features: int32(features), X: bytesOf(x)}, len(x)/features, y)
}

// FromCSR is like [FromMatrix] for sparse rows in compressed sparse row form. Row i lists the features
// indices[starts[i]:starts[i+1]], in any order, with their values at the same places of values. Positions count from
// starts[0], so starts may be a slice of a longer list. Every index must be below features; with 0, the server takes
// 1 more than the highest index.
//
// FromCSR does not copy starts, indices or values, which must not change while the data set is in use. It checks their
// lengths, and the server checks what they hold.
func FromCSR[L Label](starts []int64, indices []int32, values []float64, features int, y []L) (*pb.Dataset, error) {
	rows := len(starts) - 1
	switch {
	case rows < 0:
		return nil, status.Error(codes.InvalidArgument, "starts: it is empty, and needs 1 more entry than there are rows")
	case len(indices) != len(values):
		return nil, status.Errorf(codes.InvalidArgument, "indices: %d indices for %d values", len(indices), len(values))
	case starts[rows]-starts[0] != int64(len(values)):
		return nil, status.Errorf(codes.InvalidArgument,
			"starts: the rows span %d values, but there are %d", starts[rows]-starts[0], len(values))
	case features < 0 || features > math.MaxInt32:
		return nil, status.Errorf(codes.InvalidArgument, "features: %d is not a number of features", features)
	}
	packed := &pb.Packed{Features: int32(features), X: bytesOf(values), Indices: bytesOf(indices), Starts: bytesOf(starts)}
	return withLabels(packed, rows, y)
}

// bytesOf returns values as the wire has them, in their own memory unless the CPU is big-endian.
func bytesOf[T float64 | int64 | int32](values []T) []byte {
	if cpu.IsBigEndian {
		packed, _ := binary.Append(nil, binary.LittleEndian, values) // It fails only for a type of no fixed size.
		return packed
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), int(unsafe.Sizeof(T(0)))*len(values))
}

func withLabels[L Label](packed *pb.Packed, rows int, y []L) (*pb.Dataset, error) {
	if y != nil && len(y) != rows {
		return nil, status.Errorf(codes.InvalidArgument, "y: %d labels for %d rows", len(y), rows)
	}
	switch y := any(y).(type) {
	case []float64:
		packed.Y = appendFloats(nil, y...)
	case []string:
		packed.Y, packed.Labels = enumerate(y)
	case []int:
		if slices.ContainsFunc(y, mayRound) {
			return withLabels(packed, rows, spell(y))
		}
		for _, label := range y {
			packed.Y = appendFloats(packed.Y, float64(label))
		}
	}
	return &pb.Dataset{Packed: packed}, nil
}

// enumerate returns the distinct values in order of first appearance, and each value's index among them, packed.
func enumerate[T comparable](values []T) (packed []byte, distinct []T) {
	packed, indices := make([]byte, 0, 8*len(values)), map[T]int{}
	for _, v := range values {
		index, seen := indices[v]
		if !seen {
			index = len(distinct)
			indices[v], distinct = index, append(distinct, v)
		}
		packed = appendFloats(packed, float64(index))
	}
	return packed, distinct
}

// mayRound reports whether n is too long for a float64 to be sure to hold it.
func mayRound(n int) bool { return math.Abs(float64(n)) >= 1<<53 }

func spell(numbers []int) []string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return texts
}

func appendFloats(packed []byte, values ...float64) []byte {
	packed = slices.Grow(packed, 8*len(values))
	for _, v := range values {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(v))
	}
	return packed
}

// SetGroups puts row i of data in the group groups[i]. A holdout never splits a group between training and testing.
// data must come from [FromRows], [FromMatrix], [FromCSR] or [FromColumns].
func SetGroups[G comparable](data *pb.Dataset, groups []G) { data.Packed.Groups, _ = enumerate(groups) }

// SetWeights gives row i of data the weight weights[i], which multiplies its steps and the cost of an error on it.
// A row of weight 0 is absent. data must come from [FromRows], [FromMatrix], [FromCSR] or [FromColumns].
func SetWeights(data *pb.Dataset, weights []float64) {
	data.Packed.Weights = appendFloats(nil, weights...)
}
