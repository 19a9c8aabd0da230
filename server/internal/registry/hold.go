package registry

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// Hold is the right to write to a name. What its owner publishes answers at once, and is stored soon after.
type Hold struct {
	registry *Registry
	name     string
	ctx      context.Context // ends when the hold is lost or released
	cancel   context.CancelCauseFunc
	kept     chan struct{} // closed when keep has returned

	latest, saved atomic.Pointer[View]
	topic         atomic.Pointer[Topic] // nil while nobody watches
	saving        sync.Mutex
	written       *View // the latest, when it was last saved
}

// Claim has decide change a name, and holds it if that succeeds. first, which may be nil, is the model that it then
// stands for. The caller must call Release.
func (r *Registry) Claim(ctx context.Context, name string, first *wire.Snapshot, decide func(*store.Entry) (store.Blobs, error)) (*Hold, error) {
	defer r.taking.Lock(name)()
	var err error
	h := &Hold{registry: r, name: name, kept: make(chan struct{}), written: &View{Snapshot: first}}
	h.written.Entry, err = r.Store.Change(ctx, name, func(e *store.Entry) (store.Blobs, error) {
		blobs, err := decide(e)
		e.Named.State, e.Named.Failure, e.HeldUntil = pb.State_STATE_RUNNING, "", time.Now().Add(r.lease)
		return blobs, err
	})
	if err != nil {
		return nil, err
	}
	h.ctx, h.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	h.latest.Store(h.written)
	h.saved.Store(h.written)
	go h.keep()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dispossess(name, h.written.Entry)
	r.holds[name] = h
	h.topic.Store(r.topics[topicKey{name, h.written.ID}])
	h.topic.Load().poke()
	return h, nil
}

// OnLoss calls lost with the reason if the hold ends before stop is called.
func (h *Hold) OnLoss(lost func(error)) (stop func() bool) {
	return context.AfterFunc(h.ctx, func() { lost(context.Cause(h.ctx)) })
}

// Err returns why the hold has ended, or nil.
func (h *Hold) Err() error { return context.Cause(h.ctx) }

// Latest returns what was last published.
func (h *Hold) Latest() *View { return h.latest.Load() }

// Saved returns what is in the store.
func (h *Hold) Saved() *View { return h.saved.Load() }

// Feed returns where updates are to go, or nil while nobody watches.
func (h *Hold) Feed() *Feed {
	if t := h.topic.Load(); t != nil {
		return &t.Feed
	}
	return nil
}

// Publish makes a snapshot the name's model. It takes over both values. Only one goroutine at a time may call it.
func (h *Hold) Publish(named *pb.NamedModel, s *wire.Snapshot) {
	e := h.saved.Load().Entry
	named.StoredBytes, named.Changed, e.Named = e.Named.GetStoredBytes(), e.Named.GetChanged(), named
	h.latest.Store(&View{e, s})
	h.topic.Load().poke()
}

// keep saves what is published, in a small share of the time, and renews the lease while nothing is.
func (h *Hold) keep() {
	const leastPause = 50 * time.Millisecond
	defer close(h.kept)
	for due := time.Now(); ; {
		select {
		case <-h.ctx.Done():
			return
		case <-time.After(min(leastPause, h.registry.lease/4)):
		}
		if began := time.Now(); began.After(due) && h.Save() == nil {
			due = time.Now().Add(4 * time.Since(began))
		}
		if time.Until(h.saved.Load().HeldUntil) < h.registry.lease*3/4 {
			h.renew()
		}
	}
}

func (h *Hold) renew() {
	h.saving.Lock()
	defer h.saving.Unlock()
	view, s := *h.saved.Load(), h.registry.Store
	view.HeldUntil = time.Now().Add(h.registry.lease)
	switch renewed, err := s.Renew(h.ctx, view.Entry, view.HeldUntil); {
	case err != nil:
		h.cancel(err)
	case renewed:
		h.saved.Store(&view)
	default:
		e, _ := s.Get(h.ctx, h.name) // If it has none, it was deleted.
		h.cancel(h.lostTo(e))
	}
}

// lostTo says why the name has the entry e, which another has written.
func (h *Hold) lostTo(e store.Entry) error {
	if err := Gone(h.saved.Load().ID, e); err != nil {
		return err
	}
	return fault.At("name", fault.New(fault.KindNameHeld, "another call has taken it over"))
}

// Gone says why an entry is no longer that of the model with an id, or of a call that may go on with it. If it is, it
// returns nil.
func Gone(id string, e store.Entry) error {
	how := ""
	switch {
	case e.ID == "":
		how = "it has been deleted"
	case e.ID != id:
		how = "it has been replaced"
	case e.Named.GetState() == pb.State_STATE_CANCELLED:
		how = "its run has been cancelled"
	default:
		return nil
	}
	return fault.At("name", fault.New(fault.KindEnded, "%s", how))
}

// Save stores what was last published, unless that has been done. If it fails, the hold is lost.
func (h *Hold) Save() error {
	h.saving.Lock()
	defer h.saving.Unlock()
	if h.latest.Load() == h.written {
		return h.Err()
	}
	return h.write(nil, func(e *store.Entry) { e.HeldUntil = time.Now().Add(h.registry.lease) })
}

func (h *Hold) write(blobs store.Blobs, change func(*store.Entry)) error {
	latest, saved := h.latest.Load(), h.saved.Load()
	if h.Err() != nil {
		return h.Err()
	}
	all := store.Blobs{}
	if maps.Copy(all, blobs); latest.Snapshot != saved.Snapshot {
		all[store.State] = Cut(latest.Snapshot.Checkpoint())
	}
	e, err := h.registry.Store.Change(h.ctx, h.name, func(e *store.Entry) (store.Blobs, error) {
		if e.ID != saved.ID || e.Version != saved.Version+1 {
			return nil, h.lostTo(*e)
		}
		e.Named = proto.CloneOf(latest.Named)
		change(e)
		return all, nil
	})
	if err != nil {
		h.cancel(err)
		return h.Err()
	}
	h.written = latest
	h.saved.Store(&View{e, latest.Snapshot})
	return nil
}

var errReleased = fault.At("name", fault.New(fault.KindNameHeld, "this server has let it go"))

// Release stores what was last published, with any more blobs and as change leaves its entry, and lets the name go.
// Once it has been called it does nothing.
func (h *Hold) Release(blobs store.Blobs, change func(*store.Entry)) error {
	const patience = time.Minute // A store that hangs must not keep the server from stopping.
	defer time.AfterFunc(patience, func() { h.cancel(fault.New(fault.KindStoreFailed, "the store does not answer")) }).Stop()
	r := h.registry
	letGo := func(e *store.Entry) {
		change(e)
		e.HeldUntil = time.Time{}
	}
	h.saving.Lock()
	err := h.write(blobs, letGo)
	h.cancel(errReleased)
	h.saving.Unlock()
	<-h.kept
	if saved := h.saved.Load(); fault.Is(err, fault.KindStoreFull) || fault.Is(err, fault.KindTooLarge) {
		// There may be room to say so. If not, the lease runs out.
		_, _ = r.Store.Change(context.WithoutCancel(h.ctx), h.name, func(e *store.Entry) (store.Blobs, error) {
			if e.ID != saved.ID || e.Version != saved.Version+1 {
				return nil, errReleased
			}
			e.Named.State, e.Named.Failure, e.HeldUntil, e.Restarts = pb.State_STATE_FAILED, wire.Reason(err), time.Time{}, 0
			return nil, nil
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holds[h.name] == h {
		delete(r.holds, h.name)
	}
	if t := h.topic.Swap(nil); t != nil && err != nil {
		t.rolledBack.Store(true)
	}
	r.topics[topicKey{h.name, h.saved.Load().ID}].poke()
	return err
}
