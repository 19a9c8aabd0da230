package server

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/clock"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// place is where an event stands in its run.
type place struct {
	update, epoch int64
	kind          int
	step          int64 // orders the improvements that refine makes
}

// The kinds, in the order in which they can follow one update within one epoch.
const (
	updateKind = iota
	pocketKind
	epochKind
	refinedKind
)

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.update, q.update), cmp.Compare(p.epoch, q.epoch), cmp.Compare(p.kind, q.kind), cmp.Compare(p.step, q.step))
}

func placeOf(event *pb.Event) place {
	switch p := event.GetPocket(); {
	case p.GetRefined():
		return place{p.GetUpdate(), p.GetEpoch(), refinedKind, -p.GetErrors()}
	case p != nil:
		return place{p.GetUpdate(), p.GetEpoch(), pocketKind, 0}
	case event.GetEpoch() != nil:
		return place{event.GetEpoch().GetUpdates(), event.GetEpoch().GetEpoch(), epochKind, 0}
	}
	return place{event.GetUpdate().GetUpdate(), event.GetUpdate().GetEpoch(), updateKind, 0}
}

// replay keeps a run silent up to where its client got to, or wants to look. The user's
// clock starts there.
type replay struct {
	silent     bool
	seen       []*pb.Event // that the run has yet to pass through, in order
	next       place       // of the first of them
	fromUpdate int64
	clock      *clock.Clock
	used       time.Duration
}

func newReplay(resume *pb.Resume, fromUpdate int64, timer *clock.Clock) (*replay, error) {
	r := &replay{fromUpdate: fromUpdate, clock: timer, used: resume.GetTimeUsed().AsDuration()}
	if r.used < 0 {
		return nil, fault.Invalid("resume.time_used", "%v is negative", r.used)
	}
	if last := resume.GetLastWeights(); last.GetUpdate() != nil || last.GetPocket() != nil {
		r.seen = append(r.seen, last)
	} else if last != nil {
		return nil, fault.Invalid("resume.last_weights", "it must be an update or a pocket event")
	}
	if epoch := resume.GetLastEpoch(); epoch != nil {
		r.seen = append(r.seen, &pb.Event{Kind: &pb.Event_Epoch{Epoch: epoch}})
	}
	slices.SortFunc(r.seen, func(a, b *pb.Event) int { return placeOf(a).compare(placeOf(b)) })
	r.silent = true
	return r, nil
}

// begin is called at the start of the run, and whenever one of seen is behind it.
func (r *replay) begin() {
	if len(r.seen) > 0 {
		r.next = placeOf(r.seen[0])
	} else if r.fromUpdate == 0 {
		r.speak()
	}
}

func (r *replay) speak() {
	r.silent = false
	r.clock.Start(r.used)
}

// pass reports whether the event at a place is still to be kept from the client. It
// builds the event only to compare it with one that the client saw.
func (r *replay) pass(at place, build func() (*pb.Event, error)) (silent bool, err error) {
	if len(r.seen) == 0 {
		if at.update >= r.fromUpdate {
			r.speak()
		}
		return r.silent, nil
	}
	if at.compare(r.next) < 0 {
		return true, nil
	}
	event, err := build()
	if err != nil {
		return true, err
	}
	if !proto.Equal(portable(event), portable(r.seen[0])) {
		return true, r.end()
	}
	r.seen = r.seen[1:]
	r.begin()
	return true, nil
}

// portable returns event without the theorem's limits. They come from the solver, whose last bits depend on the CPU,
// and have no effect on the run.
func portable(event *pb.Event) *pb.Event {
	if event.GetUpdate().GetNorm() != nil {
		event = proto.CloneOf(event)
		event.GetUpdate().Norm = nil
	}
	return event
}

// unwanted returns how many of the updates after so many a silent run need not look at.
func (r *replay) unwanted(made int64) int64 {
	if len(r.seen) > 0 {
		return r.next.update - 1 - made
	}
	return r.fromUpdate - 1 - made
}

// end fails if the run has not passed through all that the client saw.
func (r *replay) end() error {
	if len(r.seen) == 0 {
		return nil
	}
	if r.next.kind == refinedKind {
		return fault.New(fault.KindDiverged, "the replay does not reach the refined weights that the client saw, "+
			"so this is another run; settings.refine repeats only on the same build and kind of CPU")
	}
	return fault.New(fault.KindDiverged, "the replay does not reach what the client saw at update %d of epoch %d, so this is another run", r.next.update, r.next.epoch)
}

// digest stands for the weights in an event that does not carry them all. It must be the same on every server.
func digest(c kernel.Classifier) (sum uint64) {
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
