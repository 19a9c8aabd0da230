package client

import (
	"cmp"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// bookmark is how far the caller has got in a run.
type bookmark struct {
	started *pb.Started
	resume  *pb.Resume
	// counted is the time up to which resume.TimeUsed is right; zero during a replay.
	counted time.Time
	// unnumbered counts the events so far that come again in every attempt, and repeated those that this one has yet to send.
	unnumbered, repeated int
	callID               string
}

// identify lets the attempts of a request take up its name, if it has one. Once the run has begun, the name is no longer
// to be taken from another.
func (b *bookmark) identify(name string, callID *string, replace *bool) {
	if name != "" {
		*callID, *replace = cmp.Or(*callID, b.callID), *replace && b.started == nil && b.unnumbered == 0
	}
}

// advance takes a batch that is about to be handed on, and returns the events in it that are new.
// It keeps copies, since the caller owns the events.
func (b *bookmark) advance(events []*pb.Event) ([]*pb.Event, error) {
	fresh := events[:0]
	for _, event := range events {
		isNew, err := b.isNew(event)
		if err != nil {
			return nil, err
		} else if isNew {
			fresh = append(fresh, event)
		}
	}
	events = fresh
	if len(events) == 0 || b.resume == nil {
		return events, nil
	}
	next := shallowCopy(b.resume) // The last one may still be in a request.
	var weights, epoch bool
	for _, event := range events {
		next.LastVisit = max(next.LastVisit, event.GetVisit().GetVisit())
		next.LowerBound = max(next.LowerBound, event.GetBound().GetLowerBound())
	}
	for i := len(events) - 1; i >= 0 && (!weights || !epoch); i-- {
		if e := events[i]; e.GetStarted() != nil {
			break
		} else if !weights && (e.GetUpdate() != nil || e.GetPocket() != nil || e.GetSnapshots().Len() > 0) {
			next.LastWeights, weights = b.keep(e), true
		} else if !epoch && e.GetEpoch() != nil {
			next.LastEpoch, epoch = proto.CloneOf(e.GetEpoch()), true
		}
	}
	now := time.Now()
	if !b.counted.IsZero() {
		next.TimeUsed = durationpb.New(next.GetTimeUsed().AsDuration() + now.Sub(b.counted))
	}
	b.resume, b.counted = next, now
	return events, nil
}

// isNew reports whether the caller has yet to see an event.
func (b *bookmark) isNew(event *pb.Event) (bool, error) {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Plan, *pb.Event_Score, *pb.Event_Trial, *pb.Event_Named, *pb.Event_Rows, *pb.Event_Checkpoint:
		if event.GetCheckpoint() != nil && b.started != nil && b.started.GetRows() == 0 {
			break // It is of a model that is learning.
		} else if b.repeated > 0 {
			b.repeated--
			return false, nil
		}
		b.unnumbered++
	case *pb.Event_Started:
		if live := kind.Started.GetRows() == 0; b.started == nil || live {
			b.started, b.resume = proto.CloneOf(identity(kind.Started)), cmp.Or(b.resume, &pb.Resume{})
			if live {
				b.resume = &pb.Resume{LastWeights: &pb.Event{Kind: &pb.Event_Update{Update: &pb.Update{Update: kind.Started.GetUpdates()}}}}
			}
			return true, nil
		} else if !proto.Equal(b.started, identity(kind.Started)) {
			return false, status.Error(codes.FailedPrecondition, "the resumed stream starts differently, so it is another run")
		}
		b.counted = time.Time{}
		return false, nil
	}
	return true, nil
}

// keep returns a copy of what the server needs of event, which has weights, to resume after it.
func (b *bookmark) keep(event *pb.Event) *pb.Event {
	switch {
	case event.GetSnapshots() != nil:
		event = &pb.Event{Kind: &pb.Event_Snapshots{Snapshots: event.GetSnapshots().Last()}}
	case !b.started.GetChanges():
	case event.GetUpdate() != nil:
		update := shallowCopy(event.GetUpdate())
		update.Changes, update.ClassWeights = nil, nil
		event = &pb.Event{Kind: &pb.Event_Update{Update: update}}
	default:
		pocket := shallowCopy(event.GetPocket())
		pocket.Changes, pocket.ClassWeights = nil, nil
		event = &pb.Event{Kind: &pb.Event_Pocket{Pocket: pocket}}
	}
	return proto.CloneOf(event)
}

// identity returns the part of started that tells one run from another. The bounds come from the solver, whose last
// bits depend on the CPU, and have no effect on the run. A large model's numbers would double its memory, and the
// digest in every later event stands for them.
func identity(started *pb.Started) *pb.Started {
	started = shallowCopy(started)
	started.Bounds = nil
	if started.GetLarge() {
		started.Sparse, started.ClassWeights = nil, nil
		if started.GetTraining().GetScaling() != nil {
			started.Training = shallowCopy(started.Training)
			started.Training.Scaling = nil
		}
	}
	return started
}
