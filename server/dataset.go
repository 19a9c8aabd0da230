package server

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// task resolves a request's data set and its classes.
func (s *service) task(d *pb.Dataset) (*dataset.Task, error) {
	set, err := s.dataset(d)
	if err != nil {
		return nil, err
	}
	return set.Task(d.GetPositive())
}

func (s *service) dataset(d *pb.Dataset) (*dataset.Set, error) {
	source, err := sourceOf(d, "dataset")
	if err != nil {
		return nil, err
	}
	if !inline(d) && len(d.GetFeatureNames()) > 0 {
		return nil, fault.Invalid("dataset.feature_names", "the features of %s have their names already", source)
	}
	switch {
	case d.GetExample() != "":
		return dataset.Example(d.GetExample())
	case d.GetId() != "":
		return s.uploads.get(source, d.GetId())
	}
	builder := dataset.NewBuilder(source, len(d.GetRows())+len(d.GetPacked().GetY())/8)
	if err := addRows(builder, d, source); err != nil {
		return nil, err
	}
	return builder.Finish(d.GetFeatureNames())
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

// addRows adds the rows that d carries, readable or packed, in the named field.
func addRows(builder *dataset.Builder, d *pb.Dataset, field string) error {
	if d.GetPacked() != nil {
		return addPacked(builder, d.GetPacked(), field)
	}
	for _, row := range d.GetRows() {
		if _, numeric := row.GetClass().(*pb.Row_Y); !numeric && row.GetLabel() == "" {
			return fault.InvalidRow(field, builder.Rows(), "the label is missing; set y or label")
		}
		if err := builder.Add(row.GetX(), dataset.Label{Number: row.GetY(), Text: row.GetLabel()}); err != nil {
			return err
		}
	}
	return nil
}

func addPacked(builder *dataset.Builder, packed *pb.Packed, field string) error {
	features, xs, ys := int(packed.GetFeatures()), packed.GetX(), packed.GetY()
	if features < 1 {
		return fault.Invalid(field+".features", "%d is less than 1", features)
	}
	if err := dataset.CheckSize(field+".features", 0, features); err != nil {
		return err
	}
	rows := len(xs) / (8 * features)
	if len(xs) != 8*features*rows {
		return fault.Invalid(field+".x", "%d bytes are not whole rows of %d float64 values", len(xs), features)
	}
	if len(ys) != 8*rows {
		return fault.Invalid(field+".y", "%d bytes, but the labels of %d rows take %d as float64", len(ys), rows, 8*rows)
	}
	x := make([]float64, features)
	for i := range rows {
		for j := range x {
			x[j] = float64At(xs, i*features+j)
		}
		label := dataset.Label{Number: float64At(ys, i)}
		if names := packed.GetLabels(); len(names) > 0 {
			index := label.Number
			if index != math.Trunc(index) || index < 0 || index >= float64(len(names)) {
				return fault.InvalidRow(field, builder.Rows(), "y is %v, which is not an index into the %d labels", index, len(names))
			}
			if label = (dataset.Label{Text: names[int(index)]}); label.Text == "" {
				return fault.InvalidRow(field, builder.Rows(), "the label is missing: labels[%v] is empty", index)
			}
		}
		if err := builder.Add(x, label); err != nil {
			return err
		}
	}
	return nil
}

func float64At(packed []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
}
