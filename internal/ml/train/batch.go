package train

import (
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// batch is gradient descent on the loss J, whose gradient is minus the sum of y*z
// over the mistakes, each times its weight. It makes one update in each epoch: w += rate*sum.
type batch struct {
	sum     *linear.Classifier // nil until the epoch's first mistake
	problem *data.Problem
}

func (r batch) Mistake(m *scan.Mistake, _ float64) *linear.Step {
	if *r.sum == nil {
		*r.sum = linear.NewClassifier(2, r.problem.X.Features())
	}
	scan.Add(&(*r.sum)[0], m.Sign()*r.problem.WeightOf(m.Row), m.Z, m.At)
	return nil
}

func (r batch) EndEpoch(rate float64) *linear.Step {
	sum := *r.sum
	if sum == nil {
		return nil
	}
	*r.sum = nil
	return &linear.Step{Z: sum[0], Size: rate, Raise: 0, Lower: linear.None}
}
