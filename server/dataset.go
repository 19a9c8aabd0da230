package server

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// dataset resolves the data set in a field of the request.
func (c *call) dataset(field string, d *pb.Dataset) (*dataset.Set, error) {
	source, err := sourceOf(d, field)
	if err != nil {
		return nil, err
	}
	if err := checkLabelCase(field+".label_case", d.GetLabelCase()); err != nil {
		return nil, err
	}
	if !inline(d) && len(d.GetFeatureNames()) > 0 {
		return nil, fault.Invalid(field+".feature_names", "the features of %s have their names already", source)
	}
	switch {
	case d.GetExample() != "":
		return dataset.Example(source, d.GetExample(), c.lease)
	case d.GetId() != "":
		set, done, err := c.uploads.use(source, d.GetId())
		if err == nil {
			c.cleanups = append(c.cleanups, done)
		}
		return set, err
	}
	builder := dataset.NewBuilder(source, rowCount(d), c.lease)
	if err := eachRow(d, source, 0, builder.Add); err != nil {
		return nil, err
	}
	return builder.Finish(d.GetFeatureNames())
}

func checkLabelCase(field string, c pb.LabelCase) error {
	if _, known := pb.LabelCase_name[int32(c)]; !known {
		return fault.Invalid(field, "%d is not a known value", c)
	}
	return nil
}

// sourceOf returns the path of the one field of d that gives its rows.
func sourceOf(d *pb.Dataset, field string) (string, error) {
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
		return field + "." + given[0], nil
	}
	return "", fault.Invalid(field, "%s are set; set only one", strings.Join(given, " and "))
}

func inline(d *pb.Dataset) bool { return len(d.GetRows()) > 0 || d.GetPacked() != nil }

func rowCount(d *pb.Dataset) int {
	return len(d.GetRows()) + len(d.GetPacked().GetX())/8/max(1, int(d.GetPacked().GetFeatures()))
}

// eachRow hands visit the rows that d carries, readable or packed, in the named field.
// A row is valid only during the visit. Faults number the rows from first.
func eachRow(d *pb.Dataset, field string, first int, visit func(dataset.Row) error) error {
	if d.GetPacked() != nil {
		return eachPacked(d.GetPacked(), field, first, visit)
	}
	for _, row := range d.GetRows() {
		r := dataset.Row{X: row.GetX(), Label: dataset.NoLabel, Group: dataset.NoLabel}
		if _, numeric := row.GetClass().(*pb.Row_Y); numeric || row.GetLabel() != "" {
			r.Label = dataset.Label{Number: row.GetY(), Text: row.GetLabel()}
		}
		if row.GetGroup() != "" {
			r.Group = dataset.Label{Text: row.GetGroup()}
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

func eachPacked(packed *pb.Packed, field string, first int, visit func(dataset.Row) error) error {
	features, xs, ys, groups := int(packed.GetFeatures()), packed.GetX(), packed.GetY(), packed.GetGroups()
	if features < 1 {
		return fault.Invalid(field+".features", "%d is less than 1", features)
	}
	rows := len(xs) / (8 * features)
	switch {
	case len(xs) != 8*features*rows:
		return fault.Invalid(field+".x", "%d bytes are not whole rows of %d float64 values", len(xs), features)
	case len(ys) != 0 && len(ys) != 8*rows:
		return fault.Invalid(field+".y", "%d bytes, but the labels of %d rows take %d as float64", len(ys), rows, 8*rows)
	case len(groups) != 0 && len(groups) != 8*rows:
		return fault.Invalid(field+".groups", "%d bytes, but the groups of %d rows take %d as float64", len(groups), rows, 8*rows)
	}
	r := dataset.Row{X: make([]float64, min(features, len(xs))), Label: dataset.NoLabel, Group: dataset.NoLabel}
	for i := range rows {
		for j, row := 0, xs[8*i*features:]; j < len(r.X); j, row = j+1, row[8:] {
			r.X[j] = float64At(row, 0)
		}
		if len(groups) > 0 {
			r.Group = dataset.Label{Number: float64At(groups, i)}
		}
		if len(ys) > 0 {
			var err error
			if r.Label, err = packedLabel(float64At(ys, i), packed.GetLabels(), field, first+i); err != nil {
				return err
			}
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

func packedLabel(y float64, names []string, field string, row int) (dataset.Label, error) {
	switch {
	case len(names) == 0:
		return dataset.Label{Number: y}, nil
	case y != math.Trunc(y) || y < 0 || y >= float64(len(names)):
		return dataset.NoLabel, fault.InvalidRow(field, row, "y is %v, which is not an index into the %d labels", y, len(names))
	case names[int(y)] == "":
		return dataset.NoLabel, nil
	}
	return dataset.Label{Text: names[int(y)]}, nil
}

func float64At(packed []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
}
