package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/kernel"
)

// errorCorrection is w += rate*(y - prediction)*z. That is zero unless the row is
// an error, and then y - prediction is 2y.
type errorCorrection struct{ fixed }

func (r errorCorrection) next(ctx context.Context, visits []int32, from int) (int, error) {
	return r.plane.Next(ctx, visits, from, kernel.Trigger{ErrorsOnly: true})
}

func (r errorCorrection) learn(row int) error {
	return r.update(r.rate()*2*r.y(row), r.z(row), row)
}
