package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// Result is how a run has ended. A pointer is nil where it does not apply.
type Result struct {
	Stop train.Stop
	train.Counts
	Cycle   *train.Cycle
	Model   Model
	Running linear.Classifier // the last weights, if the model's are their mean

	Training, HeldOut, RunningFit *Evaluation
	Baseline                      int  // the commonest class among the training rows
	BadlyScaled                   bool // standardizing has been found to help a run that has not converged
	RoundingRow                   *int64
	PocketUpdate, LowerBound      *int64
	Decimals                      bool             // LowerBound is about the decimals as typed
	Reports                       []feature.Report // of [Online]
	Recent                        Recent           // of [Online]
	Tally                         *Tally           // of [Online]
}

// Evaluation is a fit, and the rows of each class that it was measured on.
type Evaluation struct {
	evaluate.Fit
	Sizes  []int64
	Weight float64 // of all the rows
}

// state returns that of the trainer, with the pocket's weights if there is one.
func (r *Run) state() train.State {
	state := r.trainer.State()
	if r.pocket != nil && r.best.Kind != train.Stopped {
		state.Weights, state.Scaled = r.best.Weights, nil
	}
	return state
}

// Latest returns a copy of the model that the run would end with now, and the update that made its weights.
func (r *Run) Latest() (Model, int64, error) {
	state := r.state()
	m, err := r.model(state, r.Digest)
	if r.pocket != nil {
		return m.Clone(), r.best.Updates, err
	}
	return m.Clone(), state.Updates, err
}

// Result measures a run that has stopped.
func (r *Run) Result(ctx context.Context) (result Result, err error) {
	state := r.state()
	result = Result{Stop: r.trainer.Stop(), Counts: state.Counts, Cycle: r.trainer.Cycle()}
	if r.pocket != nil && r.best.Kind != train.Refined {
		result.PocketUpdate = &r.best.Updates
	}
	if r.search != nil {
		result.LowerBound, result.Decimals = new(int64(r.search.LowerBound())), r.search.Decimals()
		if !r.search.Done() {
			result.Stop = train.TimeLimit
		}
	}
	if result.Model, err = r.model(state, r.Digest); err == nil {
		err = r.measure(ctx, &result, state)
	}
	return result, advise(err)
}

func (r *Run) measure(ctx context.Context, result *Result, state train.State) (err error) {
	closest := r.Training.Rows
	if r.pocket == nil && !r.Average {
		if closest, err = r.trainer.Closest(ctx); err != nil {
			return err
		}
	}
	measure := func(p *data.Problem, rows []int32, weights linear.Classifier) *Evaluation {
		fit, failure := evaluate.Measure(ctx, p.View(rows), weights)
		if p == r.HeldOut && r.Test != nil {
			failure = fault.At(fault.Test, failure)
		}
		err = cmp.Or(err, failure)
		return &Evaluation{fit, p.Sizes(), p.TotalWeight()}
	}
	result.Training = measure(r.Training, closest, result.Model.Weights)
	result.Baseline = slices.Index(result.Training.Sizes, slices.Max(result.Training.Sizes))
	if r.HeldOut != nil {
		result.HeldOut = measure(r.HeldOut, r.HeldOut.Rows, result.Model.Weights)
	}
	if r.Average {
		result.Running, result.RunningFit = state.Weights, measure(r.Training, r.Training.Rows, state.Weights)
	}
	switch {
	case err != nil:
	case result.Stop == train.Converged:
		rounding := evaluate.Rounding{Updates: result.Model.State.Earlier.Updates, Rate: r.Settings.Rate, Scaled: r.Standardize}
		result.RoundingRow, err = rounding.FirstRow(ctx, r.Training, state.Weights, cmp.Or(result.RunningFit, result.Training).Fit, r.Settings.MinScore)
	case !r.Standardize && r.Map.Radial == nil && r.Effort == 0 && (!r.Large() || !r.Training.X.Sparse()):
		result.BadlyScaled, err = r.badlyScaled(ctx, result)
	}
	return err
}
