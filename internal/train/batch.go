package train

import (
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// batch is gradient descent on the loss J, whose gradient is minus the sum of y*z
// over the mistakes. It makes one update in each epoch: w += rate*sum.
type batch struct {
	fixed
	sum kernel.Weights
}

func newBatch(f fixed) *batch {
	return &batch{f, kernel.Weights{W: make([]float64, f.task.X.Features())}}
}

func (r *batch) learn(row int) error {
	addScaled(&r.sum, r.y(row), r.z(row))
	return nil
}

func (r *batch) endEpoch() error {
	err := r.update(r.rate(), r.sum, fault.NoRow)
	clear(r.sum.W)
	r.sum.B = 0
	return err
}
