package train

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Pocket is the pocket algorithm: run the perceptron, count the errors after each update, and keep the first weights
// whose errors weigh the least.
type Pocket struct {
	least     float64 // the weight of the pocket's errors
	run       countedRun
	last      *Event
	uncounted bool // the weights of last
	kept      kept
}

// A countedRun is a trainer whose weights can be judged.
type countedRun interface {
	// Next returns the trainer's next event, and passes over no update.
	Next(ctx context.Context) (*Event, error)
	// Cost is like [scan.CostOf] for the last update's weights, or the starting ones.
	Cost(ctx context.Context, most float64) (scan.Cost, error)
}

// NewPocket returns an empty pocket for a trainer, which only the pocket may advance from then on.
func NewPocket(t *Trainer) *Pocket {
	return &Pocket{least: math.Inf(1), run: newCountedRun(t), last: t.event(Updated), uncounted: true}
}

// Next returns the trainer's next event, or an improvement, whose weights are valid until the next improvement. The first
// event is an improvement with the starting weights.
func (p *Pocket) Next(ctx context.Context) (_ *Event, err error) {
	if p.uncounted {
		cost, err := p.run.Cost(ctx, p.least)
		if err != nil {
			return nil, err
		}
		p.uncounted = false
		if cost.Weight < p.least {
			p.least = cost.Weight
			return p.kept.improve(p.last.Counts, p.last.Weights, cost), nil
		}
	}
	p.last, err = p.run.Next(ctx)
	if p.uncounted = err == nil && p.last.Kind == Updated; p.uncounted {
		p.kept.note(p.last)
	}
	return p.last, err
}
