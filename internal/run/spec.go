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
)

// Spec is all that decides a run. Its parts have been checked, and suit each other.
type Spec struct {
	Schema
	Data     *data.Set // nil for [Online]
	Settings train.Settings
	Lift     Lift
	Reports  []feature.Report // of the columns of a table, once it is encoded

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
	Solve                bool    // [Run.Separate] will be called
	Verdict              bool    // [Run.Decide] will be called in its place
	Curve                bool    // its weights will be measured as it goes
	Workers              int     // the most goroutines for that search

	// The rows that only judge the result: a share of Data, or another set. At most one is set.
	Holdout float64
	Test    *data.Set
	Split   *Split // of Data, once it is fitted

	// Data and Test as they were given.
	table   *feature.Table
	rawTest *data.Set
}

// Weighted reports whether there are class weights, or rows with weights.
func (s *Spec) Weighted() bool {
	weighted := func(set *data.Set) bool { return set != nil && set.Weight != nil }
	return s.ClassWeight != nil || s.Balanced || weighted(s.Data) || weighted(s.Test)
}

// NeedsDense reports whether the map, or a scaling that is not fitted to the run's own data, fill in a row's zeros.
func (s *Spec) NeedsDense() bool {
	return s.Map.Lifts() || (s.runningScaler() || s.keptScaler() != nil && s.keptScaler().Centres()) && s.Encoder.Plain()
}

// runningScaler reports whether the run is of a stream, and standardizes by its rows so far.
func (s *Spec) runningScaler() bool {
	return s.Data == nil && s.Standardize && (s.From == nil || s.keptScaler() != nil && s.keptScaler().Running != nil)
}

// fillsZeros reports whether the run makes dense rows of sparse data.
func (s *Spec) fillsZeros() bool {
	const mostSmall = 1 << 23 // values
	x := s.Data.X
	if !x.Sparse() || s.Map.Wide() {
		return false
	}
	values := x.Rows() * len(s.Map.Inputs)
	switch {
	case s.Map.Radial != nil: // It takes its inputs a row at a time.
		return false
	case s.NeedsDense():
		return true
	case s.Standardize && s.keptScaler() == nil && s.Encoder.Plain():
		return values <= data.MaxCentredValues
	case 8*len(x.Values()) >= values: // Dense rows are then about as quick to visit, and far quicker to count.
		return s.Pocket || values <= mostSmall
	}
	return s.solves() && values <= mostSmall
}

// prescales reports whether the run may keep a standardized copy of its rows. The pocket would gain
// nothing, since it needs the user's weights after every update.
func (s *Spec) prescales() bool {
	const mostValues = 1 << 27
	// A row in doubt costs a pass over all the weights, so sparse rows must be narrow.
	if s.sparse() && (len(s.Classes) > 2 || !scan.IsNarrow(s.Data.X, s.Map.Len())) {
		return false
	}
	return s.Standardize && !s.Pocket && s.Data.X.Rows()*s.Map.Len() <= mostValues
}

func (s *Spec) solves() bool { return s.Solve || s.Effort > 0 }

// keptScaler returns the scaler of the model that the run goes on from, if the run standardizes too.
func (s *Spec) keptScaler() *feature.Scaler {
	if s.From == nil || !s.Standardize {
		return nil
	}
	return s.From.State.Scaler
}

// start returns the state before the first update.
func (s *Spec) start(scaler *feature.Scaler) (state train.State, _ error) {
	classes, features := len(s.Classes), s.Map.Len()
	switch {
	case s.From != nil && (s.Average || s.From.State.Sums == nil):
		state = s.From.State.Scale(scaler)
	case s.From != nil: // The run goes on from the mean.
		state = train.State{Weights: s.From.Weights, Earlier: s.From.State.Earlier}.Scale(scaler)
		state.Earlier.Visits = 0
	case s.Given != nil && len(s.Given[0].W) != features:
		return state, fault.Invalid(fault.Folds, "the runs have different features, so they cannot all start from the same weights")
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
