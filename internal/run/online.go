package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// Online is one endless cyclic epoch, over rows that come in parts. It predicts each row before it learns from it.
// Its specification may call for no limit, order or holdout, nor for the batch rule, the pocket or a new scaler.
type Online struct {
	Spec
	Start train.State
	Tally Tally // up to the last event

	rows    int // before the part in hand, the absent ones included
	tallied int // of that part's visits
	digest  *data.Digest
	columns *columns       // nil unless the map is wide, and may gain features
	namer   *feature.Namer // nil unless the encoder hashes

	inputs, part *data.Problem  // the rows in hand, before and after the map
	trainer      *train.Trainer // nil before the first part
	failure      error          // of the row after those
}

// Tally is the record of predictions that were each made before their row was learned from.
type Tally struct {
	Rows, Errors int64
	Weight, Cost linear.Total // of those rows, and of those errors
	Weighted     bool
}

// PartValues is about the most values that a part for [Online.Feed] should hold, before and after the map.
const PartValues = 1 << 15

// NewOnline returns a run that has seen no row. A wide map gains features as they occur, so it must be the run's own,
// and the run asks take for the memory of their weights.
func NewOnline(spec Spec, take func(bytes float64) error) (*Online, error) {
	start, err := spec.start(spec.keptScaler())
	start.Earlier.Epochs, spec.Settings.Undo = 0, true
	o := &Online{Spec: spec, Start: start, digest: new(data.Digest)}
	o.Tally.Weighted = spec.Weighted()
	if spec.From != nil {
		o.digest = spec.From.Digest
	}
	if err == nil && spec.Map.Len() < spec.Map.Features {
		o.columns, err = newColumns(&o.Spec, take)
	}
	if err == nil && spec.Encoder.Hashed() {
		o.namer, err = feature.NewNamer(spec.Encoder), take(feature.NamerBytes)
	}
	if spec.Encoder != nil && spec.Reports == nil {
		o.Reports = spec.Encoder.Reports()
	}
	return o, advise(err)
}

// Encode hands visit the features of some rows of a table. They are valid only during the visit.
func (o *Online) Encode(table *data.Set, rows []int32, visit func(row int32, x linear.Vector) error) error {
	b, err := bind(o.Encoder, o.Map.Inputs, feature.NewTable(table, nil))
	if err != nil {
		return err
	}
	defer b.AddTo(o.Reports)
	if o.namer != nil {
		b.OnHash = o.namer.Add
	}
	for _, row := range rows {
		x, err := b.Row(row)
		if err == nil {
			err = visit(row, x)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Feed takes the next part, once Advance has finished the one before. Its columns are the inputs of the map, or all
// the features of a wide one, and its weights include those of the classes. All parts are sparse, or none.
func (o *Online) Feed(ctx context.Context, inputs *data.Problem) {
	x, err := o.Map.Matrix(ctx, inputs.X)
	if o.columns != nil {
		x, err = o.columns.number(x)
	} else if o.NeedsDense() {
		x = x.Dense()
	}
	o.inputs, o.part, o.failure, o.tallied = inputs, before(inputs, x.Rows()), err, 0
	o.part.X, o.part.Y = x, inputs.Y[:x.Rows()]
	o.Tally.Weighted = o.Tally.Weighted || inputs.Weight != nil
	if o.trainer != nil && x.Features() == o.trainer.Features() {
		o.trainer.Feed(o.part)
		return
	}
	state := o.state()
	if had := len(state.Weights[0].W); had != x.Features() {
		state = state.Renumber(linear.InOrder(had), x.Features())
	}
	o.trainer = train.New(o.part, o.Settings, state)
}

// state returns the state between parts.
func (o *Online) state() train.State {
	if o.trainer == nil {
		return o.Start
	}
	state := o.trainer.State()
	state.Position = train.Position{Counts: train.Counts{Updates: state.Updates, Visits: state.Visits}}
	return state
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
	o.tally()
	if err == nil && event.Kind == train.Updated {
		if event.Mispredicted {
			o.Tally.Errors++
			o.Tally.Cost.Add(o.part.WeightOf(event.Row))
		}
		event.Row += o.rows
		return event, nil
	}
	first := o.rows
	if o.rows += o.inputs.X.Rows(); o.digest != nil {
		o.digest = new(*o.digest + data.DigestOf(o.inputs.View(o.inputs.Rows[:o.tallied]), nil))
	}
	return event, fault.Change(cmp.Or(err, o.failure), func(f *fault.Error) {
		if f.Kind == fault.KindNotFinite {
			f.Row, f.Advice = first+f.Row, cmp.Or(f.Advice, fault.Textf("try smaller features or a lower %v", fault.Rate))
		}
	})
}

// tally counts the rows that have been visited.
func (o *Online) tally() {
	for visits := o.trainer.Position().EpochVisits; o.tallied < visits; o.tallied++ {
		o.Tally.Rows++
		o.Tally.Weight.Add(o.part.WeightOf(int(o.part.Rows[o.tallied])))
	}
}

// Rows returns the number of rows that have been fed, between parts.
func (o *Online) Rows() int { return o.rows }

// Result returns the result so far, between parts.
func (o *Online) Result() (result Result, err error) {
	state, spec := o.state(), o.Spec
	if o.columns != nil {
		spec.Map, state = o.columns.sort(state)
	}
	if o.namer != nil {
		spec.Encoder = o.namer.Encoder()
	}
	result = Result{Reports: o.Reports, Stop: train.EndOfInput, Counts: state.Counts, Tally: new(o.Tally)}
	result.Epochs = 1
	if o.Average {
		result.Running = state.Weights
	}
	result.Model, err = spec.model(state, o.digest)
	return result, advise(err)
}
