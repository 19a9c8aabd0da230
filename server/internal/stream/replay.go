package stream

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// eventPosition is where an event stands in its run.
type eventPosition struct {
	update, epoch int64
	kind          train.Kind
	cost          float64 // of refined weights, which fall from each to the next
}

func (p eventPosition) compare(q eventPosition) int {
	return cmp.Or(cmp.Compare(p.update, q.update), cmp.Compare(p.epoch, q.epoch), cmp.Compare(p.kind, q.kind),
		cmp.Compare(q.cost, p.cost))
}

func positionOf(event *train.Event) eventPosition {
	if event.Kind == train.Refined {
		return eventPosition{event.Updates, event.Epochs, event.Kind, event.Cost.Weight}
	}
	return eventPosition{event.Updates, event.Epochs, event.Kind, 0}
}

func positionOfMessage(event *pb.Event) eventPosition {
	switch p := event.GetPocket(); {
	case p.GetRefined():
		return eventPosition{p.GetUpdate(), p.GetEpoch(), train.Refined, cmp.Or(p.GetWeightedErrors(), float64(p.GetErrors()))}
	case p != nil:
		return eventPosition{p.GetUpdate(), p.GetEpoch(), train.Improved, 0}
	case event.GetEpoch() != nil:
		return eventPosition{event.GetEpoch().GetUpdates(), event.GetEpoch().GetEpoch(), train.EpochEnded, 0}
	}
	u := event.LastUpdate(nil)
	return eventPosition{u.GetUpdate(), u.GetEpoch(), train.Updated, 0}
}

// replay is what a run has to pass through before its client hears of it.
type replay struct {
	seen       []*pb.Event // by the client, in order
	fromUpdate int64       // or 0
	changes    bool        // the events carry them
}

func newReplay(job *wire.Job) *replay {
	r, resume := &replay{fromUpdate: job.Stream.GetFromUpdate(), changes: job.Changes()}, job.Resume
	if last := resume.GetLastWeights(); last != nil {
		r.seen = append(r.seen, last)
	}
	if epoch := resume.GetLastEpoch(); epoch != nil {
		r.seen = append(r.seen, &pb.Event{Kind: &pb.Event_Epoch{Epoch: epoch}})
	}
	slices.SortFunc(r.seen, func(a, b *pb.Event) int { return positionOfMessage(a).compare(positionOfMessage(b)) })
	return r
}

func (r *replay) silent() bool { return len(r.seen) > 0 || r.fromUpdate > 0 }

func (r *replay) next() eventPosition { return positionOfMessage(r.seen[0]) }

// nextWanted returns the first update that a silent run must not pass over.
func (r *replay) nextWanted() int64 {
	if len(r.seen) > 0 {
		return max(r.next().update, 0)
	}
	return r.fromUpdate
}

// match takes the event that stands where the client saw one, or after that.
func (r *replay) match(event *pb.Event) error {
	if !proto.Equal(r.portable(event), r.portable(r.seen[0])) {
		return r.missed()
	}
	r.seen = r.seen[1:]
	return nil
}

// portable returns a copy of event without what may differ between two streams of one run: the theorem's limits, which
// come from the solver, whose last bits depend on the CPU; and changes, which depend on what was sent before.
func (r *replay) portable(event *pb.Event) *pb.Event {
	event = proto.CloneOf(event)
	if u := event.GetUpdate(); u != nil {
		if u.Norm = nil; r.changes {
			u.Changes, u.ClassWeights = nil, nil
		}
	} else if p := event.GetPocket(); p != nil && r.changes {
		p.Changes, p.ClassWeights = nil, nil
	}
	return event
}

// missed fails if the run has not passed through all that the client saw.
func (r *replay) missed() error {
	switch {
	case len(r.seen) == 0:
		return nil
	case r.next().kind == train.Refined:
		return fault.New(fault.KindDiverged, "the replay does not reach the refined weights that the client saw, "+
			"so this is another run; ${settings.refine} repeats only on the same build and kind of CPU")
	}
	return fault.New(fault.KindDiverged, "the replay does not reach what the client saw at update %d of epoch %d, "+
		"so this is another run", r.next().update, r.next().epoch)
}
