package wire

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/separate"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Started returns the first event of a job, whose run has fitted its specification and stands at start.
func (j *Job) Started(fitted *run.Spec, start train.State, digest *data.Digest) *pb.Started {
	m, kept := fitted.Map, run.Model{Schema: fitted.Schema, Digest: digest, ClassWeight: fitted.ClassWeight}
	kept.State = train.State{Earlier: train.Counts{Updates: start.Earlier.Updates}, Scaler: start.Scaler}
	s := &pb.Started{
		Features: int32(m.Features + len(m.Names)), FeatureNames: m.Names, Centre: m.Centre, Settings: j.Settings,
		Classes: j.Spec.Classes, OneAgainstRest: j.Spec.AgainstRest, LabelCase: pb.LabelCase(j.Spec.Case),
		Training: j.training(kept), Weighted: fitted.Weighted(), Large: fitted.Large(), Changes: j.Changes(),
	}
	s.Weights, s.Sparse, s.Bias, s.ClassWeights = formOf(fitted.Schema).weights(start.Weights)
	s.Encodings, s.Columns = encodingsOf(fitted.Encoder), reportsOf(fitted.Reports)
	if s.Radial = radialOf(m); m.Lifts() || !fitted.Encoder.Plain() {
		s.InputNames = fitted.Columns()
	}
	return s
}

// StartedAt returns the first event of a job of Learn whose model stands as m, after so many updates.
func (j *Job) StartedAt(m run.Model, updates int64, reports []feature.Report) *pb.Started {
	spec := j.Spec
	spec.Schema, spec.Reports = m.Schema, reports
	s := j.Started(&spec, m.State, nil)
	s.Updates = updates
	return s
}

// Encoder turns the events of a job's run into messages.
type Encoder struct {
	*Job
	Training *data.Problem    // the rows that curves are measured on
	Bounds   *separate.Bounds // nil unless asked for
	Tally    *run.Tally       // of Learn, at the update that is encoded

	// Updates are most of a stream, so one message serves for all of them.
	update   pb.Event
	row      int64
	form     form
	packs    bool
	measurer evaluate.Curve
	// These are nil unless the stream carries changes.
	updates, improvements *changes
}

// Start tells the encoder the weights that its client has been sent first. One that has resumed may hold those of any
// other event.
func (e *Encoder) Start(weights linear.Classifier, resumed bool) {
	if e.form, e.packs = formOf(e.Spec.Schema), e.Packs(); !e.Changes() {
		return
	}
	e.updates, e.improvements = newChanges(e.form, weights, resumed), newChanges(e.form, weights, resumed)
}

// Observe takes note of an update, whether or not it will be encoded. If it is told of each, a stream of changes needs
// no pass over all the weights.
func (e *Encoder) Observe(event *train.Event) {
	if e.updates != nil {
		e.updates.observe(event)
	}
}

// Event returns a message that is valid until the next call. If the client may have missed the update before, whole
// must be set.
func (e *Encoder) Event(ctx context.Context, event *train.Event, whole bool) (_ *pb.Event, err error) {
	switch event.Kind {
	case train.Updated:
		if e.packs {
			return e.snapshot(event), nil
		}
		return &e.update, e.encodeUpdate(ctx, event, whole)
	case train.EpochEnded:
		epoch := &pb.Epoch{
			Epoch: event.Epochs, Mistakes: new(event.Mistakes), Updates: new(event.Updates), Digest: digest(event.Weights),
		}
		if e.Stream.GetCurve() || e.Spec.Settings.Rule == train.Batch {
			err = e.curve(ctx, event.Weights, func(fit evaluate.Fit) {
				epoch.Errors, epoch.WeightedErrors, epoch.Loss = &fit.Errors, e.ifWeighted(fit.Cost), ifFinite(fit.Loss)
			})
		}
		return &pb.Event{Kind: &pb.Event_Epoch{Epoch: epoch}}, err
	case train.Bounded:
		return &pb.Event{Kind: &pb.Event_Bound{Bound: &pb.Bound{LowerBound: int64(event.Cost.Weight)}}}, nil
	default:
		p := &pb.Improvement{Update: new(event.Updates), Epoch: new(event.Epochs), Errors: new(int64(event.Cost.Errors))}
		p.Refined, p.WeightedErrors = event.Kind == train.Refined, e.ifWeighted(event.Cost.Weight)
		if e.improvements == nil {
			p.Weights, _, p.Bias, p.ClassWeights = e.form.weights(event.Weights)
		} else {
			e.improvements.observeImprovement(event)
			p.Changes, p.Bias, p.ClassWeights, p.Digest = e.improvements.take(event.Weights)
		}
		return &pb.Event{Kind: &pb.Event_Pocket{Pocket: p}}, nil
	}
}

func (e *Encoder) snapshot(event *train.Event) *pb.Event {
	if e.update.GetSnapshots() == nil {
		e.update.Kind = &pb.Event_Snapshots{Snapshots: &pb.Snapshots{}}
	}
	s, c := e.update.GetSnapshots(), event.Weights
	s.Hyperplanes, s.Features, s.Records = int32(len(c)), int32(len(c[0].W)), s.Records[:0]
	for _, number := range [...]int64{event.Updates, event.Epochs, int64(max(event.Row, -1))} {
		s.Records = binary.LittleEndian.AppendUint64(s.Records, uint64(number))
	}
	for _, h := range c {
		s.Records = appendFloat64s(appendFloat64s(s.Records, h.W...), h.B)
	}
	return &e.update
}

func (e *Encoder) encodeUpdate(ctx context.Context, event *train.Event, whole bool) (err error) {
	if e.update.GetUpdate() == nil {
		e.update.Kind = &pb.Event_Update{Update: &pb.Update{}}
	}
	u, c := e.update.GetUpdate(), event.Weights
	u.Update, u.Epoch, e.row = event.Updates, event.Epochs, int64(event.Row)
	if event.Row != fault.NoRow {
		u.Row = &e.row
	}
	switch {
	case e.updates != nil:
		e.updates.observe(event)
		u.Changes, u.Bias, u.ClassWeights, u.Digest = e.updates.take(c, event.Raise, event.Lower)
	case len(c) == 1:
		u.Weights, u.Bias = c[0].W, &c[0].B
	default:
		u.ClassWeights = append(u.ClassWeights[:0], e.form.class(c, event.Raise), e.form.class(c, event.Lower))
		for k := 0; whole && k < len(c); k++ {
			if k != event.Raise && k != event.Lower {
				u.ClassWeights = append(u.ClassWeights, e.form.class(c, k))
			}
		}
		u.Digest = digest(c)
	}
	if e.Spec.Settings.Rule == train.Batch {
		u.Loss = nil
		err = e.curve(ctx, c, func(fit evaluate.Fit) { u.Loss = ifFinite(fit.Loss) })
	}
	if e.Bounds != nil {
		lower, upper := e.Bounds.Limits(e.Spec.Settings.Rate, event.Updates)
		value := linear.Hyperplane{W: c[0].W, B: c[0].B * c[0].B}.Score(c[0].W)
		u.Norm = &pb.SquaredNorm{Value: ifFinite(value), Lower: ifFinite(lower), Upper: ifFinite(upper)}
	}
	u.Tally = TallyOf(e.Tally)
	return err
}

// Visit returns the event of a visit.
func (e *Encoder) Visit(v *train.Visit) *pb.Event {
	const mostFeatures = 200
	classes, own := e.Spec.Classes, 1
	message := &pb.Visit{
		Visit: v.Number, Epoch: v.Epoch, Row: new(int64(v.Row)), Label: classes[v.Class], Mistake: &v.Mistake,
		Prediction: classes[v.Scores.Predict()],
	}
	if len(classes) > 2 {
		rival := v.Scores.Rival(v.Class)
		own, message.Rival, message.RivalScore = v.Class, classes[rival], &v.Scores[rival]
	}
	if features := e.Training.X.Features(); features <= mostFeatures && !e.Spec.Map.Wide() {
		message.X = v.X.Dense(nil, features)
	}
	message.Score = &v.Scores[own]
	return &pb.Event{Kind: &pb.Event_Visit{Visit: message}}
}

// curve measures weights for an event. What is sent must not change the run, so an overflow here only leaves the
// numbers out.
func (e *Encoder) curve(ctx context.Context, c linear.Classifier, use func(evaluate.Fit)) error {
	e.measurer.Problem, e.measurer.Frugal = e.Training, e.Spec.Settings.Frugal
	fit, err := e.measurer.Measure(ctx, c)
	if err != nil {
		return context.Cause(ctx)
	}
	use(fit)
	return nil
}

// BoundsOf returns the terms of the convergence theorem at a rate.
func BoundsOf(b separate.Bounds, rate float64) *pb.Bounds {
	return &pb.Bounds{MaxSquaredNorm: ifKnown(b.SquaredNorm), Margin: ifKnown(b.Margin), UpdateBound: ifKnown(b.Updates(rate))}
}

// digest stands for the weights in an event that does not carry them all. It must be the same on every server.
func digest(c linear.Classifier) (sum uint64) {
	const odd = 0x9e3779b97f4a7c15
	mix := func(v float64) { sum = bits.RotateLeft64((sum^math.Float64bits(v))*odd, 31) + 1 }
	for _, w := range c {
		for _, wj := range w.W {
			mix(wj)
		}
		mix(w.B)
	}
	return sum
}
