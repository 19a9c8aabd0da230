package run

import (
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/proof/fewest"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// Need is memory that a run will take: a new dense matrix if it has Rows, and some Bytes beside.
type Need struct {
	Place          fault.Place // that calls for it
	Rows, Features int
	Bytes          float64
	Why            fault.Text // may be empty
}

// WeightBytes returns the memory of all the copies of a run's weights for so many features.
func (s *Spec) WeightBytes(features int) float64 {
	copies := 10 // at the start, running, by feature, measured, and on their way to the client
	if s.Average {
		copies += 6
	}
	if s.Standardize {
		copies += 4
	}
	if s.Pocket {
		copies += 4
	}
	return float64(8 * copies * linear.Hyperplanes(len(s.Classes)) * features)
}

// Needs returns all that the run will take beyond its data sets.
func (s *Spec) Needs() []Need {
	const rowBytes = 48 // a row's class, its sign, its weight and its place in the order
	features := s.Map.Len()
	needs := []Need{{Place: fault.Data, Bytes: s.WeightBytes(features)}}
	take := func(place fault.Place, set *data.Set) {
		rows := set.X.Rows()
		needs = append(needs, Need{Place: place, Bytes: rowBytes * float64(rows)})
		if selection, _ := s.Map.Select(set); selection.Copies() && set.X.Sparse() {
			needs = append(needs, Need{Place: place, Bytes: 12 * float64(len(set.X.Values()))})
		} else if selection.Copies() {
			needs = append(needs, Need{Place: place, Rows: rows, Features: len(s.Map.Inputs)})
		}
		if s.Map.Degree > 1 {
			needs = append(needs, Need{Place: fault.Degree, Rows: rows, Features: features})
		}
	}
	if s.Data == nil {
		return append(needs, Need{Place: fault.Data, Bytes: 32 * float64(max(PartValues, len(s.Map.Names)))})
	}
	take(fault.Data, s.Data)
	rows, sparse := s.Data.X.Rows(), s.Data.X.Sparse()
	if s.fillsZeros() {
		needs, sparse = append(needs, Need{Place: fault.Data, Rows: rows, Features: len(s.Map.Inputs)}), false
	}
	if s.Standardize && !s.Encoder.Plain() { // The scaler copies the features that are no indicators.
		numbers := slices.DeleteFunc(s.Encoder.Indicators(s.Map), func(isIndicator bool) bool { return isIndicator })
		needs = append(needs, Need{Place: fault.Data, Bytes: 8 * float64(rows) * float64(len(numbers))})
	}
	if s.Test != nil {
		take(fault.Test, s.Test)
	} else if s.Holdout > 0 {
		needs = append(needs, Need{Place: fault.Holdout, Bytes: 2 * rowBytes * float64(rows)})
	}
	if s.Pocket && !s.Ratchet && !sparse {
		needs = append(needs, Need{Place: fault.Data, Bytes: scan.BatchCounterBytes(rows, features, len(s.Classes))})
	}
	if !s.solves() {
		return needs
	}
	solver := Need{Place: fault.Data}
	if sparse {
		features = len(occurring(s.Data.X).Indices)
		solver.Rows, solver.Features = rows, features
		solver.Why = fault.Textf("a proof works on dense rows of the %d features that occur", features)
	}
	if solver.Bytes = separate.Bytes(rows, features); s.Effort > 0 {
		solver.Bytes = fewest.Bytes(rows, features, s.Workers)
	}
	return append(needs, solver)
}
