package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// Online is one endless cyclic epoch, over rows that come in parts. It predicts each row before it learns from it.
// Its specification may call for no limit, order or holdout, nor for the batch rule or the pocket.
type Online struct {
	Spec
	// The caller may set these between parts, to go on from an earlier stream.
	Rows    int   // the number of the first row that is in no earlier part, or that was at fault
	Earlier int64 // the updates that its own are numbered on from
	Tally   Tally // up to the last event
	Recent  Recent

	Prediction evaluate.Prediction // of the last row that had no label; without a distance

	initial  train.State
	tallied  int // of the visits of the part in hand
	digest   *data.Digest
	columns  *columns          // nil unless the map is wide, and may gain features
	namer    *feature.Namer    // nil unless the encoder hashes
	follower *feature.Follower // nil unless the scaler is a running one

	inputs, part *data.Problem  // the rows in hand, before and after the map
	unlabelled   []int32        // those of them that are yet to be predicted
	trainer      *train.Trainer // nil before the first part
	failure      error          // of the row after those
	scores       linear.Scores
	event        train.Event
	changed      []int32 // its memory
}

// PartValues is about the most values that a part for [Online.Feed] should hold, before and after the map.
const PartValues = 1 << 15

// NewOnline returns a run that has seen no row. A wide map gains features as they occur, so it must be the run's own,
// and the run asks take for the memory of their weights.
func NewOnline(spec Spec, take func(bytes float64) error) (*Online, error) {
	scaler := spec.keptScaler()
	if spec.runningScaler() && scaler == nil {
		if spec.Map.Wide() {
			spec.Map.Indices = spec.Encoder.Values()
		}
		scaler = feature.NewRunningScaler(spec.Map.Len())
	}
	start, err := spec.start(scaler)
	start.Earlier.Epochs, start.Scaler, spec.Settings.Undo = 0, start.Scaler.Clone(), true
	o := &Online{Spec: spec, initial: start, digest: new(data.Digest)}
	if o.Tally.Weighted = spec.Weighted(); spec.runningScaler() {
		o.follower = &feature.Follower{At: []int32{}, Centred: !spec.Settings.NoBias && (spec.Encoder.Plain() || !spec.Encoder.Sparse())}
		indicators := spec.indicators()
		for j := range int32(spec.Map.Len()) {
			if indicators == nil || !indicators[j] {
				o.follower.At = append(o.follower.At, j)
			}
		}
	}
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
// the features of a wide one, and its weights include those of the classes. All parts are sparse, or none. Some
// rising rows of its matrix may be unlabelled, and are then none of the problem's.
func (o *Online) Feed(ctx context.Context, inputs *data.Problem, unlabelled []int32) {
	x, err := o.Map.Matrix(ctx, inputs.X)
	if o.columns != nil {
		x, err = o.columns.number(x)
	} else if o.NeedsDense() {
		x = x.Dense()
	}
	o.inputs, o.part, o.failure, o.tallied = inputs, inputs.View(inputs.Rows[:position(inputs.Rows, x.Rows())]), err, 0
	o.unlabelled = unlabelled[:position(unlabelled, x.Rows())]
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
		return o.initial
	}
	state := o.trainer.State()
	state.Position = train.Position{Counts: train.Counts{Updates: state.Updates, Visits: state.Visits}}
	return state
}

// position returns how many of some rising rows come before one.
func position(rows []int32, row int) int {
	n, _ := slices.BinarySearch(rows, int32(row))
	return n
}

// Weights returns the running weights between parts. They are the run's own, with a column for each of its map's features.
func (o *Online) Weights() linear.Classifier { return o.state().Weights }

// Updates returns the number of the last update.
func (o *Online) Updates() int64 { return o.Earlier + o.state().Updates }

// Advance returns the next update or [train.Predicted], or [train.EpochEnded] at the end of the part. After a fault, all
// stands as it did before that row, and the part is over.
func (o *Online) Advance(ctx context.Context) (event *train.Event, err error) {
	for event == nil && err == nil {
		end := len(o.part.Rows)
		if len(o.unlabelled) > 0 {
			end = position(o.part.Rows, int(o.unlabelled[0]))
		}
		switch {
		case o.tallied < end:
			event, err = o.learn(ctx, end)
		case len(o.unlabelled) > 0:
			event, err = o.predictUnlabelled()
		default:
			o.event = train.Event{Kind: train.EpochEnded}
			return &o.event, o.endPart(o.part.X.Rows(), o.failure)
		}
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return nil, o.endPart(f.Row, err)
	} else if err != nil {
		return nil, err
	}
	event.Row, event.Updates = o.Rows+event.Row, o.Earlier+event.Updates
	return event, nil
}

// learn goes up to the next update, among the visits before end. It returns nil if it has met none.
func (o *Online) learn(ctx context.Context, end int) (event *train.Event, err error) {
	row, wrong := int(o.part.Rows[o.tallied]), false
	if o.follower != nil || o.Average { // Then every row changes the model, and not only an update.
		end = o.tallied + 1
	}
	if o.follower != nil && (!o.follower.Add(o.trainer.State().Scaler, o.part.X.Vector(row)) || !o.rescale()) {
		err = fault.Overflow(row, "the deviation of a feature is out of range")
	}
	if err == nil && o.Average {
		err = o.score(row)
		wrong = o.scores.Predict() != int(o.part.Class[row])
	}
	if err == nil {
		event, err = o.trainer.AdvanceUntil(ctx, end)
		wrong = wrong || !o.Average && err == nil && event.Mispredicted
	}
	for visits := o.trainer.Position().EpochVisits; o.tallied < visits; o.tallied++ {
		o.Tally.add(&o.Recent, o.part.WeightOf(int(o.part.Rows[o.tallied])), wrong && o.tallied == visits-1)
	}
	switch {
	case err != nil && o.follower != nil:
		o.follower.TakeBack(o.trainer.State().Scaler)
		o.rescale()
	case err == nil && event.Kind == train.Updated:
		if event.Rescaled = o.follower != nil; event.Rescaled && event.Changed != nil {
			o.changed = append(append(o.changed[:0], event.Changed...), o.follower.At...)
			event.Changed = o.changed
		}
		return event, nil
	}
	return nil, err
}

func (o *Online) rescale() (finite bool) {
	if o.part.X.Sparse() {
		return o.trainer.Rescale(o.follower.At)
	}
	return o.trainer.Rescale(nil)
}

func (o *Online) score(row int) error {
	if o.scores = o.trainer.Scores(o.scores, row); !o.scores.Finite() {
		return fault.Overflow(row, "the score is not finite")
	}
	return nil
}

func (o *Online) predictUnlabelled() (*train.Event, error) {
	row := int(o.unlabelled[0])
	if err := o.score(row); err != nil {
		return nil, err
	}
	class := o.scores.Predict()
	if o.Prediction = (evaluate.Prediction{Class: class, Score: o.scores[class]}); len(o.scores) == 2 {
		o.Prediction.Score = o.scores[1]
	}
	o.unlabelled, o.event = o.unlabelled[1:], train.Event{Kind: train.Predicted, Counts: o.trainer.Position().Counts, Row: row}
	o.Tally.Unlabelled++
	return &o.event, nil
}

// endPart counts the rows of the part before one as done, and returns failure with its row numbered in the stream.
func (o *Online) endPart(row int, failure error) error {
	first := o.Rows
	if o.Rows += row; o.digest != nil {
		o.digest = new(*o.digest + data.DigestOf(o.inputs.View(o.inputs.Rows[:o.tallied]), nil))
	}
	return fault.Change(failure, func(f *fault.Error) {
		if f.Kind == fault.KindNotFinite {
			f.Row, f.Advice = first+f.Row, cmp.Or(f.Advice, fault.Textf("try smaller features or a lower %v", fault.Rate))
		}
	})
}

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
	result.Epochs, result.Updates, result.Recent = 1, o.Updates(), o.Recent
	if o.Average {
		result.Running = state.Weights
	}
	result.Model, err = spec.model(state, o.digest)
	return result, advise(err)
}
