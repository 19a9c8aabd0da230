package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// weighted is a rule at the rate times each row's weight.
type weighted struct {
	rule
	weight []float64
}

func (r weighted) Mistake(m *scan.Mistake, rate float64) *linear.Step {
	return r.rule.Mistake(m, rate*r.weight[m.Row])
}
