package train

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Ratchet is the pocket with Gallant's ratchet. The run of some weights is the visits that pass between their update
// and the next. Their errors are counted, once, only if that run is longer than the run of the pocket's weights.
//
// It looks at the run at each update and at the end of each epoch.
type Ratchet struct {
	trainer  *Trainer
	running  scan.Scanner // with the weights whose run it is
	made     Counts       // when those were made
	counted  bool
	inPocket bool // whether they are the pocket's

	least     float64 // the weight of the pocket's errors
	pocketRun int64
	kept      kept
	event     *Event // the trainer's last, if it is waiting
	waiting   bool
	changed   []float64 // the memory of follow
}

// NewRatchet is like [NewPocket].
func NewRatchet(t *Trainer) *Ratchet {
	running := scan.New(t.problem, t.state.Weights)
	return &Ratchet{trainer: t, running: running, made: t.state.Counts, least: math.Inf(1), event: t.event(Updated)}
}

// Next is like [Pocket.Next].
func (r *Ratchet) Next(ctx context.Context) (_ *Event, err error) {
	starting := math.IsInf(r.least, 1)
	if !starting && !r.waiting {
		if r.event, err = r.trainer.Advance(ctx, 1); err != nil || r.event.Kind == Stopped {
			return r.event, err
		}
		r.waiting = true
	}
	visits := r.event.Visits // up to any that has ended the run
	if r.event.Kind == Updated && !starting {
		visits--
	}
	run := visits - r.made.Visits
	if starting || run > r.pocketRun && !r.counted {
		cost, err := scan.CostOf(ctx, r.running, r.trainer.problem, r.least)
		if err != nil {
			return nil, err
		}
		r.counted, r.inPocket = true, cost.Weight < r.least
		if r.inPocket {
			r.least = cost.Weight
			return r.kept.improve(Counts{Updates: r.made.Updates, Epochs: r.event.Epochs, Visits: visits}, r.running.Weights(), cost), nil
		}
	}
	if r.inPocket {
		r.pocketRun = run
	}
	if r.event.Kind == Updated {
		r.follow()
		r.kept.note(r.event)
		r.made, r.counted, r.inPocket = r.event.Counts, false, false
	}
	r.waiting = false
	return r.event, nil
}

// follow copies the weights that the waiting update has changed.
func (r *Ratchet) follow() {
	e := r.event
	for k := range e.Hyperplanes {
		r.changed = linear.Gather(r.changed, e.Weights[k].W, e.Changed)
		r.running.SetHyperplane(k, linear.Hyperplane{W: r.changed, B: e.Weights[k].B}, e.Changed)
	}
}
