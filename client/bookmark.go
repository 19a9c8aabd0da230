package client

import (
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
}

// advance takes a batch that is about to be handed on, and returns the events in it that are new.
// It keeps copies, since the caller owns the events.
func (b *bookmark) advance(events []*pb.Event) ([]*pb.Event, error) {
	if len(events) > 0 && events[0].GetStarted() != nil {
		switch started := events[0].GetStarted(); {
		case b.started == nil:
			b.started = proto.CloneOf(started)
			if b.resume == nil {
				b.resume = &pb.Resume{}
			}
		case sameStart(b.started, started):
			events, b.counted = events[1:], time.Time{}
		default:
			return nil, status.Error(codes.FailedPrecondition, "the resumed stream starts differently, so it is another run")
		}
	}
	if len(events) == 0 || b.resume == nil {
		return events, nil
	}
	next := shallowCopy(b.resume) // The last one may still be in a request.
	var weights, epoch bool
	for i := len(events) - 1; i >= 0 && (!weights || !epoch); i-- {
		if e := events[i]; !weights && (e.GetUpdate() != nil || e.GetPocket() != nil) {
			next.LastWeights, weights = proto.CloneOf(e), true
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

// sameStart reports whether a and b begin the same run. Their bounds come from the solver, whose last bits depend on
// the CPU, and have no effect on the run.
func sameStart(a, b *pb.Started) bool {
	a, b = shallowCopy(a), shallowCopy(b)
	a.Bounds, b.Bounds = nil, nil
	return proto.Equal(a, b)
}
