package server

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Watch(request *pb.WatchRequest, rpc pb.PerceptronService_WatchServer) error {
	return s.admitAmong(rpc.Context(), s.watchers, 0, func(c *call) error {
		return streamTo(s, c, rpc, func(c *call, out *stream.Batcher) error {
			if err := wire.CheckName(request.GetName()); err != nil {
				return err
			}
			topic, leave, err := s.names.Watch(c.ctx, request.GetName())
			if err != nil {
				return err
			}
			defer leave()
			out.KeepSmall()
			w, first := &watcher{call: c, out: out, request: request, topic: topic, turns: s.turns}, topic.News()
			if err := sendNamed(out, first.Entry); err != nil {
				return err
			} else if registry.IsRun(first.Named) {
				return (&replay{watcher: w, names: s.names}).follow()
			}
			return (&liveWatcher{watcher: w}).follow()
		})
	})
}

// watcher is one call of Watch.
type watcher struct {
	*call
	out     *stream.Batcher
	request *pb.WatchRequest
	topic   *registry.Topic
	turns   *semaphore.Weighted
	hasTurn atomic.Bool
}

// takeTurn waits, unless the watcher has had its turn for less than a millisecond or so. All watchers together then take
// at most half the cores, and one that stalls takes none.
func (w *watcher) takeTurn() error {
	if w.hasTurn.Load() {
		return nil
	} else if w.turns.Acquire(w.ctx, 1) != nil {
		return context.Cause(w.ctx)
	}
	w.hasTurn.Store(true)
	time.AfterFunc(time.Millisecond, func() {
		w.hasTurn.Store(false)
		w.turns.Release(1)
	})
	return nil
}

// awaitMore waits for news after these.
func (w *watcher) awaitMore(news *registry.News) error {
	if news.Err != nil {
		return news.Err
	}
	select {
	case <-news.Stale:
		return nil
	case <-w.ctx.Done():
		return context.Cause(w.ctx)
	}
}

// replay is the escort of a run that is made again for a watcher. It keeps that behind the real one.
type replay struct {
	*watcher
	names   *registry.Registry
	updates int64
	// Once the real run has finished, result is its own if the clock has cut it short, and otherwise empty.
	result *pb.Result
}

func (p *replay) follow() error {
	recipe, err := p.topic.Recipe()
	if err := cmp.Or(err, p.takeTurn()); err != nil {
		return err
	}
	request, checker := recipe.Follow(p.checker, p.request.GetStream(), p.request.GetResume())
	r, err := checkRun(p.ctx, checker, request)
	if err != nil {
		return err
	}
	var rows *pb.Dataset
	if p.request.GetRows() {
		rows = wire.RowsToDraw(recipe.Data)
	}
	if rows != nil {
		if err := stream.Send(p.out, &pb.Event{Kind: &pb.Event_Rows{Rows: rows}}); err != nil {
			return err
		}
	}
	if r.contest != nil {
		go p.endWithContest()
	}
	r.untimed = true
	return r.follow(p.ctx, p.out, p, nil)
}

// endWithContest ends the call if the real run ends before its first update. Nothing else keeps Fit's contest behind that.
func (p *replay) endWithContest() {
	for news := p.topic.News(); news.Named.GetUpdates() == 0 && news.Named.GetState() != pb.State_STATE_FINISHED; news = p.topic.News() {
		if err := p.awaitRun(p.ctx, news); err != nil {
			p.cancel(err)
			return
		}
	}
}

func (p *replay) Advance(ctx context.Context, r *run.Run, updates int64) (*train.Event, error) {
	for p.result == nil {
		news := p.topic.News()
		if ahead := news.Named.GetUpdates() - p.updates; ahead > 0 && news.Named.GetState() != pb.State_STATE_FINISHED {
			updates = min(updates, ahead)
			break
		} else if err := p.awaitRun(ctx, news); err != nil {
			return nil, err
		}
	}
	if left := p.result.GetUpdates() - p.updates; p.result.GetStop() == pb.Stop_STOP_TIME_LIMIT && left > 0 {
		updates = min(updates, left)
	} else if p.result.GetStop() == pb.Stop_STOP_TIME_LIMIT {
		r.TimeUp()
	}
	if err := p.takeTurn(); err != nil {
		return nil, err
	}
	event, err := r.Advance(ctx, updates)
	if err == nil {
		p.updates = max(p.updates, event.Updates)
	}
	return event, err
}

// awaitRun takes the end of the real run, or waits for it to go on.
func (p *replay) awaitRun(ctx context.Context, news *registry.News) error {
	named := registry.Public(news.Entry)
	switch state := named.GetState(); {
	case state == pb.State_STATE_FINISHED:
		p.result = &pb.Result{}
		e, err := p.names.Read(ctx, named.GetName(), store.Result, p.result)
		return cmp.Or(err, registry.Gone(news.ID, e))
	case state == pb.State_STATE_RUNNING, state == pb.State_STATE_INTERRUPTED && news.Restarts > 0:
		return p.awaitMore(news)
	case state == pb.State_STATE_FAILED:
		return fault.At("name", fault.New(fault.KindEnded, "its run has failed: %s", named.GetFailure()))
	}
	how := strings.ToLower(strings.TrimPrefix(named.GetState().String(), "STATE_"))
	return fault.At("name", fault.New(fault.KindEnded, "its run was %s after %d updates", how, named.GetUpdates()))
}

func (p *replay) End(_ context.Context, _ *run.Run, result *pb.Result) (*pb.Result, error) {
	if p.result.GetStop() == pb.Stop_STOP_TIME_LIMIT {
		return p.result, nil
	}
	return result, nil
}
