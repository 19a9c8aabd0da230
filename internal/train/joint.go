package train

import (
	"cmp"
	"context"

	"github.com/perceptron/perceptron/internal/kernel"
)

// joint is the perceptron for more than two classes. If the best wrong class scores
// at least as much as the row's own, rate*z goes from the one to the other.
type joint struct {
	*learner
	contest *kernel.Contest
}

func (r joint) next(ctx context.Context, visits []int32, from int) (int, error) {
	return r.contest.Next(ctx, visits, from, r.MinScore)
}

func (r joint) learn(row int) error {
	own := int(r.task.Class[row])
	rival := kernel.Rival(r.contest.Scores(), own)
	rate, z := r.rate(), r.z(row)
	if err := cmp.Or(r.add(own, rate, z, row), r.add(rival, -rate, z, row)); err != nil {
		return err
	}
	return r.updated(row, own, rival)
}

func (joint) endEpoch() error { return nil }
