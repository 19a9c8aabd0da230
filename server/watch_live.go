package server

import (
	"context"
	"time"

	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// liveWatcher follows a model that may be learning. It makes each update on a copy of the weights, so it can thin its
// stream as a learner does.
type liveWatcher struct {
	*watcher
	events    *stream.Sender // nil before the first weights
	from      *wire.Snapshot // the last whole weights
	mirror    *registry.Mirror
	leased    int64 // for that
	average   bool
	heldBack  *train.Event // the last update, if only the rate has kept it from the client
	updates   int64        // the last that the client has had the chance of
	tally     run.Tally    // at that one
	rollbacks int
	startedAt time.Time
	tallies   tallyClock
}

func (w *liveWatcher) follow() error {
	defer func() {
		if w.events != nil {
			w.events.Close()
		}
	}()
	w.updates = w.request.GetResume().GetLastWeights().GetUpdate().GetUpdate()
	for {
		news := w.topic.News() // An update is in the feed before any news has it.
		next := w.topic.Feed.After(w.updates)
		err := w.takeTurn()
		switch {
		case err != nil:
		case w.events == nil || news.Rollbacks != w.rollbacks || next == nil && news.Snapshot.Progress.GetUpdates() > w.updates:
			err = w.catchUp(news)
		case next != nil:
			err = w.apply(next)
		default:
			err = w.rest(news)
		}
		if err == nil {
			err = w.sendTally(news.Snapshot)
		}
		if err != nil {
			return err
		}
	}
}

// catchUp gives a watcher whole weights, at most ten times a second.
func (w *liveWatcher) catchUp(news *registry.News) error {
	if wait := 100*time.Millisecond - time.Since(w.startedAt); wait > 0 {
		time.Sleep(wait)
		news = w.topic.News()
	}
	w.rollbacks = news.Rollbacks
	if last := news.Snapshot.Progress.GetUpdates(); last > w.updates && (w.events != nil || w.updates > 0) {
		if err := w.out.Add(&pb.Event{Kind: &pb.Event_Gap{Gap: &pb.Gap{FirstUpdate: w.updates + 1, LastUpdate: last}}}); err != nil {
			return err
		}
	}
	return w.start(news.Snapshot)
}

func (w *liveWatcher) start(s *wire.Snapshot) error {
	job, err := wire.Watching(s.Model, w.request.GetStream())
	if err != nil {
		return err
	}
	bytes := run.ModelBytes(s.Labeling, s.Map.Len(), true)
	if err := w.checker.Lease.Take("name", max(0, bytes-float64(w.leased))); err != nil {
		return err
	}
	if w.leased = max(w.leased, int64(bytes)); w.events != nil {
		w.events.Close()
	}
	w.mirror, w.updates, w.startedAt = registry.NewMirror(&s.Model.Model), s.Progress.GetUpdates(), time.Now()
	job.Spec.Map, w.average, w.tallies = w.mirror.Map, job.Settings.GetAverage(), tallyClock{}
	w.events, w.from, w.heldBack = stream.NewSender(w.out, job, nil), s, nil
	w.events.Report(&w.tally)
	started := job.StartedAt(s.Model.Model, w.updates, nil)
	started.Columns, started.Weighted = s.Progress.GetColumns(), s.Progress.GetTally() != nil && s.Progress.GetTally().Weight != nil
	if err := w.events.Started(started, s.State.Weights, false); err != nil {
		return err
	}
	return w.sendMean(s)
}

func (w *liveWatcher) apply(updates []*registry.Update) error {
	for _, u := range updates {
		if u.Before != nil && !u.Before.LearnsLike(w.from) {
			if err := w.start(u.Before); err != nil {
				return err
			}
		}
		w.updates, w.tally = u.Updates, u.Tally
		if err := w.offer(w.mirror.Apply(u)); err != nil {
			return err
		}
	}
	return nil
}

func (w *liveWatcher) offer(update *train.Event) error {
	heldBack, err := w.events.Offer(w.ctx, update)
	w.heldBack = nil
	if heldBack {
		w.heldBack = update
	}
	return err
}

// rest waits for news, or for the time of an update or a tally that is owed.
func (w *liveWatcher) rest(news *registry.News) error {
	wait := time.Until(w.tallies.next)
	if w.heldBack != nil && news.Err == nil {
		wait = catchUpDelay
	} else if !w.tallies.owes(news.Snapshot.Progress.GetTally()) {
		return w.awaitMore(news)
	}
	select {
	case <-time.After(wait):
		if w.heldBack != nil {
			return w.offer(w.heldBack)
		}
	case <-news.Stale:
	case <-w.ctx.Done():
	}
	return context.Cause(w.ctx)
}

func (w *liveWatcher) sendTally(s *wire.Snapshot) error {
	sent, err := w.tallies.send(w.out, s.Progress.GetTally())
	if err != nil || !sent || s == w.from {
		return err
	}
	return w.sendMean(s)
}

// sendMean does so if the model has one, which no update tells.
func (w *liveWatcher) sendMean(s *wire.Snapshot) error {
	if !w.average {
		return nil
	}
	return stream.Send(w.out, &pb.Event{Kind: &pb.Event_Checkpoint{Checkpoint: s.Checkpoint()}})
}

// tallyClock spaces a stream's tallies. The zero value sends the first at once.
type tallyClock struct {
	next time.Time
	rows int64 // of every kind, in the last
}

func (c *tallyClock) owes(t *pb.Tally) bool {
	return t.GetRows()+t.GetUnlabelled()+t.GetSkipped() > c.rows
}

func (c *tallyClock) send(out *stream.Batcher, t *pb.Tally) (sent bool, _ error) {
	if !c.owes(t) || time.Now().Before(c.next) {
		return false, nil
	}
	c.next, c.rows = time.Now().Add(time.Second), t.GetRows()+t.GetUnlabelled()+t.GetSkipped()
	return true, out.Add(&pb.Event{Kind: &pb.Event_Tally{Tally: t}})
}
