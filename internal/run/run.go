package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/fewest"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// Run is a run of the perceptron or the pocket on a data set. It is for one goroutine.
type Run struct {
	Spec                            // with its Map fitted
	Training, HeldOut *data.Problem // the second is nil without a holdout or a test set
	Start             train.State
	Digest            *data.Digest // that the result's model will have

	sameRows  bool             // as those of the model that the run goes on from
	scaler    *feature.Scaler  // nil unless the run standardizes
	prescaled *linear.Matrix   // the training rows in its units, if that is worth their memory
	origin    *separate.Origin // of the rows, if they are monomials
	solvable  *Solvable
	trainer   *train.Trainer
	pocket    interface {
		Next(context.Context) (*train.Event, error)
	}
	best   train.Event    // the last improvement
	search *fewest.Search // once the pocket has stopped, if it is refined
	found  []fewest.Found // by the search, and not yet returned
	bound  int            // the last that has been
	end    train.Event    // of the pocket
	timeUp bool
}

// Advance returns the next event, and may pass over all but the last of so many updates. The last event is
// [train.Stopped]. If ctx ends it fails, and can be called again.
func (r *Run) Advance(ctx context.Context, updates int64) (event *train.Event, err error) {
	switch {
	case r.pocket == nil:
		event, err = r.trainer.Advance(ctx, updates)
	case r.search == nil:
		event, err = r.advancePocket(ctx, updates)
	default:
		event, err = r.refine(ctx)
	}
	if err != nil {
		err = advise(err)
	}
	return event, err
}

func (r *Run) advancePocket(ctx context.Context, updates int64) (*train.Event, error) {
	const mostPassed = 16 // since a count can take long, and the caller may be waiting to send one
	event, err := r.pocket.Next(ctx)
	for n := min(updates, mostPassed); n > 1 && !r.timeUp && err == nil && event.Kind == train.Updated; n-- {
		event, err = r.pocket.Next(ctx)
	}
	if err != nil || event.Kind != train.Improved && event.Kind != train.Stopped {
		return event, err
	}
	if event.Kind == train.Improved {
		r.best = *event
		return event, nil
	}
	r.end = *event
	if r.trainer.Stop() == train.Converged {
		r.best = *event // Earlier weights with no errors may have a row on the boundary.
	}
	if r.Effort == 0 {
		return event, nil
	}
	start := fewest.Found{Hyperplane: r.Solvable().Narrow(r.best.Weights[0]), Cost: r.best.Cost}
	r.search = fewest.NewSearch(r.solvable.Problem, start, fewest.Options{
		Effort: r.Effort, Seed: r.Settings.Seed, NoBias: r.Settings.NoBias, Origin: r.origin, Workers: r.Workers,
	})
	return r.refine(ctx)
}

func (r *Run) refine(ctx context.Context) (_ *train.Event, err error) {
	for len(r.found) == 0 {
		if bound := r.search.LowerBound(); bound > r.bound {
			r.bound = bound
			return &train.Event{Kind: train.Bounded, Counts: r.end.Counts, Cost: scan.Cost{Weight: float64(bound)}}, nil
		} else if r.timeUp || r.search.Done() {
			return &r.end, nil
		}
		if r.found, err = r.search.Step(ctx); err != nil {
			return nil, err
		}
	}
	r.best = train.Event{Kind: train.Refined, Counts: r.end.Counts, Cost: r.found[0].Cost}
	r.best.Weights, r.found = linear.Classifier{r.solvable.Widen(r.found[0].Hyperplane)}, r.found[1:]
	return &r.best, nil
}

// Visits returns the visits of a run that has not been advanced.
func (r *Run) Visits() *train.Visits { return train.NewVisits(r.trainer) }

// TimeUp stops the run at its time limit. Advance still returns the events of the work that has been done.
func (r *Run) TimeUp() {
	r.timeUp = true
	r.trainer.Halt(train.TimeLimit)
}

func advise(err error) error {
	return fault.Advise(err, fault.KindNotFinite, "try %v or a lower %v", fault.Standardize, fault.Rate)
}
