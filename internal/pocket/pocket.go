// Package pocket is the pocket algorithm: run the perceptron, and keep the first
// weights that make the fewest errors.
package pocket

import (
	"cmp"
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
	Weights kernel.Classifier
}

// Result is a run's result, with the pocket's weights in place of the last.
type Result struct {
	train.Result
	Update int64 // the update that made the weights
}

// Run trains like [train.Run], counting the errors of the start and of the weights
// after every update; or, with the ratchet, of those that last long enough.
func Run(ctx context.Context, task *dataset.Task, settings train.Settings, ratchet bool, observer Observer) (Result, error) {
	p := &pocket{Observer: observer, ctx: ctx, count: newCounter(task), best: Best{Errors: math.MaxInt}}
	var result train.Result
	var err error
	if ratchet {
		result, err = train.Run(ctx, task, settings, &gate{pocket: p})
	} else {
		q := newQueue(p, task)
		result, err = train.Run(ctx, task, settings, q)
		err = cmp.Or(q.flush(), err) // What was queued came first.
	}
	if err != nil {
		return Result{}, err
	}
	if result.Stop == train.Converged {
		// Earlier weights with no errors may have a row on the boundary.
		return Result{result, result.Updates}, nil
	}
	result.Weights, result.State.Running = p.best.Weights, nil
	return Result{result, p.best.Update}, nil
}

// pocket stands between the loop and the observer. It never steers the run.
type pocket struct {
	Observer
	// ctx is free of the run's time limit, so that every update gets its count.
	ctx   context.Context
	count counter
	best  Best
}

func (p *pocket) Started(w kernel.Classifier) error {
	if err := p.Observer.Started(w); err != nil {
		return err
	}
	return p.consider(0, 0, w)
}

// consider takes w if it makes fewer errors than the pocket's weights.
func (p *pocket) consider(update, epoch int64, w kernel.Classifier) error {
	errors, err := p.count(p.ctx, w, p.best.Errors)
	if err != nil {
		return err
	}
	return p.offer(update, epoch, w, errors)
}

func (p *pocket) offer(update, epoch int64, w kernel.Classifier, errors int) error {
	if errors >= p.best.Errors {
		return nil
	}
	p.best = Best{Update: update, Epoch: epoch, Errors: errors, Weights: w.Clone()}
	return p.Improved(p.best)
}

// A counter counts the errors of w, up to most.
type counter func(ctx context.Context, w kernel.Classifier, most int) (int, error)

func newCounter(task *dataset.Task) counter {
	if task.Y != nil {
		plane := kernel.NewPlane(task.X, task.Y)
		return func(ctx context.Context, w kernel.Classifier, most int) (int, error) {
			plane.Set(w[0])
			return plane.Errors(ctx, task.Rows, most)
		}
	}
	contest := kernel.NewContest(task.X, task.Class, len(task.Classes))
	return func(ctx context.Context, w kernel.Classifier, most int) (int, error) {
		for k, plane := range contest.Planes {
			plane.Set(w[k])
		}
		return contest.Errors(ctx, task.Rows, most)
	}
}
