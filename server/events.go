package server

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/evaluate"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/pocket"
	"github.com/perceptron/perceptron/internal/stream"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// reporter observes a run and writes its events.
type reporter struct {
	*job
	out     *stream.Batcher
	thinner *stream.Thinner
	bounds  *pb.Bounds    // nil unless asked for
	online  *train.Online // nil except for Learn
	// Updates are most of a stream, so one message serves for all of them.
	update *pb.Event
	row    int64
	// made is the run's updates, of which counted are in the server's metrics.
	made, counted int64
	// heldBack is Learn's last update, and its tally, if only the rate has kept it from the client.
	heldBack      *train.Update
	heldBackTally *pb.Tally
}

// newReporter returns a reporter, whose close the caller must call.
func newReporter(j *job, out *stream.Batcher) *reporter {
	return &reporter{
		job: j, out: out,
		thinner: stream.NewThinner(j.stream.GetEvery(), j.stream.GetMaxEventsPerSecond()),
		update:  &pb.Event{Kind: &pb.Event_Update{Update: &pb.Update{}}},
	}
}

func (r *reporter) close() {
	r.thinner.Stop()
	r.count()
}

func (r *reporter) count() {
	r.updates.Add(r.made - r.counted)
	r.counted = r.made
}

func (r *reporter) Started(w kernel.Classifier) error {
	s := &pb.Started{
		Features: int32(len(r.lift.Names)), FeatureNames: r.lift.Names, Classes: r.Classes, OneAgainstRest: r.AgainstRest,
		Settings: r.echo, Bounds: r.bounds, Centre: r.lift.Centre, LabelCase: pb.LabelCase(r.Case),
		Training: r.training(train.State{Updates: r.settings.Prior.Updates, Scaler: r.settings.Scaler}),
	}
	if r.rpc == learnRPC {
		s.Training.RowsDigest = nil // The rows are yet to come.
	}
	s.Weights, s.Bias, s.ClassWeights = r.wire(w)
	if r.task != nil {
		s.Rows = int64(len(r.task.Rows))
	}
	if r.held != nil {
		s.HeldOutRows = int64(len(r.held.Rows))
	}
	if r.lift.Degree > 1 {
		s.InputNames = r.lift.Inputs
	}
	r.replay.begin()
	return r.out.Add(&pb.Event{Kind: &pb.Event_Started{Started: s}})
}

// emit sends the event that build makes, unless it is replayed or wanted says no.
func (r *reporter) emit(at place, wanted func() bool, build func() (*pb.Event, error)) error {
	if r.replay.silent {
		if silent, err := r.replay.pass(at, build); silent || err != nil {
			return err
		}
	}
	if !wanted() {
		return nil
	}
	event, err := build()
	if err != nil {
		return err
	}
	return r.out.Add(event)
}

// reached keeps the server's count of updates up with the run.
func (r *reporter) reached(updates int64) {
	const countEvery = 1024
	if r.made = updates; r.made-r.counted >= countEvery || r.online != nil {
		r.count()
	}
}

func (r *reporter) unheeded(updates int64) int64 {
	if r.reached(updates); r.replay.silent {
		return r.replay.unwanted(updates)
	}
	return r.thinner.Unwanted(updates)
}

func (r *reporter) Updated(u train.Update) error {
	r.reached(u.Number)
	if r.online != nil {
		r.heldBack, r.heldBackTally = new(u), tally(r.online)
		return r.sendHeldBack()
	}
	return r.emit(place{u.Number, u.Epoch, updateKind, 0},
		func() bool { return r.thinner.Update(u.Number) },
		func() (*pb.Event, error) { return r.update, r.describeUpdate(&u) })
}

// sendHeldBack sends Learn's last update, if it is wanted and the rate now allows.
func (r *reporter) sendHeldBack() error {
	u := r.heldBack
	if every := r.stream.GetEvery(); u == nil || every == 0 || u.Number%every != 0 {
		r.heldBack = nil
		return nil
	}
	if !r.thinner.Update(u.Number) {
		return nil
	}
	r.heldBack = nil
	if err := r.describeUpdate(u); err != nil {
		return err
	}
	return r.out.Add(r.update)
}

func (r *reporter) describeUpdate(u *train.Update) (err error) {
	e := r.update.GetUpdate()
	e.Update, e.Epoch, r.row = u.Number, u.Epoch, int64(u.Row)
	if u.Row != fault.NoRow {
		e.Row = &r.row
	}
	if len(u.Weights) == 1 {
		e.Weights, e.Bias = u.Weights[0].W, &u.Weights[0].B
	} else {
		e.ClassWeights, e.Digest = r.changedClasses(u), digest(u.Weights)
	}
	if r.settings.Rule == train.Batch {
		_, e.Loss, err = r.curve(u.Weights)
	}
	if r.bounds != nil {
		e.Norm = squaredNorm(r.bounds, r.settings.Rate, u.Number, u.Weights[0])
	}
	if r.online != nil {
		e.Tally = r.heldBackTally
	}
	return err
}

// changedClasses adds all the other classes where the client may have missed a change
// to them. That depends only on the request, so a replay gives the same events.
func (r *reporter) changedClasses(u *train.Update) []*pb.ClassWeights {
	changed := []*pb.ClassWeights{r.wireClass(u.Weights, u.Raised), r.wireClass(u.Weights, u.Lowered)}
	if r.thinner.MayDrop(u.Number-1) || u.Number == r.stream.GetFromUpdate() {
		for k := range u.Weights {
			if k != u.Raised && k != u.Lowered {
				changed = append(changed, r.wireClass(u.Weights, k))
			}
		}
	}
	return changed
}

// curve measures weights for an event. What is sent must not change the run, so an
// overflow here only leaves the numbers out.
func (r *reporter) curve(w kernel.Classifier) (errors *int64, loss *float64, err error) {
	fit, err := evaluate.Measure(r.ctx, r.task, w)
	if err != nil {
		return nil, nil, context.Cause(r.ctx)
	}
	return &fit.Errors, ifFinite(fit.Loss), nil
}

func (r *reporter) EpochEnded(e train.Epoch) error {
	return r.emit(place{e.Updates, e.Number, epochKind, 0},
		func() bool { return r.thinner.Epoch(e.Updates) },
		func() (_ *pb.Event, err error) {
			epoch := &pb.Epoch{Epoch: e.Number, Mistakes: new(e.Mistakes), Updates: new(e.Updates), Digest: digest(e.Weights)}
			if r.stream.GetCurve() || r.settings.Rule == train.Batch {
				epoch.Errors, epoch.Loss, err = r.curve(e.Weights)
			}
			return &pb.Event{Kind: &pb.Event_Epoch{Epoch: epoch}}, err
		})
}

func (r *reporter) Improved(best pocket.Best) error { return r.improved(best, false) }

func (r *reporter) improved(best pocket.Best, refined bool) error {
	p := &pb.Improvement{Update: &best.Update, Epoch: &best.Epoch, Errors: new(int64(best.Errors)), Refined: refined}
	p.Weights, p.Bias, p.ClassWeights = r.wire(best.Weights)
	event := &pb.Event{Kind: &pb.Event_Pocket{Pocket: p}}
	return r.emit(placeOf(event), func() bool { return true }, func() (*pb.Event, error) { return event, nil })
}

func (r *reporter) finished(result *pb.Result) error {
	r.reached(result.GetUpdates())
	if err := r.replay.end(); err != nil {
		return err
	}
	const room = 4<<20 - 64 // gRPC's limit, less the framing
	if proto.Size(result) > room {
		if err := r.checkpoint(result); err != nil {
			return err
		}
		result.Model.Training = nil
	}
	return r.out.Add(&pb.Event{Kind: &pb.Event_Result{Result: result}})
}

// checkpoint sends the model of a result.
func (r *reporter) checkpoint(result *pb.Result) error {
	c := &pb.Checkpoint{Model: result.GetModel(), Updates: result.GetUpdates(), Tally: result.GetTally()}
	return r.out.Add(&pb.Event{Kind: &pb.Event_Checkpoint{Checkpoint: c}})
}
