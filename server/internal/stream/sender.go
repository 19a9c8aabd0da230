package stream

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// Sender sends those events of a job's run that its client wants.
type Sender struct {
	out     *Batcher
	encoder wire.Encoder
	thinner *thinner
	large   bool // the model
	// updates is those of all runs, to which this one has added made.
	updates *atomic.Int64
	made    int64
	// offered is the last update that this client was sent. Another producer of Learn may have made more.
	offered int64
	// measured waits for the epoch whose curve is being measured on a spare core, and is nil if there is none.
	measured func() (*pb.Event, error)
}

// NewSender returns a sender, whose Close the caller must call. It adds the run's updates to a counter, unless
// that is nil.
func NewSender(out *Batcher, job *wire.Job, updates *atomic.Int64) *Sender {
	updates = cmp.Or(updates, new(atomic.Int64))
	thinner := newThinner(job.Stream.GetEvery(), job.Stream.GetMaxEventsPerSecond())
	return &Sender{out: out, encoder: wire.Encoder{Job: job}, thinner: thinner, large: job.Spec.Large(), updates: updates}
}

// Report has each update carry the tally that t holds when the update is offered.
func (s *Sender) Report(t *run.Tally) { s.encoder.Tally = t }

// Close releases the timers.
func (s *Sender) Close() { s.thinner.Stop() }

// Started sends the first event, which holds these weights. If the client has resumed, it will pass over that.
func (s *Sender) Started(started *pb.Started, weights linear.Classifier, resumed bool) error {
	s.encoder.Start(weights, resumed)
	if s.made, s.offered = started.GetUpdates(), started.GetUpdates(); resumed {
		s.offered = -1
	}
	return Send(s.out, &pb.Event{Kind: &pb.Event_Started{Started: started}})
}

// room is gRPC's limit on a message, less the framing.
const room = 4<<20 - 64

func (s *Sender) add(event *pb.Event) error {
	if snapshots := event.GetSnapshots(); snapshots != nil {
		return s.out.AddSnapshots(snapshots)
	} else if !s.large && (event.GetUpdate() != nil || event.GetEpoch() != nil) {
		return s.out.Add(event)
	}
	return Send(s.out, event)
}

// Send adds an event to a stream, in parts if it does not fit a message.
func Send(out *Batcher, event *pb.Event) error {
	size := proto.Size(event)
	if size <= room {
		return out.Add(event)
	}
	encoded, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(linear.Allocate[byte](size)[:0], event)
	for data := range slices.Chunk(encoded, 4*batchBytes) {
		if err := out.Add(&pb.Event{Kind: &pb.Event_Part{Part: &pb.Part{Data: data, TotalBytes: int64(len(encoded))}}}); err != nil {
			return err
		}
	}
	return err
}

// Offer sends an event unless it is thinned out, and reports whether only the rate has held an update back.
func (s *Sender) Offer(ctx context.Context, event *train.Event) (heldBack bool, _ error) {
	s.count(event.Updates)
	if event.Kind == train.Updated && !s.thinner.Update(event.Updates) {
		if s.thinner.every > 0 {
			s.encoder.Observe(event)
		}
		return s.thinner.isMultiple(event.Updates), nil
	}
	if event.Kind == train.Bounded && event.Cost.Weight <= float64(s.encoder.Resume.GetLowerBound()) {
		return false, nil
	}
	if event.Kind == train.Stopped || event.Kind == train.EpochEnded && !s.thinner.Epoch(event.Updates) {
		return false, nil
	}
	if err := s.sendMeasured(); err != nil {
		return false, err
	} else if event.Kind == train.EpochEnded && s.measuresAside(event.Updates) {
		s.measure(ctx, *event)
		return false, nil
	}
	message, err := s.encode(ctx, event)
	if err != nil {
		return false, err
	}
	if s.large && event.Kind == train.Updated {
		s.thinner.Sent(proto.Size(message))
	}
	return false, s.add(message)
}

// measuresAside reports whether an epoch's curve is worth another core, and the run has something to do meanwhile.
func (s *Sender) measuresAside(updates int64) bool {
	const leastWork = 1 << 18
	o, p := s.encoder.Stream, s.encoder.Training
	return o.GetCurve() && !o.GetVisits() && s.thinner.MayDrop(updates) && len(p.Rows)*(p.X.RowLength()+16)*(p.Classes-1) > leastWork
}

// measure lets the run go on while an epoch's weights are measured. That epoch is sent before any other event.
func (s *Sender) measure(ctx context.Context, epoch train.Event) {
	var message *pb.Event
	var err error
	epoch.Weights = epoch.Weights.Clone()
	finish := pace.Ahead(func() { message, err = s.encoder.Event(ctx, &epoch, false) })
	s.measured = func() (*pb.Event, error) {
		finish()
		return message, err
	}
}

func (s *Sender) sendMeasured() error {
	if s.measured == nil {
		return nil
	}
	message, err := s.measured()
	if s.measured = nil; err != nil {
		return err
	}
	return s.add(message)
}

// count keeps the counter up with the run, which has made so many updates.
func (s *Sender) count(updates int64) {
	if updates > s.made {
		s.updates.Add(updates - s.made)
		s.made = updates
	}
}

// encode gives an update all its classes wherever the client may have missed the one before. That depends only on
// the request, so a replay gives the same events.
func (s *Sender) encode(ctx context.Context, event *train.Event) (*pb.Event, error) {
	whole := s.thinner.MayDrop(event.Updates-1) || event.Updates == s.encoder.Stream.GetFromUpdate() ||
		event.Rescaled || s.encoder.Tally != nil && event.Updates != s.offered+1
	s.offered = event.Updates
	return s.encoder.Event(ctx, event, whole)
}

func (s *Sender) checkpoint(result *pb.Result) error {
	c := &pb.Checkpoint{Model: result.GetModel(), Updates: *cmp.Or(result.PocketUpdate, result.Updates)}
	return s.add(&pb.Event{Kind: &pb.Event_Checkpoint{Checkpoint: c}})
}

// Result sends the last event, after a checkpoint if it has no room for the model's training.
func (s *Sender) Result(result *pb.Result) error {
	if !s.large && proto.Size(result) > room {
		if err := s.checkpoint(result); err != nil {
			return err
		}
		result.Model.Training = nil
	}
	return s.add(&pb.Event{Kind: &pb.Event_Result{Result: result}})
}
