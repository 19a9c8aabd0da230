package train

import (
	"slices"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Counts is how much has been done.
type Counts struct {
	Epochs  int64 // begun
	Updates int64
	Visits  int64
}

// Position is where a run stands.
type Position struct {
	Counts
	InEpoch     bool
	EpochVisits int   // made in the last epoch begun
	Mistakes    int64 // among those
}

// State is all that a trainer needs, beside its problem and its settings, to go on as if it had never stopped.
type State struct {
	Position
	// Earlier is what the runs before this one have done: the epochs whose order they drew, their updates, and the
	// visits that their mean is over.
	Earlier Counts

	Weights  linear.Classifier // the running ones, in the user's units
	Scaler   *feature.Scaler   // nil unless standardizing
	Scaled   linear.Classifier // Weights in the scaler's units
	Sums     []Sum             // for each hyperplane, in the scaler's units if there is one; nil unless averaging
	BatchSum linear.Classifier // of the batch rule, in mid-epoch
}

// Clone returns a state that shares no weights with s.
func (s State) Clone() State {
	s.Weights, s.Scaled, s.BatchSum, s.Sums = s.Weights.Clone(), s.Scaled.Clone(), s.BatchSum.Clone(), slices.Clone(s.Sums)
	for k, sum := range s.Sums {
		s.Sums[k].Hyperplane = sum.Clone()
	}
	return s
}

// Renumber returns the state for so many features, with feature j moved to positions[j], or dropped if that is
// negative or missing. A new feature has no weight, and is not scaled.
func (s State) Renumber(positions []int32, features int) State {
	move := func(values []float64, blank float64) []float64 {
		moved := linear.Allocate[float64](features)
		for j := 0; blank != 0 && j < features; j++ {
			moved[j] = blank
		}
		for j, position := range positions {
			if position >= 0 {
				moved[position] = values[j]
			}
		}
		return moved
	}
	s.Weights, s.Scaled, s.Sums = slices.Clone(s.Weights), slices.Clone(s.Scaled), slices.Clone(s.Sums)
	for _, c := range []linear.Classifier{s.Weights, s.Scaled} {
		for k := range c {
			c[k].W = move(c[k].W, 0)
		}
	}
	for k := range s.Sums {
		s.Sums[k].W = move(s.Sums[k].W, 0)
	}
	if old := s.Scaler; old != nil {
		s.Scaler = &feature.Scaler{Unit: move(old.Unit, 1), Centre: move(old.Centre, 0), Spread: move(old.Spread, 1)}
		if r := old.Running; r != nil {
			s.Scaler.Running = &feature.Running{Rows: r.Rows, Mean: move(r.Mean, 0), Squares: move(r.Squares, 0)}
		}
	}
	return s
}

// StartAt returns the state before any update, with these weights in the units of scaler, which may be nil.
func StartAt(weights linear.Classifier, scaler *feature.Scaler) State {
	if scaler == nil {
		return State{Weights: weights}
	}
	return State{Weights: rescale(weights, scaler, nil), Scaler: scaler, Scaled: weights}
}

// RandomWeights returns weights that are uniform between -0.01 and 0.01.
func RandomWeights(classes, features int, settings Settings) linear.Classifier {
	c, rng := linear.NewClassifier(classes, features), seeds.Start.New(settings.Seed)
	small := func() float64 { return (rng.Float64() - 0.5) * 0.02 }
	for k := range c {
		for j := range c[k].W {
			c[k].W[j] = small()
		}
		if !settings.NoBias {
			c[k].B = small()
		}
	}
	return c
}

// Scale returns the state with another scaler, or none.
func (s State) Scale(scaler *feature.Scaler) State {
	s.Sums = slices.Clone(s.Sums)
	for k, sum := range s.Sums {
		s.Sums[k].Hyperplane = rescale(linear.Classifier{sum.Hyperplane}, s.Scaler, scaler)[0]
	}
	if scaler == nil {
		s.Scaled = nil
	} else if scaler != s.Scaler || s.Scaled == nil {
		s.Scaled = rescale(s.Weights, nil, scaler)
	}
	s.Scaler = scaler
	return s
}

// Average returns the state with sums, which start now if it has none.
func (s State) Average() State {
	for _, h := range s.Weights[len(s.Sums):] {
		s.Sums = append(s.Sums, Sum{Hyperplane: linear.Hyperplane{W: make([]float64, len(h.W))}})
	}
	return s
}

// Trained returns the weights that steps are added to.
func (s State) Trained() linear.Classifier {
	if s.Scaler != nil {
		return s.Scaled
	}
	return s.Weights
}

// Result returns the weights to predict with, in the user's units: the mean if there is one.
func (s State) Result() linear.Classifier {
	visits := s.Earlier.Visits + s.Visits
	if s.Sums == nil || visits == 0 {
		return s.Weights
	}
	var mean linear.Classifier
	for k, sum := range s.Sums {
		mean = append(mean, sum.mean(s.Trained()[k], visits))
	}
	return rescale(mean, s.Scaler, nil)
}

// Restore completes a state that has its scaler and its sums, from its Result and its Trained weights, which may be
// nil. It reports whether they all belong together.
func (s *State) Restore(result, trained linear.Classifier) bool {
	s.Weights = result
	if trained == nil {
		return true
	}
	s.Weights = rescale(trained, s.Scaler, nil)
	if s.Scaler != nil {
		s.Scaled = trained
	}
	// Given weights that no update has touched were scaled to make the trained ones, and not the other way round.
	folded, scaled := s.Result(), rescale(result, nil, s.Scaler)
	for k, h := range result {
		if !h.Equal(folded[k]) && (s.Earlier.Visits > 0 || !scaled[k].Equal(trained[k])) {
			return false
		}
	}
	if s.Sums == nil {
		s.Weights = result
	}
	return true
}

// rescale returns new weights in one scaler's units, given those in another's. A nil scaler is the user's units.
func rescale(c linear.Classifier, from, to *feature.Scaler) linear.Classifier {
	c = c.Clone()
	for k := 0; k < len(c) && from != to; k++ {
		if from != nil {
			c[k] = from.Fold(c[k].W, c[k])
		}
		if to != nil {
			c[k] = to.Unfold(c[k])
		}
	}
	return c
}
