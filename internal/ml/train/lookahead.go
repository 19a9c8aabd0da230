package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// lookahead is a [countedRun] that lets the trainer go ahead of the pocket, on which no update depends, so that the
// weights are counted in batches.
type lookahead struct {
	trainer *Trainer
	batch   *scan.BatchCounter // nil if batches do not suit the problem
	queue   []Event            // the updates of the batch, and then perhaps one other event
	taken   int
	err     error // that follows the queue
}

func newLookahead(t *Trainer) *lookahead {
	return &lookahead{trainer: t, batch: scan.NewBatchCounter(t.problem)}
}

func (l *lookahead) Next(ctx context.Context) (*Event, error) {
	if l.batch == nil {
		return l.trainer.Advance(ctx, 1)
	}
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
			event.Weights = l.batch.Add(event.Weights)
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
