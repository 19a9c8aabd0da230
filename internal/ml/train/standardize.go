package train

import (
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
	s.state.Scaled.Apply(step)
	for k := range step.Changes {
		scaled := s.state.Scaled[k]
		s.folded = linear.Gather(s.folded, scaled.W, step.At)
		folded := s.state.Scaler.FoldAt(s.folded, linear.Hyperplane{W: s.folded, B: scaled.B}, step.At)
		if !s.scanner.SetHyperplane(k, folded, step.At) {
			return false
		}
	}
	return true
}
