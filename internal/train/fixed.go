package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/kernel"
)

// fixed is Rosenblatt's fixed increment: at each mistake, w += rate*y*z. The other
// rules for two classes embed it, and replace what they do differently.
type fixed struct {
	*learner
	plane *kernel.Plane
}

func (r fixed) next(ctx context.Context, visits []int32, from int) (int, error) {
	return r.plane.Next(ctx, visits, from, kernel.Trigger{MinScore: r.MinScore})
}

func (r fixed) learn(row int) error { return r.update(r.rate()*r.y(row), r.z(row), row) }

func (fixed) endEpoch() error { return nil }

func (r fixed) y(row int) float64 { return float64(r.task.Y[row]) }
