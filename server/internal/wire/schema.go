package wire

import (
	"cmp"
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// newMap checks the degree in a field, and the size of the model that it leads to. inputs has only its Inputs, or
// only its Features and Indices.
func (c Checker) newMap(labeling label.Labeling, inputs feature.Map, field fault.Place, degree int32) (*feature.Map, error) {
	if degree < 1 {
		return nil, fault.Invalid(field, "%d is less than 1", degree)
	}
	if degree == 1 {
		field = "dataset"
	}
	if inputs.Wide() && degree == 1 {
		inputs.Degree = 1
		return &inputs, cmp.Or(c.Lease.CheckSparseFeatures(field, inputs.Features), checkSize(field, labeling, inputs.Len()))
	}
	if inputs.Wide() {
		return nil, fault.TooLarge(field, "monomials take rows that are known to have at most %d features", data.MaxFeatures)
	}
	features := feature.Size(len(inputs.Inputs), int(degree))
	if err := c.Lease.CheckFeatures(field, features); err != nil {
		return nil, err
	}
	if err := checkSize(field, labeling, int(features)); err != nil {
		return nil, err
	}
	m, err := feature.NewMap(inputs.Inputs, int(degree))
	return m, fault.At(field, err)
}

func checkSize(field fault.Place, labeling label.Labeling, features int) error {
	classes := len(labeling.Classes)
	if size := linear.Hyperplanes(classes) * (features + 1); size > data.MaxWeights {
		return fault.TooLarge(field, "%d classes of %d features take %d weights; the limit is %d", classes, features, size, data.MaxWeights)
	}
	return nil
}

// labelingOf returns the classes of a new model for set, which came as d.
func labelingOf(set *data.Set, d *pb.Dataset) (label.Labeling, error) {
	labeling, err := set.Labeling(d.GetPositive(), label.Case(d.GetLabelCase()))
	return labeling, fault.At(fault.Positive, err)
}

// fitFeatures encodes the tables of a specification that has its classes, and gives it its map.
func (c Checker) fitFeatures(ctx context.Context, spec *run.Spec, degreeField fault.Place, degree int32) (err error) {
	if err := spec.Encode(ctx, c.room(fault.Data)); err != nil {
		return err
	} else if spec.From != nil {
		return c.admitFeatures(spec)
	}
	set := spec.Data
	inputs := feature.Map{Inputs: set.FeatureNames}
	if set.Indices != nil {
		inputs.Features, inputs.Indices = set.Features, set.Indices
	}
	spec.Map, err = c.newMap(spec.Labeling, inputs, degreeField, degree)
	if set.X.Sparse() && spec.Encoder == nil && !inputs.Wide() && degree == 1 && checkSize("", spec.Labeling, set.Features) != nil {
		err = fault.Advise(err, fault.KindTooLarge, "with %v past %d, only those that occur count",
			fault.Place("dataset.features"), data.MaxFeatures)
	}
	return err
}

// admitFeatures lets the model that a run goes on from learn the features of its sparse rows.
func (c Checker) admitFeatures(spec *run.Spec) error {
	set, m := spec.Data, spec.Map
	switch _, err := m.Select(set); {
	case err != nil:
		return fault.At(fault.Data, err)
	case !m.Wide() && !set.Named && set.Features > len(m.Inputs):
		return fault.Invalid(fault.Data, "the rows have the index %d, but the model has only %d features", set.Features-1, len(m.Inputs))
	case !m.Wide():
		return nil
	}
	features := max(m.Features, set.Features)
	indices := linear.NewRanks(features, m.Indices, feature.IndicesOf(set)).Indices
	if err := cmp.Or(checkSize(fault.Data, spec.Labeling, len(indices)), c.Lease.Take(fault.Data, modelBytes(spec.Labeling, len(indices), true))); err != nil {
		return err
	}
	spec.From = spec.From.Widen(indices, features)
	spec.Map = spec.From.Map
	return nil
}
