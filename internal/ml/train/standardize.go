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
		if scan.Add(&s.state.Scaled[k], size, step.Z, step.At); !s.fold(k, step.At) {
			return false
		}
	}
	return true
}

// fold gives the scanner hyperplane k at some indices, or at all if at is nil, and reports whether it is finite.
func (s *standardized) fold(k int, at []int32) bool {
	changed := s.state.Scaled[k]
	if at != nil {
		s.folded = linear.Gather(s.folded, changed.W, at)
		changed.W = s.folded
	} else {
		s.folded = slices.Grow(s.folded[:0], 2*len(changed.W))
	}
	return s.scanner.SetHyperplane(k, s.state.Scaler.FoldAt(s.folded[:len(changed.W)], changed, at), at)
}
