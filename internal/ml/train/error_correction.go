package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// errorCorrection is w += rate*(y - prediction)*z. That is zero unless the row is
// an error, and then y - prediction is 2y.
type errorCorrection struct{ online }

func (r errorCorrection) Mistake(m *scan.Mistake, rate float64) *linear.Step {
	return m.Towards(r.size(rate))
}

func (errorCorrection) size(rate float64) float64 { return 2 * rate }
