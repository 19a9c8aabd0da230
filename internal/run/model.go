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

// Large reports whether a model's weights may not fit one message.
func (s Schema) Large() bool { return s.Map.Wide() || data.Large(len(s.Classes), s.Map.Len()) }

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

// Widen returns a wide model that can go on with the features at some rising indices, which include its own.
func (m Model) Widen(indices []int32, features int) *Model {
	positions := feature.Positions(m.Map.Indices, indices)
	m.Map = &feature.Map{Degree: 1, Features: features, Indices: indices}
	m.State = m.State.Renumber(positions, len(indices))
	m.Weights = train.State{Weights: m.Weights}.Renumber(positions, len(indices)).Weights
	return &m
}

// Predict classifies the rows of set from first up to end, with a predictor that has the model's weights.
func (m *Model) Predict(ctx context.Context, p *evaluate.Predictor, set *data.Set, first, end int) ([]evaluate.Prediction, error) {
	selection, err := m.Map.Select(set)
	if err != nil {
		return nil, fault.At(fault.Data, err)
	}
	predictions := make([]evaluate.Prediction, end-first)
	var memory linear.Vector
	var monomials []float64
	var pacer pace.Pacer
	for i := range predictions {
		x := selection.Row(&memory, set.X.Vector(first+i))
		if m.Map.Degree > 1 {
			monomials = m.Map.Apply(monomials, x.Dense(monomials, len(m.Map.Inputs)))
			x = linear.Vector{Values: monomials}
		}
		if err := pacer.Step(ctx, len(m.Weights)*len(x.Values)); err != nil {
			return nil, err
		}
		var finite bool
		if predictions[i], finite = p.Predict(x); !finite {
			return nil, fault.Overflow(first+i, "the score is not finite")
		}
	}
	return predictions, nil
}
