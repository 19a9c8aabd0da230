package stream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/separate"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// An Escort goes with a run that has a name.
type Escort interface {
	// Advance stands in for [run.Run.Advance].
	Advance(ctx context.Context, r *run.Run, updates int64) (*train.Event, error)
	// End takes the result before the client does, and returns the one to send.
	End(ctx context.Context, r *run.Run, result *pb.Result) (*pb.Result, error)
}

// Alone is the escort of a run that has no name.
type Alone struct{}

// Advance implements [Escort].
func (Alone) Advance(ctx context.Context, r *run.Run, updates int64) (*train.Event, error) {
	return r.Advance(ctx, updates)
}

// End implements [Escort].
func (Alone) End(_ context.Context, _ *run.Run, result *pb.Result) (*pb.Result, error) {
	return result, nil
}

// Follow advances the job's run to its end, and sends the whole stream.
//
// The run is replayed in silence up to where its client got to, or wants to look. The user's time starts there.
func (s *Sender) Follow(ctx context.Context, r *run.Run, escort Escort) (err error) {
	job, began := s.encoder.Job, time.Now()
	replay, used := newReplay(job), job.Resume.GetTimeUsed().AsDuration()
	if err := s.start(ctx, r); err != nil {
		return err
	}
	if job.Stream.GetBounds() && len(replay.seen) == 0 { // On a resume, finding the bounds is part of the replay.
		used += time.Since(began)
	}
	if job.Stream.GetVisits() {
		escort = &visitLister{Escort: escort, sender: s, replay: replay, visits: r.Visits(), call: ctx}
	}
	event := &train.Event{}
	for replay.silent() && event.Kind != train.Stopped {
		if event, err = escort.Advance(ctx, r, replay.nextWanted()-s.made); err != nil {
			return err
		}
		if err := cmp.Or(s.pass(ctx, event, replay), s.sendMeasured()); err != nil {
			return err
		}
	}
	limit := job.Settings.GetTimeLimit()
	if job.Untimed {
		limit = nil
	}
	timed, cancel := WithTimeLimit(ctx, limit, used)
	defer cancel()
	// To know the changes of sparse rows without a pass over all the weights, the encoder must see every update.
	observed := job.Changes() && job.Stream.GetEvery() > 0 && r.Training.X.Sparse()
	for event.Kind != train.Stopped {
		updates := s.thinner.NextWanted(s.made) - s.made
		if observed {
			updates = 1
		}
		event, err = escort.Advance(timed, r, updates)
		if err == nil {
			_, err = s.Offer(ctx, event)
		} else if TimeIsUp(ctx, err) {
			r.TimeUp()
			event, timed, err = &train.Event{}, ctx, nil
		}
		if err != nil || event.Kind == train.Stopped {
			err = cmp.Or(s.sendMeasured(), err)
		}
		if err != nil {
			return err
		}
	}
	result, err := r.Result(ctx)
	if err := cmp.Or(err, replay.missed()); err != nil {
		return err
	}
	message := job.Result(result)
	if job.Trials != nil {
		if err := s.checkpoint(message); err != nil { // The run is then not lost if its trials are.
			return err
		}
		summary, err := job.Trials.Summarize(ctx, func(trial run.Trial) error {
			s.updates.Add(trial.Updates)
			if job.Stream.GetEvery() == 0 {
				return nil
			}
			return s.add(job.Trial(trial))
		})
		if err != nil {
			return err
		}
		message.Trials = job.Summary(summary)
	}
	if message, err = escort.End(ctx, r, message); err != nil {
		return err
	}
	return s.Result(message)
}

func (s *Sender) start(ctx context.Context, r *run.Run) error {
	job := s.encoder.Job
	started := job.Started(&r.Spec, r.Start, r.Digest)
	started.Rows, s.encoder.Training = int64(len(r.Training.Rows)), r.Training
	started.AbsentRows = int64(r.Data.X.Rows() - len(r.Data.Rows))
	if r.HeldOut != nil {
		started.HeldOutRows = int64(len(r.HeldOut.Rows))
	}
	if job.Stream.GetBounds() {
		if r.Training.Weight != nil {
			return fault.Invalid("stream.bounds", "the theorem is about steps of one size, so it takes only weights of 0 and 1")
		}
		timed, cancel := WithTimeLimit(ctx, job.Settings.GetTimeLimit(), 0)
		defer cancel()
		answer, err := r.Separate(timed)
		if TimeIsUp(ctx, err) || err == nil && answer.Separator == nil {
			answer.Bounds, err = separate.LargestSquaredNorm(ctx, r.Solvable().Problem, r.Settings.NoBias)
		}
		if err != nil {
			return err
		}
		s.encoder.Bounds, started.Bounds = &answer.Bounds, wire.BoundsOf(answer.Bounds, r.Settings.Rate)
	}
	return s.Started(started, r.Start.Weights, job.Resume.GetLastWeights() != nil)
}

// pass takes an event of a silent run. It sends only the first of a window.
func (s *Sender) pass(ctx context.Context, event *train.Event, r *replay) error {
	s.count(event.Updates)
	switch {
	case event.Kind == train.Stopped, event.Kind == train.Bounded:
	case len(r.seen) == 0 && event.Updates >= r.fromUpdate:
		r.fromUpdate = 0
		_, err := s.Offer(ctx, event)
		return err
	case len(r.seen) > 0 && positionOf(event).compare(r.next()) >= 0:
		message, err := s.encode(ctx, event)
		if err != nil {
			return err
		}
		return r.match(message)
	}
	return nil
}

// WithTimeLimit returns a context that also ends when what is left of a user's time limit, if there is one, is up.
func WithTimeLimit(ctx context.Context, limit *durationpb.Duration, used time.Duration) (context.Context, func()) {
	if limit == nil {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, limit.AsDuration()-used)
}

// TimeIsUp reports whether err is the end of a time limit that was set within ctx.
func TimeIsUp(ctx context.Context, err error) bool {
	return errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
}
