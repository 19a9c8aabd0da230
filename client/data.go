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

// Label is a type that can name a row's class. An int keeps all its digits, however long it is.
type Label interface {
	int | float64 | string
}

// FromRows returns a data set with a copy of the rows x and their labels y.
// y may be nil for Predict and Capacity. Ragged rows are refused with INVALID_ARGUMENT, as the server would.
func FromRows[L Label](x [][]float64, y []L) (*pb.Dataset, error) {
	if len(x) == 0 {
		return nil, status.Error(codes.InvalidArgument, "x: there are no rows")
	}
	features := len(x[0])
	packed := make([]byte, 0, 8*len(x)*features)
	for i, row := range x {
		if len(row) != features {
			return nil, status.Errorf(codes.InvalidArgument, "x: row %d has length %d, but row 0 has length %d", i, len(row), features)
		}
		packed = append(packed, bytesOf(row)...)
	}
	return withLabels(packed, len(x), features, y)
}

// FromMatrix is like [FromRows] for rows that lie one after another in x, each
// of the given number of features. It makes no copy of x, which must not change while the data set is in use.
func FromMatrix[L Label](x []float64, features int, y []L) (*pb.Dataset, error) {
	if features < 1 || len(x)%features != 0 {
		return nil, status.Errorf(codes.InvalidArgument, "x: %d values are not whole rows of %d features", len(x), features)
	}
	return withLabels(bytesOf(x), len(x)/features, features, y)
}

// bytesOf returns values as the wire has them, in their own memory unless the CPU is big-endian.
func bytesOf(values []float64) []byte {
	if cpu.IsBigEndian {
		return appendFloats(nil, values...)
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

func withLabels[L Label](x []byte, rows, features int, y []L) (*pb.Dataset, error) {
	if y != nil && len(y) != rows {
		return nil, status.Errorf(codes.InvalidArgument, "y: %d labels for %d rows", len(y), rows)
	}
	if whole, ok := any(y).([]int); ok && slices.ContainsFunc(whole, mayRound) {
		return withLabels(x, rows, features, spell(whole))
	}
	packed := &pb.Packed{Features: int32(features), X: x, Y: make([]byte, 0, 8*len(y))}
	indices := map[string]int{}
	for _, label := range y {
		switch label := any(label).(type) {
		case int:
			packed.Y = appendFloats(packed.Y, float64(label))
		case float64:
			packed.Y = appendFloats(packed.Y, label)
		case string:
			index, seen := indices[label]
			if !seen {
				index = len(indices)
				indices[label], packed.Labels = index, append(packed.Labels, label)
			}
			packed.Y = appendFloats(packed.Y, float64(index))
		}
	}
	return &pb.Dataset{Packed: packed}, nil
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
	for _, v := range values {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(v))
	}
	return packed
}

// SetGroups gives each row of a data set from [FromRows] or [FromMatrix] a group, which a
// holdout keeps on one side.
func SetGroups[G comparable](data *pb.Dataset, groups []G) {
	numbers := map[G]int{}
	data.Packed.Groups = nil
	for _, group := range groups {
		if _, seen := numbers[group]; !seen {
			numbers[group] = len(numbers)
		}
		data.Packed.Groups = appendFloats(data.Packed.Groups, float64(numbers[group]))
	}
}
