package wire

import (
	"cmp"
	"encoding/binary"
	"math"
	"runtime"
	"unsafe"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// eachPacked is eachRow for packed rows, which share the memory of packed. In a table, a y of NaN is no label.
func eachPacked(packed *pb.Packed, field fault.Place, first int, table bool, visit func(data.Row) error) error {
	ys, groups, weights := packed.GetY(), packed.GetGroups(), packed.GetWeights()
	shape := denseShape
	if len(packed.GetStarts()) > 0 {
		shape = sparseShape
	}
	rows, start, err := shape(packed, field, first)
	if err := cmp.Or(err, checkColumn(field+".y", "labels", ys, rows), checkColumn(field+".groups", "groups", groups, rows),
		checkColumn(field+".weights", "weights", weights, rows)); err != nil {
		return err
	}
	r, weight := data.Row{Label: data.NoLabel, Group: data.NoLabel}, 0.0
	x, indices := numbersIn[float64](packed.GetX()), numbersIn[int32](packed.GetIndices())
	for i := range rows {
		from, to := start(i), start(i+1)
		if r.X = x[from:to:to]; len(packed.GetStarts()) > 0 {
			r.Indices = indices[from:to:to]
		}
		if len(groups) > 0 {
			r.Group = data.Label{Number: float64At(groups, i)}
		}
		if len(weights) > 0 {
			weight, r.Weight = float64At(weights, i), &weight
		}
		if r.Label = data.NoLabel; len(ys) > 0 && !(table && math.IsNaN(float64At(ys, i))) {
			if r.Label, err = packedLabel(float64At(ys, i), packed.GetLabels(), first+i); err != nil {
				return err
			}
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// denseShape and sparseShape return the number of rows, and where each starts among the values.
func denseShape(packed *pb.Packed, field fault.Place, _ int) (rows int, start func(row int) int, _ error) {
	features, size := int(packed.GetFeatures()), len(packed.GetX())
	switch {
	case len(packed.GetIndices()) > 0:
		return 0, nil, fault.Invalid(field+".starts", "sparse rows need it")
	case features < 1:
		return 0, nil, fault.Invalid(field+".features", "%d is less than 1", features)
	case size%(8*features) != 0:
		return 0, nil, fault.Invalid(field+".x", "%d bytes are not whole rows of %d float64 values", size, features)
	}
	return size / (8 * features), func(row int) int { return row * features }, nil
}

func sparseShape(packed *pb.Packed, field fault.Place, first int) (rows int, start func(row int) int, _ error) {
	starts, size, values := packed.GetStarts(), len(packed.GetIndices()), len(packed.GetX())/8
	switch {
	case len(starts)%8 != 0:
		return 0, nil, fault.Invalid(field+".starts", "%d bytes are not whole int64 values", len(starts))
	case len(packed.GetX())%8 != 0:
		return 0, nil, fault.Invalid(field+".x", "%d bytes are not whole float64 values", len(packed.GetX()))
	case size != 4*values:
		return 0, nil, fault.Invalid(field+".indices", "%d bytes, but the indices of %d values take %d as int32", size, values, 4*values)
	}
	rows = len(starts)/8 - 1
	start = func(row int) int {
		return int(binary.LittleEndian.Uint64(starts[8*row:]) - binary.LittleEndian.Uint64(starts))
	}
	for row := range rows {
		if start(row+1) < start(row) || start(row+1) > values {
			return 0, nil, fault.At(field+".starts", fault.InvalidRow(first+row,
				"it would go from value %d to %d of %d; the starts must be int64, and must not fall", start(row), start(row+1), values))
		}
	}
	if start(rows) != values {
		return 0, nil, fault.Invalid(field+".starts", "they cover %d values, but there are %d", start(rows), values)
	}
	return rows, start, nil
}

// checkColumn refuses a field that has neither a number for each row nor none.
func checkColumn(field fault.Place, what string, packed []byte, rows int) error {
	if len(packed) != 0 && len(packed) != 8*rows {
		return fault.Invalid(field, "%d bytes, but the %s of %d rows take %d as float64", len(packed), what, rows, 8*rows)
	}
	return nil
}

func packedLabel(y float64, names []string, row int) (data.Label, error) {
	switch {
	case len(names) == 0:
		return data.Label{Number: y}, nil
	case y != math.Trunc(y) || y < 0 || y >= float64(len(names)):
		return data.NoLabel, fault.InvalidRow(row, "y is %v, which is not an index into the %d labels", y, len(names))
	case names[int(y)] == "":
		return data.NoLabel, nil
	}
	return data.Label{Text: names[int(y)]}, nil
}

func float64At(packed []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
}

func appendFloat64s(packed []byte, values ...float64) []byte {
	for _, v := range values {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(v))
	}
	return packed
}

// numbersIn returns the little-endian numbers in packed, and never nil. They stay in place if the CPU can read them at any address.
func numbersIn[T float64 | int32](packed []byte) []T {
	count := len(packed) / int(unsafe.Sizeof(T(0)))
	if count > 0 && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") {
		return unsafe.Slice((*T)(unsafe.Pointer(&packed[0])), count)
	}
	numbers := make([]T, count)
	_, _ = binary.Decode(packed, binary.LittleEndian, numbers) // There are enough bytes.
	return numbers
}
