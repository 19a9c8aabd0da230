package stream

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
)

// visitLister is an escort that sends the visits which lead up to each event of another.
type visitLister struct {
	Escort
	sender *Sender
	replay *replay
	visits *train.Visits // nil once the last has been sent
	last   int64         // the number of that one; 0 until the run has reached the client's window
	call   context.Context
}

func (l *visitLister) Advance(ctx context.Context, r *run.Run, updates int64) (*train.Event, error) {
	if l.visits == nil {
		return l.Escort.Advance(ctx, r, updates)
	}
	event, err := l.Escort.Advance(ctx, r, 1)
	if err != nil {
		return nil, err
	}
	job := l.sender.encoder.Job
	if l.last == 0 && event.Updates >= job.Stream.GetFromUpdate() {
		l.last = math.MaxInt64
		if most := job.Stream.MaxVisits; most != nil {
			l.last = l.visits.Made() + min(*most, math.MaxInt64/2)
		}
	}
	first := min(job.Resume.GetLastVisit(), math.MaxInt64/2) + 1
	if len(l.replay.seen) > 0 { // The client has had a later event.
		first = math.MaxInt64
	}
	// The time limit must not fall between an event and its visits, so this takes the call's own context.
	err = l.visits.Follow(l.call, event, first, l.last, func(v *train.Visit) error {
		return l.sender.out.Add(l.sender.encoder.Visit(v))
	})
	if l.last > 0 && l.visits.Made() >= l.last {
		l.visits = nil
	}
	return event, err
}
