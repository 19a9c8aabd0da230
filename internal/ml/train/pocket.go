package train

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Pocket is the pocket algorithm: run the perceptron, count the errors after each update, and keep the first weights
// that make the fewest.
type Pocket struct {
	fewest    int // errors
	run       countedRun
	last      *Event
	uncounted bool // the weights of last
}

// A countedRun is a trainer whose weights can be judged.
type countedRun interface {
	// Next returns the trainer's next event, and passes over no update.
	Next(ctx context.Context) (*Event, error)
	// Errors counts the errors of the last update's weights, or of the starting ones, up to most.
	Errors(ctx context.Context, most int) (int, error)
}

// NewPocket returns an empty pocket for a trainer, which only the pocket may advance from then on.
func NewPocket(t *Trainer) *Pocket {
	return &Pocket{fewest: math.MaxInt, run: newLookahead(t), last: t.event(Updated), uncounted: true}
}

// Next returns the trainer's next event, or an improvement, which the caller may keep. The first event is an
// improvement with the starting weights.
func (p *Pocket) Next(ctx context.Context) (_ *Event, err error) {
	if p.uncounted {
		errors, err := p.run.Errors(ctx, p.fewest)
		if err != nil {
			return nil, err
		}
		p.uncounted = false
		if errors < p.fewest {
			p.fewest = errors
			return improvement(p.last.Counts, p.last.Weights, errors), nil
		}
	}
	p.last, err = p.run.Next(ctx)
	p.uncounted = err == nil && p.last.Kind == Updated
	return p.last, err
}

func improvement(at Counts, weights linear.Classifier, errors int) *Event {
	return &Event{Kind: Improved, Counts: at, Weights: weights.Clone(), Errors: errors}
}
