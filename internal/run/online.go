package run

import (
	"cmp"
	"context"
	"errors"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// Online is one endless cyclic epoch, over rows that come in parts. It predicts each row before it learns from it.
// Its specification may call for no limit, order or holdout, nor for the batch rule, the pocket or a new scaler.
type Online struct {
	Spec
	Start train.State

	state        train.State // before the part in hand
	mispredicted int64
	digest       *data.Digest

	inputs, part *data.Problem // the rows in hand, before and after the map
	trainer      *train.Trainer
	failure      error // of the row after those
}

// PartRows returns the most rows that [Online.Feed] should be given at once.
func (s *Spec) PartRows() int { return max(1, (1<<15)/len(s.Map.Names)) }

// NewOnline returns a run that has seen no row.
func NewOnline(spec Spec) (*Online, error) {
	start, err := spec.start(spec.keptScaler())
	start.Earlier.Epochs = 0
	o := &Online{Spec: spec, Start: start, state: start, digest: new(data.Digest)}
	if spec.From != nil {
		o.digest = spec.From.Digest
	}
	return o, advise(err)
}

// Feed takes the next part, once Advance has finished the one before. Its columns are the inputs of the map.
func (o *Online) Feed(ctx context.Context, inputs *data.Problem) {
	x, err := o.Map.Matrix(ctx, inputs.X, nil)
	o.inputs, o.part, o.failure = inputs, data.NewProblem(x, inputs.Class[:x.Rows()], inputs.Classes), err
	o.trainer = train.New(o.part, o.Settings, o.state)
}

// Advance returns the next update, or [train.EpochEnded] at the end of the part. Rows count over all the parts, and
// an update's Errors are the wrong predictions so far. After a fault, all stands as it did before that row.
func (o *Online) Advance(ctx context.Context) (*train.Event, error) {
	event, err := o.trainer.Advance(ctx, 1)
	if err == nil && event.Kind == train.Updated {
		if event.Mispredicted {
			o.mispredicted++
		}
		event.Row, event.Errors = int(event.Visits-1), int(o.mispredicted)
		return event, nil
	}
	if overflow, ok := errors.AsType[*fault.Error](err); ok && overflow.Kind == fault.KindNotFinite {
		// The weights are spoilt, so learn again from the rows before that one.
		settings := o.Settings
		settings.MaxEpochs = 1
		o.trainer = train.New(o.part.View(o.part.Rows[:overflow.Row]), settings, o.state)
		err = cmp.Or(o.trainer.Finish(context.WithoutCancel(ctx)), err)
	}
	before := int(o.state.Visits)
	o.state = o.trainer.State()
	if o.digest != nil {
		o.digest = new(*o.digest + data.DigestOf(o.inputs.View(o.inputs.Rows[:o.state.EpochVisits]), nil))
	}
	o.state.Position = train.Position{Counts: train.Counts{Updates: o.state.Updates, Visits: o.state.Visits}}
	return event, fault.Change(cmp.Or(err, o.failure), func(f *fault.Error) {
		if f.Kind == fault.KindNotFinite {
			f.Row, f.Advice = before+f.Row, cmp.Or(f.Advice, fault.Textf("try smaller features or a lower %v", fault.Rate))
		}
	})
}

// Rows returns the number of rows that have been learned from, between parts.
func (o *Online) Rows() int { return int(o.state.Visits) }

// Result returns the result so far, between parts.
func (o *Online) Result() (result Result, err error) {
	result = Result{Stop: train.EndOfInput, Counts: o.state.Counts, Mispredicted: new(o.mispredicted)}
	result.Epochs = 1
	if o.Average {
		result.Running = o.state.Weights
	}
	result.Model, err = o.model(o.state, o.digest)
	return result, advise(err)
}
