// Package pocket is the pocket algorithm: run the perceptron, and keep the first
// weights that make the fewest errors.
package pocket

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/train"
)

// An Observer follows the run and the pocket.
type Observer interface {
	train.Observer
	Improved(Best) error
}

// Best is what the pocket holds.
type Best struct {
	Update  int64 // the update that made the weights; 0 for the start
	Epoch   int64
	Errors  int
	Weights kernel.Weights
}

// Result is a run's result, with the pocket's weights in place of the last.
type Result struct {
	train.Result
	Update int64 // the update that made the weights
}

// Run trains like [train.Run], counting the errors of the start and of the
// weights after every update.
func Run(ctx context.Context, task *dataset.Task, settings train.Settings, observer Observer) (Result, error) {
	k := &keeper{
		Observer: observer,
		ctx:      ctx,
		plane:    kernel.NewPlane(task.X, task.Y),
		rows:     kernel.InOrder(task.X.Rows()),
		best:     Best{Errors: math.MaxInt},
	}
	result, err := train.Run(ctx, task, settings, k)
	if err != nil {
		return Result{}, err
	}
	if result.Stop == train.Converged {
		// Earlier weights with no errors may have a row on the boundary.
		return Result{result, result.Updates}, nil
	}
	result.Weights = k.best.Weights
	return Result{result, k.best.Update}, nil
}

// keeper stands between the loop and the observer. It never steers the run.
type keeper struct {
	Observer
	// ctx is free of the run's time limit, so that every update gets its count.
	ctx   context.Context
	plane *kernel.Plane
	rows  []int32
	best  Best
}

func (k *keeper) Started(w kernel.Weights) error {
	if err := k.Observer.Started(w); err != nil {
		return err
	}
	return k.consider(train.Update{Weights: w})
}

func (k *keeper) Updated(u train.Update) error {
	if err := k.Observer.Updated(u); err != nil {
		return err
	}
	return k.consider(u)
}

func (k *keeper) consider(u train.Update) error {
	k.plane.Set(u.Weights)
	errors, err := k.plane.Errors(k.ctx, k.rows, k.best.Errors)
	if err != nil || errors == k.best.Errors {
		return err
	}
	k.best = Best{Update: u.Number, Epoch: u.Epoch, Errors: errors, Weights: u.Weights.Clone()}
	return k.Improved(k.best)
}
