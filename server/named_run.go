package server

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

var errTaken = fault.At("name", fault.New(fault.KindNameTaken, "it is in use; choose another, or take it over with ${replace}"))

// startNamed checks a request, stores its recipe under its name, and runs it.
func (s *service) startNamed(c *call, out *stream.Batcher, given wire.NamedRequest) error {
	// isAgain reports whether an entry is that of this very call, before it lost its server.
	isAgain := func(e store.Entry) bool { return given.GetCallId() != "" && e.Named.GetCallId() == given.GetCallId() }
	switch e, err := s.names.Store.Get(c.ctx, given.GetName()); {
	case err != nil && !fault.Is(err, fault.KindUnknownName):
		return err
	case isAgain(e) && given.GetDetach():
		return sendNamed(out, e)
	case err == nil && !isAgain(e) && !given.GetReplace(): // This spares the work of a request that would be refused.
		return errTaken
	}
	recipe, err := c.checker.Recipe(given)
	if err != nil {
		return err
	}
	request, checker := recipe.Follow(c.checker, given.GetStream(), given.GetResume())
	r, err := checkRun(c.ctx, checker, request)
	if err != nil {
		return err
	}
	hold, err := s.names.Claim(c.ctx, given.GetName(), nil, func(e *store.Entry) (store.Blobs, error) {
		if isAgain(*e) {
			return nil, registry.Gone(e.ID, *e)
		} else if e.ID != "" && !given.GetReplace() {
			return nil, errTaken
		}
		old := e.Named
		e.ID, e.Restarts = rand.Text(), 0
		e.Named = &pb.NamedModel{Writer: r.writer, CallId: given.GetCallId(), Updates: new(int64), Classes: old.GetClasses(), Features: old.GetFeatures()}
		if given.GetDetach() {
			e.Restarts = mostRestarts
		}
		return registry.BlobsOf(recipe), nil
	})
	if err != nil {
		return err
	} else if given.GetDetach() {
		defer s.detached.run(hold)
		return sendNamed(out, hold.Saved().Entry)
	}
	return s.runNamed(c, out, hold, r, given.GetOrigin())
}

func sendNamed(out *stream.Batcher, e store.Entry) error {
	return out.Add(&pb.Event{Kind: &pb.Event_Named{Named: registry.Public(e)}})
}

// namedRun is the escort of a run that holds a name. It publishes the weights now and then, and stores the last.
type namedRun struct {
	*checkedRun
	hold    *registry.Hold
	origin  *pb.Origin
	stop    func() bool // the wait for the loss of the hold
	updates int64
	due     atomic.Bool
	timer   *time.Timer // that sets it
}

// runNamed follows a run, and releases its hold.
func (s *service) runNamed(c *call, out *stream.Batcher, hold *registry.Hold, r *checkedRun, origin *pb.Origin) (err error) {
	n := &namedRun{checkedRun: r, hold: hold, origin: origin, stop: hold.OnLoss(c.cancel)}
	n.due.Store(true)
	n.timer = time.AfterFunc(time.Hour, func() { n.due.Store(true) })
	defer n.timer.Stop()
	err = fault.New(fault.KindInternal, "the server failed on this run") // It stands if the run panics.
	defer func() {
		if n.stop(); err != nil && !fault.Is(err, fault.KindNotFinite) && n.updates > 0 {
			n.publish(false)
		}
		releaseAfter(hold, err)
	}()
	return r.follow(c.ctx, out, n, &s.updates)
}

// releaseAfter lets go of the name of a run that has not come to its end.
func releaseAfter(hold *registry.Hold, failure error) {
	_ = hold.Release(nil, func(e *store.Entry) { // The call has its own failure to report.
		if e.Named.State = stateAfter(failure); e.Named.GetState() == pb.State_STATE_FAILED {
			e.Named.Failure, e.Restarts = wire.Reason(failure), 0
		} else if e.Restarts > 0 {
			e.Restarts = mostRestarts // The run has not brought its server down.
		}
	})
}

func stateAfter(failure error) pb.State {
	f, isFault := errors.AsType[*fault.Error](failure)
	switch {
	case failure == nil:
		return pb.State_STATE_FINISHED
	case !isFault, f.Kind == fault.KindStopping, f.Kind == fault.KindStalled, f.Kind == fault.KindBusy, f.Kind == fault.KindStoreFailed:
		return pb.State_STATE_INTERRUPTED
	}
	return pb.State_STATE_FAILED
}

func (n *namedRun) Advance(ctx context.Context, r *run.Run, updates int64) (*train.Event, error) {
	const leastPause = 20 * time.Millisecond
	event, err := r.Advance(ctx, updates)
	if err != nil {
		return nil, err
	}
	if n.updates = max(n.updates, event.Updates); n.due.Load() || event.Kind == train.Stopped {
		began := time.Now()
		n.publish(event.Kind == train.Stopped)
		n.due.Store(false)
		n.timer.Reset(max(leastPause, 20*time.Since(began)))
	}
	return event, nil
}

// publish passes over the weights of a run that has started again, until it is back where it was or has ended.
func (n *namedRun) publish(ended bool) {
	named := n.hold.Latest().Named
	if !ended && n.updates < named.GetUpdates() {
		return
	}
	model, update, err := n.run.Latest()
	if err != nil {
		return // The run fails too, at its end.
	}
	n.job.Origin = n.origin
	snapshot := n.job.Snapshot(model, &pb.Checkpoint{Updates: update})
	named = registry.Describe(named, snapshot)
	named.Updates = new(n.updates)
	n.hold.Publish(named, snapshot)
}

func (n *namedRun) End(_ context.Context, _ *run.Run, result *pb.Result) (*pb.Result, error) {
	blobs := store.Blobs{store.Result: nil}
	if result.GetStop() == pb.Stop_STOP_TIME_LIMIT {
		blobs[store.Result] = registry.Cut(result)
	}
	n.stop()
	return result, n.hold.Release(blobs, func(e *store.Entry) { e.Named.State, e.Restarts = pb.State_STATE_FINISHED, 0 })
}
