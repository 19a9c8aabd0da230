package wire

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// sourceOf returns the path of the one field of d that gives its rows.
func sourceOf(d *pb.Dataset, field fault.Place) (fault.Place, error) {
	var given []string
	for _, source := range []struct {
		name string
		set  bool
	}{
		{"example", d.GetExample() != ""},
		{"rows", len(d.GetRows()) > 0},
		{"packed", d.GetPacked() != nil},
		{"id", d.GetId() != ""},
	} {
		if source.set {
			given = append(given, source.name)
		}
	}
	switch len(given) {
	case 0:
		return "", fault.Invalid(field, "there are no rows; set one of example, rows, packed and id")
	case 1:
		return field + "." + fault.Place(given[0]), nil
	}
	return "", fault.Invalid(field, "%s are set; set only one", strings.Join(given, " and "))
}

func inline(d *pb.Dataset) bool { return len(d.GetRows()) > 0 || d.GetPacked() != nil }

func rowCount(d *pb.Dataset) int {
	return len(d.GetRows()) + len(d.GetPacked().GetX())/8/max(1, int(d.GetPacked().GetFeatures()))
}

// eachRow hands visit the rows that d carries, readable or packed, in the named field.
// A row is valid only during the visit. Faults number the rows from first.
func eachRow(d *pb.Dataset, field fault.Place, first int, visit func(data.Row) error) error {
	if d.GetPacked() != nil {
		return fault.At(field, eachPacked(d.GetPacked(), field, first, visit))
	}
	for _, row := range d.GetRows() {
		r := data.Row{X: row.GetX(), Label: data.NoLabel, Group: data.NoLabel, Weight: row.Weight}
		if _, numeric := row.GetClass().(*pb.Row_Y); numeric || row.GetLabel() != "" {
			r.Label = data.Label{Number: row.GetY(), Text: row.GetLabel()}
		}
		if row.GetGroup() != "" {
			r.Group = data.Label{Text: row.GetGroup()}
		}
		if err := visit(r); err != nil {
			return fault.At(field, err)
		}
	}
	return nil
}

func eachPacked(packed *pb.Packed, field fault.Place, first int, visit func(data.Row) error) error {
	features, xs, ys, groups := int(packed.GetFeatures()), packed.GetX(), packed.GetY(), packed.GetGroups()
	weights := packed.GetWeights()
	if features < 1 {
		return fault.Invalid(field+".features", "%d is less than 1", features)
	}
	rows := len(xs) / (8 * features)
	if len(xs) != 8*features*rows {
		return fault.Invalid(field+".x", "%d bytes are not whole rows of %d float64 values", len(xs), features)
	}
	if err := cmp.Or(checkColumn(field+".y", "labels", ys, rows), checkColumn(field+".groups", "groups", groups, rows),
		checkColumn(field+".weights", "weights", weights, rows)); err != nil {
		return err
	}
	var weight float64
	r := data.Row{X: make([]float64, min(features, len(xs))), Label: data.NoLabel, Group: data.NoLabel}
	for i := range rows {
		for j, row := 0, xs[8*i*features:]; j < len(r.X); j, row = j+1, row[8:] {
			r.X[j] = float64At(row, 0)
		}
		if len(groups) > 0 {
			r.Group = data.Label{Number: float64At(groups, i)}
		}
		if len(weights) > 0 {
			weight, r.Weight = float64At(weights, i), &weight
		}
		if len(ys) > 0 {
			var err error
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

// checkPart returns the path of the field that holds the rows of a part of an upload, or of Learn.
func checkPart(part *pb.Dataset) (fault.Place, error) {
	const notHere = "it belongs to the request that uses the data"
	source, err := sourceOf(part, "part")
	switch {
	case err != nil:
		return "", err
	case !inline(part):
		return "", fault.Invalid(source, "an upload carries rows or packed, as does a part for Learn")
	case part.GetPositive() != "":
		return "", fault.Invalid("part.positive", notHere)
	case part.GetLabelCase() != pb.LabelCase_LABEL_CASE_UNSPECIFIED:
		return "", fault.Invalid("part.label_case", notHere)
	}
	return source, nil
}
