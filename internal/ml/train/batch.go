package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// batch is gradient descent on the loss J, whose gradient is minus the sum of y*z
// over the mistakes. It makes one update in each epoch: w += rate*sum.
type batch struct {
	sum *linear.Classifier // nil until the epoch's first mistake
}

func (r batch) Mistake(m scan.Mistake, z linear.Hyperplane, _ float64) (linear.Step, bool) {
	if *r.sum == nil {
		*r.sum = linear.NewClassifier(2, len(z.W))
	}
	r.sum.Apply(towards(m, z, 1))
	return linear.Step{}, false
}

func (r batch) EndEpoch(rate float64) (linear.Step, bool) {
	sum := *r.sum
	if sum == nil {
		return linear.Step{}, false
	}
	*r.sum = nil
	return linear.Step{Z: sum[0], Size: rate, Raise: 0, Lower: linear.None}, true
}
