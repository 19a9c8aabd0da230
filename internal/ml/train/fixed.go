package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// fixed is Rosenblatt's fixed increment: at each mistake, w += rate*y*z. With more classes, rate*z goes to the row's
// own and is taken from its rival.
type fixed struct{ online }

func (r fixed) Mistake(m *scan.Mistake, rate float64) *linear.Step {
	return m.Towards(r.size(rate))
}

func (fixed) size(rate float64) float64 { return rate }
