// Package run takes one run from its specification to its result: it splits the rows, fits the features to those
// that are trained on, trains, refines and measures. The caller advances it, an event at a time.
package run

import (
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/fewest"
)

// Spec is all that decides a run. Its parts have been checked, and suit each other.
type Spec struct {
	Schema
	Data     *data.Set // nil for [Online]
	Settings train.Settings

	// The start is the first of these that is set, and otherwise zero.
	From        *Model
	Given       linear.Classifier
	RandomStart bool

	// ClassWeight is a weight for each class, or nil. With Balanced, the run fits it to its training rows.
	ClassWeight []float64
	Balanced    bool

	Standardize, Average bool
	Pocket, Ratchet      bool
	Effort               float64 // of the search for the fewest errors that follows the pocket; 0 for none
	Workers              int     // the most goroutines for that search

	// The rows that only judge the result: a share of Data, or another set. At most one is set.
	Holdout float64
	Test    *data.Set
}

// Weighted reports whether there are class weights, or rows with weights.
func (s *Spec) Weighted() bool {
	weighted := func(set *data.Set) bool { return set != nil && set.Weight != nil }
	return s.ClassWeight != nil || s.Balanced || weighted(s.Data) || weighted(s.Test)
}

// Need is memory that a run will take: a new matrix if it has Rows, and some Bytes beside.
type Need struct {
	Place          fault.Place // that calls for it
	Rows, Features int
	Bytes          float64
}

// Needs returns all that the run will take beyond its data sets.
func (s *Spec) Needs() []Need {
	const (
		weightCopies = 20 // scaled, averaged, pocketed and saved
		rowBytes     = 48 // a row's class, its sign, its weight and its place in the order
	)
	features, classes := len(s.Map.Names), len(s.Classes)
	needs := []Need{{Place: fault.Data, Bytes: weightCopies * 8 * float64(linear.Hyperplanes(classes)*features)}}
	take := func(place fault.Place, set *data.Set) {
		rows := set.X.Rows()
		needs = append(needs, Need{Place: place, Bytes: rowBytes * float64(rows)})
		if columns, _ := s.Map.Columns(set); columns != nil {
			needs = append(needs, Need{Place: place, Rows: rows, Features: len(columns)})
		}
		if s.Map.Degree > 1 {
			needs = append(needs, Need{Place: fault.Degree, Rows: rows, Features: features})
		}
	}
	if s.Data == nil {
		return append(needs, Need{Place: fault.Data, Bytes: 16 * float64(s.PartRows()*features)})
	}
	take(fault.Data, s.Data)
	rows := s.Data.X.Rows()
	if s.Test != nil {
		take(fault.Test, s.Test)
	} else if s.Holdout > 0 {
		needs = append(needs, Need{Place: fault.Holdout, Bytes: 2 * rowBytes * float64(rows)})
	}
	if s.Pocket && !s.Ratchet {
		needs = append(needs, Need{Place: fault.Data, Bytes: scan.BatchCounterBytes(rows, features, classes)})
	}
	if s.Effort > 0 {
		needs = append(needs, Need{Place: fault.Data, Bytes: fewest.Bytes(rows, features, s.Workers)})
	}
	return needs
}

// keptScaler returns the scaler of the model that the run goes on from, if the run standardizes too.
func (s *Spec) keptScaler() *feature.Scaler {
	if s.From == nil || !s.Standardize {
		return nil
	}
	return s.From.State.Scaler
}

// start returns the state before the first update.
func (s *Spec) start(scaler *feature.Scaler) (state train.State, _ error) {
	classes, features := len(s.Classes), len(s.Map.Names)
	switch {
	case s.From != nil && (s.Average || s.From.State.Sums == nil):
		state = s.From.State.Scale(scaler)
	case s.From != nil: // The run goes on from the mean.
		state = train.State{Weights: s.From.Weights, Earlier: s.From.State.Earlier}.Scale(scaler)
		state.Earlier.Visits = 0
	case s.Given != nil:
		state = train.State{Weights: s.Given}.Scale(scaler)
	case s.RandomStart:
		state = train.StartAt(train.RandomWeights(classes, features, s.Settings), scaler)
	default:
		state = train.StartAt(linear.NewClassifier(classes, features), scaler)
	}
	if s.Average {
		state = state.Average()
	}
	if !state.Weights.Finite() {
		return state, fault.Overflow(fault.NoRow, "a starting weight is not finite")
	}
	return state, nil
}
