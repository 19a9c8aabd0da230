package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/pace"
)

// encode puts features in the place of the specification's tables, if it has any. Unless the run goes on from a model,
// it first fits the encoder to the training rows.
func (s *Spec) encode(ctx context.Context, room feature.Room) (err error) {
	isTable := func(set *data.Set) bool { return set != nil && set.Columns != nil }
	if !isTable(s.Data) && !isTable(s.Test) && s.Encoder.Plain() {
		return nil
	}
	table := s.table.In(room)
	if s.From == nil && !s.Data.X.Sparse() {
		if s.Encoder, s.Reports, err = feature.Fit(ctx, table, s.Split.Training); err != nil {
			return fault.At(fault.Data, err)
		}
	} else if s.Encoder != nil {
		s.Reports = s.Encoder.Reports()
	}
	inputs := s.Data.FeatureNames
	if s.From != nil {
		inputs = s.Map.Inputs
	}
	sets, places := []**data.Set{&s.Data}, []fault.Place{fault.Data, fault.Test}
	tables, bindings := []*feature.Table{table}, make([]*feature.Binding, 2)
	if s.Test != nil {
		sets, tables = append(sets, &s.Test), append(tables, feature.NewTable(s.Test, room))
	}
	err = pace.Each(ctx, len(sets), len(sets), func(i int) (err error) {
		if bindings[i], err = bind(s.Encoder, inputs, tables[i]); bindings[i] != nil {
			*sets[i], err = bindings[i].Set(ctx)
		}
		return fault.At(places[i], err)
	})
	for _, b := range bindings {
		if b != nil {
			b.AddTo(s.Reports)
		}
	}
	return err
}

// bind returns the binding of an encoder to a set, or nil if the rows are features already. Without an encoder, the
// columns of a table must be the numbers that inputs names.
func bind(e *feature.Encoder, inputs []string, set *feature.Table) (*feature.Binding, error) {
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
