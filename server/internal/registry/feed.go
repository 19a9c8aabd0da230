package registry

import (
	"slices"
	"sync"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// Feed is the last few megabytes of a model's updates, for watchers to take at their own pace. While none takes any, it
// keeps none.
type Feed struct {
	topic   *Topic
	mu      sync.Mutex
	updates []*Update // with no number missing
	bytes   int       // of those
	unread  int       // the bytes added since a watcher last asked
}

// Update is what one has changed. It never changes itself.
type Update struct {
	train.Event // without its weights; Changed has features, and not columns
	Tally       run.Tally
	// Before is the model just before, if that has gained a class or other settings since the last update.
	Before  *wire.Snapshot
	changes []change
	bytes   int
}

// change is the new values of a hyperplane, at Changed.
type change struct {
	k int
	linear.Hyperplane
}

const feedBytes = 4 << 20

// Add copies an update, whose weights are for the columns of m. f may be nil, and so may before.
func (f *Feed) Add(event *train.Event, m *feature.Map, tally *run.Tally, before *wire.Snapshot) {
	const overhead = 384
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if n := len(f.updates); f.unread > feedBytes || n > 0 && f.updates[n-1].Updates != event.Updates-1 {
		f.updates, f.bytes = nil, 0
	}
	if f.unread > feedBytes {
		return
	}
	u := &Update{Event: *event, Tally: *tally, Before: before, bytes: overhead}
	if before != nil {
		u.bytes += int(run.ModelBytes(before.Labeling, before.Map.Len(), true))
	}
	for k := range event.Hyperplanes {
		h := event.Weights[k]
		u.changes = append(u.changes, change{k, linear.Hyperplane{W: linear.Gather(nil, h.W, event.Changed), B: h.B}})
		u.bytes += 12 * len(u.changes[0].W)
	}
	u.Weights, u.Changed = nil, slices.Clone(event.Changed)
	for i := 0; m.Wide() && i < len(u.Changed); i++ {
		u.Changed[i] = m.Indices[u.Changed[i]]
	}
	f.updates, f.bytes, f.unread = append(f.updates, u), f.bytes+u.bytes, f.unread+u.bytes
	for f.bytes > feedBytes && len(f.updates) > 1 {
		f.bytes -= f.updates[0].bytes
		f.updates[0], f.updates = nil, f.updates[1:]
	}
	f.topic.poke()
}

// After returns some of the updates that follow one. It returns none if it does not have the very next.
func (f *Feed) After(update int64) (next []*Update) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unread = 0; len(f.updates) == 0 || update+1 < f.updates[0].Updates {
		return nil
	}
	for i, bytes := update+1-f.updates[0].Updates, 0; i < int64(len(f.updates)) && bytes < feedBytes/64; i++ {
		next, bytes = append(next, f.updates[i]), bytes+f.updates[i].bytes
	}
	return next
}

func (f *Feed) clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.updates, f.bytes = nil, 0
}

// Mirror is a watcher's own copy of the running weights.
type Mirror struct {
	Map     *feature.Map // which gains the features that a wide model does
	Weights linear.Classifier
	sorted  int             // of its indices
	added   map[int32]int32 // the columns of the others
}

// NewMirror copies the running weights of a model.
func NewMirror(m *run.Model) *Mirror {
	own := *m.Map
	own.Indices = slices.Clip(own.Indices)
	return &Mirror{Map: &own, Weights: m.State.Weights.Clone(), sorted: len(own.Indices), added: map[int32]int32{}}
}

// Apply makes an update, and returns it as an event that is valid until the next call.
func (m *Mirror) Apply(u *Update) *train.Event {
	event := u.Event
	if event.Weights = m.Weights; m.Map.Wide() {
		event.Changed = make([]int32, len(u.Changed))
		for i, index := range u.Changed {
			event.Changed[i] = m.column(index)
		}
	}
	for _, c := range u.changes {
		linear.Scatter(m.Weights[c.k].W, c.W, event.Changed)
		m.Weights[c.k].B = c.B
	}
	return &event
}

func (m *Mirror) column(index int32) int32 {
	if j, known := slices.BinarySearch(m.Map.Indices[:m.sorted], index); known {
		return int32(j)
	}
	j, known := m.added[index]
	if !known {
		j = int32(len(m.Map.Indices))
		m.added[index], m.Map.Indices = j, append(m.Map.Indices, index)
		for k := range m.Weights {
			m.Weights[k].W = append(m.Weights[k].W, 0)
		}
	}
	return j
}
