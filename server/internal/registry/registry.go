// Package registry is the names of one server: those that it holds and writes to, those that it has read from the store,
// and those that are watched.
//
// A hold is a lease, so another replica can take over from one that has died. Safety does not rest on the lease, nor on
// clocks: a holder writes only if the name still has the version that it left.
package registry

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// Registry is safe for concurrent use.
type Registry struct {
	Store  *store.Store
	memory *quota.Pool
	lease  time.Duration

	loading Locks
	taking  Locks // so that holds change hands in the store's order
	mu      sync.Mutex
	holds   map[string]*Hold
	cache   map[string]*cached
	topics  map[topicKey]*Topic
}

// Locks has a lock for every name.
type Locks struct{ held sync.Map }

// Lock returns the function that unlocks.
func (l *Locks) Lock(name string) (unlock func()) {
	unlocked := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(name, unlocked)
		if !taken {
			return func() {
				l.held.Delete(name)
				close(unlocked)
			}
		}
		<-other.(chan struct{})
	}
}

// View is a name at some moment. It never changes.
type View struct {
	store.Entry
	Snapshot *wire.Snapshot // nil if it has no weights, or they were not asked for
}

// cached is a view that was read from the store, and the memory of its model.
type cached struct {
	*View
	lease  *quota.Lease
	expiry *time.Timer
}

// New returns a registry whose holds last for lease, unless they are renewed.
func New(s *store.Store, memory *quota.Pool, lease time.Duration) *Registry {
	return &Registry{Store: s, memory: memory, lease: lease, holds: map[string]*Hold{}, cache: map[string]*cached{}, topics: map[topicKey]*Topic{}}
}

// Close forgets what was read, and closes the store. All calls must have ended.
func (r *Registry) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.cache {
		r.evict(name)
	}
	r.Store.Close()
}

func (r *Registry) evict(name string) {
	if c := r.cache[name]; c != nil {
		c.expiry.Stop()
		c.lease.Release()
		delete(r.cache, name)
	}
}

// Public returns what a client may know of an entry.
func Public(e store.Entry) *pb.NamedModel {
	named := proto.CloneOf(e.Named)
	named.CallId = ""
	named.Producers = slices.DeleteFunc(named.Producers, (*pb.Producer).GetAnonymous)
	if named.GetState() == pb.State_STATE_RUNNING && !e.Held() {
		named.State = pb.State_STATE_INTERRUPTED
	}
	return named
}

// held returns the newest view of a name that this server holds, or nil.
func (r *Registry) held(name string) *View {
	r.mu.Lock()
	h := r.holds[name]
	r.mu.Unlock()
	if h == nil || h.ctx.Err() != nil {
		return nil
	}
	view := *h.latest.Load()
	// After a long pause, another replica may have taken over.
	if view.HeldUntil = h.saved.Load().HeldUntil; !view.Held() {
		return nil
	}
	return &view
}

// Peek returns the newest view of a name, which need not have its weights.
func (r *Registry) Peek(ctx context.Context, name string) (*View, error) {
	if view := r.held(name); view != nil {
		return view, nil
	}
	e, err := r.Store.Get(ctx, name)
	return &View{Entry: e}, err
}

// Latest returns the newest view of a name.
func (r *Registry) Latest(ctx context.Context, name string) (*View, error) {
	if view := r.held(name); view != nil && view.Snapshot != nil {
		return view, nil
	}
	return r.Stored(ctx, name)
}

// Stored returns the view of a name that is in the store. It keeps the model while it is asked for.
func (r *Registry) Stored(ctx context.Context, name string) (*View, error) {
	const idle = time.Minute
	e, err := r.Store.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.loading.Lock(name)()
	r.mu.Lock()
	if c := r.cache[name]; c != nil && c.ID == e.ID && c.Version >= e.Version {
		defer r.mu.Unlock()
		if c.expiry.Reset(idle); c.Version > e.Version {
			e = c.Entry
		}
		return &View{e, c.Snapshot}, nil
	}
	r.evict(name)
	r.mu.Unlock()
	c := &cached{lease: r.memory.Lease()}
	if c.View, err = r.load(ctx, name, c.lease); err != nil {
		c.lease.Release()
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cache[name] = c
	c.expiry = time.AfterFunc(idle, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.cache[name] == c {
			r.evict(name)
		}
	})
	return c.View, nil
}

func (r *Registry) load(ctx context.Context, name string, lease *quota.Lease) (*View, error) {
	checkpoint := &pb.Checkpoint{}
	e, err := r.Read(ctx, name, store.State, checkpoint)
	view := &View{Entry: e}
	if err == nil && checkpoint.GetModel() != nil {
		view.Snapshot, err = wire.Checker{Lease: lease}.Resumed(checkpoint)
	}
	return view, err
}

// Read decodes a blob that is one message. If the name has none, it leaves that empty.
func (r *Registry) Read(ctx context.Context, name string, blob store.Blob, into proto.Message) (store.Entry, error) {
	var encoded []byte
	lease := r.memory.Lease()
	defer lease.Release()
	e, err := r.Store.Read(ctx, name, blob, func(part []byte) error {
		encoded = append(encoded, part...)
		return lease.Take("name", 3*float64(len(part)))
	})
	if err == nil && proto.Unmarshal(encoded, into) != nil {
		err = fault.New(fault.KindInternal, "the store is damaged: the %s of this name cannot be decoded", string(blob))
	}
	return e, err
}

// Cut returns the parts of a blob that is one message.
func Cut(m proto.Message) iter.Seq[[]byte] {
	encoded, _ := proto.Marshal(m) // Only text that is not UTF-8 fails, and all has come through a decoder.
	return slices.Chunk(encoded, 16<<20)
}

// Describe returns a copy of named that tells of a snapshot's model.
func Describe(named *pb.NamedModel, s *wire.Snapshot) *pb.NamedModel {
	return &pb.NamedModel{
		Name: named.GetName(), Writer: named.GetWriter(), State: named.GetState(), StoredBytes: named.GetStoredBytes(),
		Changed: named.GetChanged(), CallId: named.GetCallId(), Producers: named.GetProducers(),
		Updates: new(s.Progress.GetUpdates()), Rows: s.Progress.GetTally().GetRows(), Errors: s.Progress.GetTally().GetErrors(),
		Classes: int32(len(s.Classes)), Features: int32(cmp.Or(len(s.Columns()), s.Map.Features)),
	}
}

// Override changes a name whoever holds it, and ends that hold.
func (r *Registry) Override(ctx context.Context, name string, decide func(*store.Entry) (store.Blobs, error)) (store.Entry, error) {
	defer r.taking.Lock(name)()
	e, err := r.Store.Change(ctx, name, func(e *store.Entry) (store.Blobs, error) {
		blobs, err := decide(e)
		e.HeldUntil, e.Restarts = time.Time{}, 0
		return blobs, err
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.dispossess(name, e)
	}
	return e, err
}

// dispossess ends this server's hold on a name, which now has the entry e.
func (r *Registry) dispossess(name string, e store.Entry) {
	r.evict(name)
	if h := r.holds[name]; h != nil {
		h.cancel(h.lostTo(e))
	}
}
