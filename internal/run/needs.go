package run

import (
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/fewest"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// ModelBytes returns the memory of a model, which may have running weights and sums beside its own.
func ModelBytes(l label.Labeling, features int, running bool) float64 {
	copies := 2 // The second is in another order, to predict from.
	if running {
		copies = 5
	}
	return float64(8 * copies * linear.Hyperplanes(len(l.Classes)) * features)
}

// need is memory that a run will take: a new dense matrix if it has Rows, and some Bytes beside.
type need struct {
	Place          fault.Place // that calls for it
	Rows, Features int
	Bytes          float64
	Why            fault.Text // may be empty
}

func (n need) take(budget Budget) (err error) {
	if n.Rows > 0 {
		err = budget.TakeMatrix(n.Place, n.Rows, n.Features)
	}
	if err == nil {
		err = budget.Take(n.Place, n.Bytes)
	}
	return fault.Change(err, func(f *fault.Error) { f.Advice = n.Why })
}

// Reserve takes from a budget all that the run will need beyond its data sets. If the budget cannot spare the copies
// that would make it quicker, it does without them.
func (s *Spec) Reserve(budget Budget) error {
	for _, need := range s.needs() {
		if err := need.take(budget); err != nil {
			return err
		}
	}
	if s.Data != nil {
		s.Settings.Frugal = !budget.Spare(s.copyBytes())
	}
	return nil
}

// sparse reports whether the rows that are trained on are.
func (s *Spec) sparse() bool { return s.Data.X.Sparse() && s.Map.Radial == nil && !s.fillsZeros() }

// copyBytes returns the memory that a frugal run spares.
func (s *Spec) copyBytes() (bytes float64) {
	rows, features, classes := s.Data.X.Rows(), s.Map.Len(), len(s.Classes)
	sieves := 0.0
	if classes == 2 && s.Settings.Rule == train.Batch {
		sieves = 2 // One is for its sums, and one for the loss that each of its events has.
	} else if classes == 2 && s.Curve {
		sieves = 1
	}
	if x := s.Data.X; s.sparse() {
		if s.prescales() { // The copy lists every feature that is centred, and may itself be packed or sifted.
			return (12 + 4*(1+sieves)) * float64(len(x.Values())+rows*(2+features-count(s.indicators())))
		}
		if s.Pocket && !s.Ratchet {
			if bytes = scan.FollowerBytes(x, features, classes); scan.IsNarrow(x, features) {
				bytes = max(bytes, scan.BatchCounterBytes(rows, features, classes))
			}
		}
		return bytes + scan.PackedBytes(x, features, classes) + sieves*scan.SparseSieveBytes(x, features)
	}
	if s.prescales() {
		bytes += 8 * float64(rows*features)
	} else if s.Pocket && !s.Ratchet {
		bytes += scan.BatchCounterBytes(rows, features, classes)
	}
	if classes == 2 && !s.Pocket && s.Settings.Rule != train.Batch && s.Settings.Order.Repeats() {
		bytes += scan.ColumnBytes(rows, features)
	}
	return bytes + sieves*scan.SieveBytes(rows, features)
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

func (s *Spec) needs() []need {
	const rowBytes = 48 // a row's class, its sign, its weight and its places in two orders
	features := s.Map.Len()
	needs := []need{{Place: fault.Data, Bytes: s.WeightBytes(features) + evaluate.MeasureBytes(len(s.Classes), features)}}
	take := func(place fault.Place, set *data.Set) {
		rows := set.X.Rows()
		needs = append(needs, need{Place: place, Bytes: rowBytes * float64(rows)})
		if selection, _ := s.Map.Select(set); selection.Copies() && set.X.Sparse() {
			needs = append(needs, need{Place: place, Bytes: 12 * float64(len(set.X.Values()))})
		} else if selection.Copies() {
			needs = append(needs, need{Place: place, Rows: rows, Features: len(s.Map.Inputs)})
		}
		if s.Map.Degree > 1 {
			needs = append(needs, need{Place: fault.Degree, Rows: rows, Features: features})
		} else if s.Map.Radial != nil {
			needs = append(needs, need{Place: fault.Radial, Rows: rows, Features: features})
		}
	}
	if s.Data == nil {
		return append(needs, need{Place: fault.Data, Bytes: 32 * float64(max(PartValues, len(s.Map.Names)))})
	}
	take(fault.Data, s.Data)
	rows := s.Data.X.Rows()
	if s.fillsZeros() {
		needs = append(needs, need{Place: fault.Data, Rows: rows, Features: len(s.Map.Inputs)})
	}
	if indicators := s.indicators(); s.Standardize && indicators != nil { // The scaler copies the other features.
		needs = append(needs, need{Place: fault.Data, Bytes: 8 * float64(rows) * float64(features-count(indicators))})
	}
	if s.Test != nil {
		take(fault.Test, s.Test)
	} else if s.Holdout > 0 {
		needs = append(needs, need{Place: fault.Holdout, Bytes: 2 * rowBytes * float64(rows)})
	}
	if !s.solves() || s.trainsFirst() {
		return needs
	}
	return append(needs, s.solverNeed())
}

func (s *Spec) solverNeed() need {
	rows, features, solver := s.Data.X.Rows(), s.Map.Len(), need{Place: fault.Data}
	if s.sparse() {
		features = len(occurring(s.Data.X).Indices)
		solver.Rows, solver.Features = rows, features
		solver.Why = fault.Textf("a proof works on dense rows of the %d features that occur", features)
	}
	if solver.Bytes = separate.Bytes(rows, features); s.Effort > 0 {
		solver.Bytes = fewest.Bytes(rows, features, s.Workers)
	} else if len(s.Classes) > 2 {
		solver.Bytes += separate.JointBytes(rows, features, len(s.Classes))
		solver.Why = fault.Textf("a proof for %d classes solves for all their weights at once; ask about two, or one against the rest", len(s.Classes))
	}
	return solver
}
