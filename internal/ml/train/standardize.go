package train

import (
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// standardized adds each step to weights for the scaled features, and folds those into the scanner's.
//
// So the scanner decides every mistake on the user's rows and in the user's units. Folding rounds, and only in this
// way is "converged" true of the weights that are reported.
type standardized struct {
	state   *State
	scanner scan.Scanner
	folded  []float64
}

func (s *standardized) Weights() linear.Classifier { return s.state.Scaled }

func (s *standardized) Apply(step *linear.Step) bool {
	for k, size := range step.Changes {
		scaled := &s.state.Scaled[k]
		scan.Add(scaled, size, step.Z, step.At)
		changed := *scaled
		if s.folded = slices.Grow(s.folded[:0], 2*len(step.Z.W)); step.At != nil {
			changed.W = linear.Gather(s.folded, scaled.W, step.At)
		}
		folded := s.state.Scaler.FoldAt(s.folded[:len(changed.W)], changed, step.At)
		if !s.scanner.SetHyperplane(k, folded, step.At) {
			return false
		}
	}
	return true
}
