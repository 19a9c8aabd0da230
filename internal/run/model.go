package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/pace"
)

// Schema is all that prediction needs but the weights.
type Schema struct {
	label.Labeling
	Map *feature.Map
}

// Model is weights to predict with, and what a run needs to go on from them.
type Model struct {
	Schema
	Weights     linear.Classifier
	State       train.State  // at the start of a new run, so all that has been done is Earlier
	Digest      *data.Digest // of all the rows that it has learned from; nil if they are not known
	ClassWeight []float64    // that it was trained with, or nil
}

// model returns the model that a run leaves, in a state.
func (s *Spec) model(state train.State, digest *data.Digest) (Model, error) {
	m := Model{Schema: s.Schema, Weights: state.Result(), State: state, Digest: digest, ClassWeight: s.ClassWeight}
	m.State.Position, m.State.BatchSum = train.Position{}, nil
	m.State.Earlier.Updates += state.Updates
	if s.Settings.Order != train.Cyclic {
		m.State.Earlier.Epochs += state.Epochs
	}
	if s.Average {
		m.State.Earlier.Visits += state.Visits
	}
	if !m.Weights.Finite() {
		return m, fault.Overflow(fault.NoRow, "the mean of the weights is not finite")
	}
	return m, nil
}

// Predict classifies the rows of set from first up to end.
func (m *Model) Predict(ctx context.Context, set *data.Set, first, end int) ([]evaluate.Prediction, error) {
	columns, err := m.Map.Columns(set)
	if err != nil {
		return nil, fault.At(fault.Data, err)
	}
	predictor, predictions := evaluate.NewPredictor(m.Weights), make([]evaluate.Prediction, end-first)
	var x []float64
	var pacer pace.Pacer
	for i := range predictions {
		if err := pacer.Step(ctx, len(m.Weights)*len(m.Map.Names)); err != nil {
			return nil, err
		}
		x = m.Map.Apply(x, set.X.Row(first+i), columns)
		var finite bool
		if predictions[i], finite = predictor.Predict(x); !finite {
			return nil, fault.Overflow(first+i, "the score is not finite")
		}
	}
	return predictions, nil
}
