package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// Online is one endless cyclic epoch, over rows that come in parts. It predicts each row before it learns from it.
// Its specification may call for no limit, order or holdout, nor for the batch rule, the pocket or a new scaler.
type Online struct {
	Spec
	Start train.State
	Tally Tally // up to the last event

	state   train.State // before the part in hand
	rows    int         // before it, the absent ones included
	tallied int         // of its visits
	digest  *data.Digest

	inputs, part *data.Problem // the rows in hand, before and after the map
	trainer      *train.Trainer
	failure      error // of the row after those
}

// Tally is the record of predictions that were each made before their row was learned from.
type Tally struct {
	Rows, Errors int64
	Weight, Cost linear.Total // of those rows, and of those errors
	Weighted     bool
}

// PartRows returns the most rows that [Online.Feed] should be given at once.
func (s *Spec) PartRows() int { return max(1, (1<<15)/len(s.Map.Names)) }

// NewOnline returns a run that has seen no row.
func NewOnline(spec Spec) (*Online, error) {
	start, err := spec.start(spec.keptScaler())
	start.Earlier.Epochs = 0
	o := &Online{Spec: spec, Start: start, state: start, digest: new(data.Digest)}
	o.Tally.Weighted = spec.Weighted()
	if spec.From != nil {
		o.digest = spec.From.Digest
	}
	return o, advise(err)
}

// Feed takes the next part, once Advance has finished the one before. Its columns are the inputs of the map, and its
// weights include those of the classes.
func (o *Online) Feed(ctx context.Context, inputs *data.Problem) {
	x, err := o.Map.Matrix(ctx, inputs.X, nil)
	o.inputs, o.part, o.failure, o.tallied = inputs, before(inputs, x.Rows()), err, 0
	o.part.X, o.part.Y = x, inputs.Y[:x.Rows()]
	o.Tally.Weighted = o.Tally.Weighted || inputs.Weight != nil
	o.trainer = train.New(o.part, o.Settings, o.state)
}

// before returns the problem of the rows before one.
func before(p *data.Problem, row int) *data.Problem {
	end, _ := slices.BinarySearch(p.Rows, int32(row))
	return p.View(p.Rows[:end])
}

// Advance returns the next update, or [train.EpochEnded] at the end of the part. Rows count over all the parts. After
// a fault, all stands as it did before that row.
func (o *Online) Advance(ctx context.Context) (*train.Event, error) {
	event, err := o.trainer.Advance(ctx, 1)
	if err == nil && event.Kind == train.Updated {
		o.tally(int(event.Visits - o.state.Visits))
		if event.Mispredicted {
			o.Tally.Errors++
			o.Tally.Cost.Add(o.part.WeightOf(event.Row))
		}
		event.Row += o.rows
		return event, nil
	}
	if overflow, ok := errors.AsType[*fault.Error](err); ok && overflow.Kind == fault.KindNotFinite {
		// The weights are spoilt, so learn again from the rows before that one.
		settings := o.Settings
		settings.MaxEpochs = 1
		o.trainer = train.New(before(o.part, overflow.Row), settings, o.state)
		err = cmp.Or(o.trainer.Finish(context.WithoutCancel(ctx)), err)
	}
	first := o.rows
	o.state, o.rows = o.trainer.State(), first+o.inputs.X.Rows()
	o.tally(o.state.EpochVisits)
	if o.digest != nil {
		o.digest = new(*o.digest + data.DigestOf(o.inputs.View(o.inputs.Rows[:o.state.EpochVisits]), nil))
	}
	o.state.Position = train.Position{Counts: train.Counts{Updates: o.state.Updates, Visits: o.state.Visits}}
	return event, fault.Change(cmp.Or(err, o.failure), func(f *fault.Error) {
		if f.Kind == fault.KindNotFinite {
			f.Row, f.Advice = first+f.Row, cmp.Or(f.Advice, fault.Textf("try smaller features or a lower %v", fault.Rate))
		}
	})
}

// tally counts the rows of the part's first visits.
func (o *Online) tally(visits int) {
	for ; o.tallied < visits; o.tallied++ {
		o.Tally.Rows++
		o.Tally.Weight.Add(o.part.WeightOf(int(o.part.Rows[o.tallied])))
	}
}

// Rows returns the number of rows that have been fed, between parts.
func (o *Online) Rows() int { return o.rows }

// Result returns the result so far, between parts.
func (o *Online) Result() (result Result, err error) {
	result = Result{Stop: train.EndOfInput, Counts: o.state.Counts, Tally: new(o.Tally)}
	result.Epochs = 1
	if o.Average {
		result.Running = o.state.Weights
	}
	result.Model, err = o.model(o.state, o.digest)
	return result, advise(err)
}
