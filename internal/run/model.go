package run

import (
	"context"
	"slices"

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
	Encoder *feature.Encoder // nil unless the rows are a table; the map takes its features
	Map     *feature.Map
}

// Columns returns the names of what a row must have. It is nil for wide rows.
func (s Schema) Columns() []string {
	if s.Encoder != nil {
		return s.Encoder.Inputs()
	}
	return s.Map.Inputs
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
	if !s.Settings.Order.Repeats() {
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

// Clone returns a model that stays as it is while the run of m goes on.
func (m Model) Clone() Model {
	averaged := m.State.Sums != nil && m.State.Earlier.Visits > 0 // Its weights are then a copy already.
	m.State = m.State.Clone()
	if m.State.Scaler, m.Map = m.State.Scaler.Clone(), new(*m.Map); !averaged {
		m.Weights = m.State.Weights
	}
	return m
}

// WithClass returns a model that has one more class, whose weights are 0. It may share memory with m.
func (m Model) WithClass(name string) Model {
	old, zero := m.Weights, linear.Hyperplane{W: make([]float64, m.Map.Len())}
	classes, classOf := label.Sort(append(slices.Clone(m.Classes), name), m.Case)
	m.Classes, m.Digest = classes, nil // The digest goes by the numbers of the classes.
	// Of two classes the negative one scores 0 already, so no row changes sides.
	movedTo := classOf[old.Classes()-len(old) : old.Classes()]
	m.Weights, m.State.Weights = spread(m.Weights, movedTo, classes, zero), spread(m.State.Weights, movedTo, classes, zero)
	m.State.Scaled = spread(m.State.Scaled, movedTo, classes, zero)
	m.State.Sums = spread(m.State.Sums, movedTo, classes, train.Sum{Hyperplane: zero})
	return m
}

// spread returns an item for each class: item k of list at movedTo[k], and blank elsewhere. Nil stays nil.
func spread[T any](list []T, movedTo []int32, classes []string, blank T) []T {
	if list == nil {
		return nil
	}
	all := slices.Repeat([]T{blank}, len(classes))
	for k, item := range list {
		all[movedTo[k]] = item
	}
	return all
}

// Widen returns a wide model that can go on with the features at some rising indices, which include its own.
func (m Model) Widen(indices []int32, features int) *Model {
	positions := feature.Positions(m.Map.Indices, indices)
	m.Map = &feature.Map{Degree: 1, Features: features, Indices: indices}
	m.State = m.State.Renumber(positions, len(indices))
	m.Weights = train.State{Weights: m.Weights}.Renumber(positions, len(indices)).Weights
	return &m
}

// Prediction is what a model makes of a row.
type Prediction struct {
	Row            int
	Scores         linear.Scores // of each class
	Unseen, Filled []int32       // as in [feature.Binding]
}

// Predict scores the rows of set from first up to end, with a predictor that has the model's weights. Each prediction is
// valid until visit returns, and false ends them.
func (m *Model) Predict(ctx context.Context, p *evaluate.Predictor, set *data.Set, first, end int, visit func(*Prediction) bool) error {
	inputsOf, err := m.inputs(set)
	if err != nil {
		return fault.At(fault.Data, err)
	}
	var monomials []float64
	var pacer pace.Pacer
	for made := (&Prediction{Row: first}); made.Row < end; made.Row++ {
		x, err := inputsOf(made.Row, made)
		if err != nil {
			return fault.At(fault.Data, err)
		}
		if m.Map.Lifts() {
			monomials = m.Map.Apply(monomials, x.Dense(monomials, len(m.Map.Inputs)))
			x = linear.Vector{Values: monomials}
		}
		if err := pacer.Step(ctx, len(m.Weights)*len(x.Values)); err != nil {
			return err
		}
		if made.Scores = p.Score(x); !made.Scores.Finite() {
			return fault.Overflow(made.Row, "the score is not finite")
		} else if !visit(made) {
			break
		}
	}
	return nil
}

// inputs returns a function that gives the inputs of the map in a row of set, and notes what its cells lack.
func (m *Model) inputs(set *data.Set) (func(row int, notes *Prediction) (linear.Vector, error), error) {
	var memory linear.Vector
	b, err := bind(m.Encoder, m.Map.Inputs, feature.NewTable(set, nil))
	if err != nil {
		return nil, err
	}
	if b == nil || b.ChangesNothing() {
		selection, err := m.Map.Select(set)
		return func(row int, _ *Prediction) (linear.Vector, error) {
			return selection.Row(&memory, set.X.Vector(row)), nil
		}, err
	}
	hashed := b.Hashed()
	return func(row int, notes *Prediction) (linear.Vector, error) {
		x, err := b.Row(int32(row))
		notes.Unseen, notes.Filled = b.Unseen, b.Filled
		if hashed {
			x.Indices = feature.Positions(x.Indices, m.Map.Indices)
			memory = x.Without(memory, -1)
			x = memory
		}
		return x, err
	}, nil
}
