// Package train is the perceptron's one training loop. What an update adds is up
// to a rule, and each rule has a file of its name.
package train

import (
	"context"
	"errors"

	"github.com/perceptron/perceptron/internal/clock"
	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
)

// errMaxUpdates unwinds the loop from the middle of an epoch.
var errMaxUpdates = errors.New("update limit reached")

// Run trains on task until no row calls for an update or a budget is spent.
// It fails if ctx ends, the observer fails or a number overflows.
func Run(ctx context.Context, task *dataset.Task, settings Settings, observer Observer) (Result, error) {
	l, err := newLearner(task, settings, observer)
	if err != nil {
		return Result{}, err
	}
	timed, release := settings.Clock.Bind(ctx)
	defer release()
	stop, err := l.loop(timed)
	switch {
	case errors.Is(err, errMaxUpdates):
		stop = MaxUpdates
	case errors.Is(err, clock.ErrTimeUp):
		stop = TimeLimit
	case err != nil:
		return Result{}, err
	}
	result, err := l.result(stop)
	if err != nil || stop != Converged {
		return result, err
	}
	row, err := l.roundingRow(ctx)
	if row != fault.NoRow {
		result.RoundingRow = new(int64(row))
	}
	return result, err
}

// A rule says which rows call for an update, and makes the updates.
type rule interface {
	// next returns the first visit at or after from whose row calls for an update,
	// or len(visits). With an error it returns the visit that it had reached.
	next(ctx context.Context, visits []int32, from int) (int, error)
	// learn answers the row that next has just found.
	learn(row int) error
	// endEpoch follows the last visit of an epoch in which some row called.
	endEpoch() error
}

func (l *learner) loop(ctx context.Context) (Stop, error) {
	rows := l.task.Rows
	visits := l.Order.start(rows, l.Seed)
	for range l.Prior.DrawnEpochs {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		visits()
	}
	for l.epochs < l.MaxEpochs {
		l.epochs++
		mistakes, err := l.epoch(ctx, visits())
		if err != nil {
			return 0, err
		}
		ended := Epoch{Number: l.epochs, Mistakes: mistakes, Updates: l.updates, Visits: l.visits, Weights: l.weights}
		if err := l.observer.EpochEnded(ended); err != nil {
			return 0, err
		}
		if mistakes > 0 {
			continue
		}
		if l.Order != Random {
			return Converged, nil
		}
		// Random draws may have missed the rows that are still mistakes.
		if first, err := l.rule.next(ctx, rows, 0); err != nil || first == len(rows) {
			return Converged, err
		}
	}
	return MaxEpochs, nil
}

func (l *learner) epoch(ctx context.Context, visits []int32) (mistakes int64, err error) {
	before := l.visits
	for visit := 0; ; visit++ {
		var unheeded int64
		if visit, unheeded, err = l.hurry(ctx, visits, visit); err == nil {
			visit, err = l.rule.next(ctx, visits, visit)
		}
		mistakes += unheeded
		if l.visits = before + int64(visit); err != nil {
			return mistakes, err
		}
		if visit == len(visits) {
			break
		}
		l.visits++
		mistakes++
		if err := l.rule.learn(int(visits[visit])); err != nil {
			return mistakes, err
		}
	}
	if mistakes > 0 {
		err = l.rule.endEpoch()
	}
	return mistakes, err
}
