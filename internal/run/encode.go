package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
)

// Encode puts features in the place of the specification's tables, if it has any. Unless the run goes on from a model,
// it first fits the encoder to the training rows. It needs the classes, the holdout and the seed, and comes before the
// map is made.
func (s *Spec) Encode(ctx context.Context, room feature.Room) (err error) {
	isTable := func(set *data.Set) bool { return set != nil && set.Columns != nil }
	if s.From == nil && (isTable(s.Data) || isTable(s.Test) && !s.Data.X.Sparse()) {
		rows, err := s.trainingRows()
		if err == nil {
			s.Encoder, s.Reports, err = feature.Fit(ctx, s.Data, rows, room)
		}
		if err != nil {
			return fault.At(fault.Data, err)
		}
	} else if s.Encoder != nil {
		s.Reports = s.Encoder.Reports()
	}
	inputs := s.Data.FeatureNames
	if s.From != nil {
		inputs = s.Map.Inputs
	}
	if s.Data, err = s.encode(ctx, s.Data, inputs, room); err != nil || s.Test == nil {
		return fault.At(fault.Data, err)
	}
	s.Test, err = s.encode(ctx, s.Test, inputs, room)
	return fault.At(fault.Test, err)
}

// trainingRows returns those that the run will train on.
func (s *Spec) trainingRows() ([]int32, error) {
	if s.Holdout == 0 {
		return s.Data.Rows, nil
	}
	p, err := s.Data.Problem(s.Labeling)
	if err != nil {
		return nil, err
	}
	training, _ := evaluate.Split(p, s.Data.Group, s.Holdout, s.Settings.Seed)
	return training, nil
}

func (s *Spec) encode(ctx context.Context, set *data.Set, inputs []string, room feature.Room) (*data.Set, error) {
	b, err := bind(s.Encoder, inputs, set)
	if b == nil {
		return set, err
	}
	x, err := b.Matrix(ctx, set.Rows, room)
	if err != nil {
		return nil, err
	}
	b.AddTo(s.Reports)
	return set.Encoded(x, b.Names(), b.Hashed()), nil
}

// bind returns the binding of an encoder to a set, or nil if the rows are features already. Without an encoder, the
// columns of a table must be the numbers that inputs names.
func bind(e *feature.Encoder, inputs []string, set *data.Set) (*feature.Binding, error) {
	switch {
	case e.Plain() && set.Columns == nil:
		return nil, nil
	case e == nil && inputs == nil:
		return nil, fault.Invalid("", "the model is wide, so it takes sparse rows without names")
	case e == nil:
		e = feature.NumberEncoder(inputs)
	}
	return e.Bind(set)
}
