// Package train is the perceptron's one training loop.
package train

import (
	"context"
	"errors"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// These unwind the loop from the middle of an epoch. Run turns them into a Stop.
var (
	errMaxUpdates = errors.New("update limit reached")
	errTimeLimit  = errors.New("time limit reached")
)

// Run trains on task until no row calls for an update or a budget is spent.
// It fails if ctx ends, the observer fails or a number overflows.
func Run(ctx context.Context, task *dataset.Task, settings Settings, observer Observer) (Result, error) {
	if settings.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, settings.TimeLimit, errTimeLimit)
		defer cancel()
	}
	r := &run{Settings: settings, task: task, observer: observer, plane: kernel.NewPlane(task.X, task.Y)}
	r.plane.Set(settings.start(task.X.Features()))
	if err := observer.Started(r.plane.Weights()); err != nil {
		return Result{}, err
	}
	stop, err := r.loop(ctx)
	switch {
	case errors.Is(err, errMaxUpdates):
		stop = MaxUpdates
	case errors.Is(err, errTimeLimit):
		stop = TimeLimit
	case err != nil:
		return Result{}, err
	}
	return Result{Stop: stop, Epochs: r.epochs, Updates: r.updates, Weights: r.plane.Weights().Clone()}, nil
}

type run struct {
	Settings
	task     *dataset.Task
	observer Observer
	plane    *kernel.Plane
	epochs   int64
	updates  int64
}

func (r *run) loop(ctx context.Context) (Stop, error) {
	rows := r.task.X.Rows()
	visits, rng := kernel.InOrder(rows), r.random(orderStream)
	for r.epochs < r.MaxEpochs {
		r.epochs++
		r.Order.arrange(visits, rng)
		mistakes, err := r.epoch(ctx, visits)
		if err != nil {
			return 0, err
		}
		if err := r.observer.EpochEnded(Epoch{Number: r.epochs, Mistakes: mistakes, Updates: r.updates}); err != nil {
			return 0, err
		}
		if mistakes > 0 {
			continue
		}
		if r.Order != Random {
			return Converged, nil
		}
		// Random draws may have missed the rows that are still mistakes.
		if first, err := r.plane.Next(ctx, kernel.InOrder(rows), 0, kernel.Trigger{}); err != nil || first == rows {
			return Converged, err
		}
	}
	return MaxEpochs, nil
}

func (r *run) epoch(ctx context.Context, visits []int32) (mistakes int64, err error) {
	for visit := 0; ; visit++ {
		if visit, err = r.plane.Next(ctx, visits, visit, kernel.Trigger{}); err != nil || visit == len(visits) {
			return mistakes, err
		}
		mistakes++
		if err := r.update(int(visits[visit])); err != nil {
			return mistakes, err
		}
	}
}

// update is the fixed increment: u = rate*y; w += u*x; b += u.
func (r *run) update(row int) error {
	u := r.Rate * float64(r.task.Y[row])
	db := u
	if r.NoBias {
		db = 0
	}
	if !r.plane.Add(u, r.task.X.Row(row), db) {
		return fault.NotFinite(row, "a weight")
	}
	r.updates++
	if err := r.observer.Updated(Update{Number: r.updates, Epoch: r.epochs, Row: row, Weights: r.plane.Weights()}); err != nil {
		return err
	}
	if r.updates == r.MaxUpdates {
		return errMaxUpdates
	}
	return nil
}
