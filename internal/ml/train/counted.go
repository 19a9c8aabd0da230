package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// newCountedRun returns the quickest way to count the errors of each of a trainer's weights.
func newCountedRun(t *Trainer) countedRun {
	if t.settings.Frugal {
		return stepwise{trainer: t}
	} else if follower := scan.NewFollower(t.problem, t.state.Weights); follower != nil {
		return stepwise{t, follower}
	} else if batch := scan.NewBatchCounter(t.problem); batch != nil {
		return &lookahead{trainer: t, batch: batch}
	}
	return stepwise{trainer: t}
}

// stepwise is a [countedRun] that counts each of the weights as they come.
type stepwise struct {
	trainer  *Trainer
	follower *scan.Follower // nil if it does not suit the problem
}

func (s stepwise) Next(ctx context.Context) (*Event, error) {
	event, err := s.trainer.Advance(ctx, 1)
	if err == nil && event.Kind == Updated && s.follower != nil {
		for k := range event.Hyperplanes {
			s.follower.Follow(k, event.Weights[k], event.Changed)
		}
	}
	return event, err
}

func (s stepwise) Cost(ctx context.Context, most float64) (scan.Cost, error) {
	if s.follower != nil {
		return s.follower.Cost(ctx, most)
	} else if t := s.trainer; !t.settings.Frugal {
		if err := scan.Pack(ctx, t.scanner); err != nil {
			return scan.Cost{}, err
		}
	}
	return scan.CostOf(ctx, s.trainer.scanner, s.trainer.problem, most)
}

// lookahead is a [countedRun] that lets the trainer go ahead of the pocket, on which no update depends, so that the
// weights are counted in batches.
type lookahead struct {
	trainer *Trainer
	batch   *scan.BatchCounter
	queue   []Event // the updates of the batch, and then perhaps one other event
	taken   int
	err     error // that follows the queue
}

func (l *lookahead) Next(ctx context.Context) (*Event, error) {
	if l.taken == len(l.queue) && l.err == nil {
		l.fill(ctx)
	}
	if l.taken == len(l.queue) {
		err := l.err
		l.err = nil
		return nil, err
	}
	l.taken++
	return &l.queue[l.taken-1], nil
}

func (l *lookahead) fill(ctx context.Context) {
	l.batch.Clear()
	l.queue, l.taken = l.queue[:0], 0
	for updated := true; updated && !l.batch.Full(); {
		event, err := l.trainer.Advance(ctx, 1)
		if err != nil {
			l.err = err
			return
		}
		if updated = event.Kind == Updated; updated {
			// The trainer reuses the memory of its weights and of Changed before this event is taken.
			event.Weights, event.Changed = l.batch.Add(event.Weights, event.Raise, event.Lower), nil
		}
		l.queue = append(l.queue, *event)
	}
}

func (l *lookahead) Cost(ctx context.Context, most float64) (scan.Cost, error) {
	if len(l.queue) > 0 {
		return l.batch.Cost(ctx, l.taken-1, most)
	}
	return scan.CostOf(ctx, l.trainer.scanner, l.trainer.problem, most)
}
