package registry

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// Topic is what all the watchers of a model share. One goroutine follows the name for them, so the cost to its writer does
// not depend on their number.
type Topic struct {
	Feed Feed
	// Recipe returns that of a run, which is read once.
	Recipe func() (wire.Recipe, error)

	news       atomic.Pointer[News]
	poked      chan struct{}
	rolledBack atomic.Bool // what was published last has not been stored
	watchers   int
	stop       func()
}

type topicKey struct{ name, id string }

// News is the latest of a topic.
type News struct {
	*View
	Err error // why there will be no more
	// Rollbacks counts the times that updates have been lost, so that their numbers may come again.
	Rollbacks int
	Stale     chan struct{} // closed when there may be more, here or in the feed
}

// IsRun reports whether a name stands for a run that can be replayed.
func IsRun(named *pb.NamedModel) bool {
	return named.GetWriter() != pb.Writer_WRITER_LEARN && named.GetWriter() != pb.Writer_WRITER_PUT
}

// Watch returns the topic of a name. The caller must call leave.
func (r *Registry) Watch(ctx context.Context, name string) (_ *Topic, leave func(), _ error) {
	view, err := r.Peek(ctx, name)
	if err == nil && !IsRun(view.Named) {
		view, err = r.Latest(ctx, name)
	}
	if err != nil {
		return nil, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := topicKey{name, view.ID}
	t := r.topics[key]
	if t == nil || t.News().Err != nil {
		t = r.newTopic(key, view)
	}
	t.watchers++
	return t, func() {
		r.mu.Lock()
		t.watchers--
		last := t.watchers == 0
		if last && r.topics[key] == t {
			delete(r.topics, key)
		}
		if h := r.holds[name]; last && h != nil {
			h.topic.CompareAndSwap(t, nil)
		}
		r.mu.Unlock()
		if last {
			t.stop()
		}
	}, nil
}

func (r *Registry) newTopic(key topicKey, view *View) *Topic {
	t, lease := &Topic{poked: make(chan struct{}, 1)}, r.memory.Lease()
	ctx, cancel := context.WithCancel(context.Background())
	t.news.Store(&News{View: view, Stale: make(chan struct{})})
	t.Feed.topic, t.Recipe = t, sync.OnceValues(func() (wire.Recipe, error) { return r.Recipe(ctx, view.Entry, lease) })
	var following sync.WaitGroup
	following.Go(func() { t.follow(ctx, r, key) })
	t.stop = func() {
		cancel()
		following.Wait()
		lease.Release()
	}
	r.topics[key] = t
	if h := r.holds[key.name]; h != nil && h.saved.Load().ID == key.id {
		h.topic.Store(t)
	}
	return t
}

// News returns the latest.
func (t *Topic) News() *News { return t.news.Load() }

// poke never waits. t may be nil.
func (t *Topic) poke() {
	if t != nil {
		select {
		case t.poked <- struct{}{}:
		default:
		}
	}
}

func (t *Topic) follow(ctx context.Context, r *Registry, key topicKey) {
	const leastPause, poll = 5 * time.Millisecond, 100 * time.Millisecond
	wasHeld := t.News().Held()
	for news := t.News(); news.Err == nil; time.Sleep(leastPause) {
		poked := false
		select {
		case <-ctx.Done():
			return
		case <-t.poked:
			poked = true
		case <-time.After(poll):
		}
		next := News{View: news.View, Rollbacks: news.Rollbacks, Stale: make(chan struct{})}
		if t.rolledBack.Swap(false) {
			t.Feed.clear()
			next.Rollbacks, poked = next.Rollbacks+1, true
		}
		look := r.Latest
		if IsRun(news.Named) {
			look = r.Peek
		}
		switch view, err := look(ctx, key.name); {
		case fault.Is(err, fault.KindUnknownName):
			next.Err = Gone(key.id, store.Entry{})
		case err != nil:
			next.Err = err
		case view.ID != key.id:
			next.Err = Gone(key.id, view.Entry)
		case !poked && view.Version == news.Version && view.Snapshot == news.Snapshot && view.HeldUntil.Equal(news.HeldUntil) && view.Held() == wasHeld:
			continue
		default:
			next.View, wasHeld = view, view.Held()
		}
		t.news.Store(&next)
		close(news.Stale)
		news = &next
	}
}
