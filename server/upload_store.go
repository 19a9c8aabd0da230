package server

import (
	"cmp"
	"crypto/rand"
	"math"
	"sync"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/server/internal/quota"
)

// store holds uploads under ids that cannot be guessed. One that is in use neither
// expires nor gives back its memory.
type store struct {
	idle    time.Duration
	mu      sync.Mutex
	uploads map[string]*upload
}

type upload struct {
	set      *data.Set
	lease    *quota.Lease
	users    int
	lastUsed time.Time
	expiry   *time.Timer
}

var errUnknownUpload = fault.New(fault.KindUnknownDataset, "no data set has this id; upload it again")

func newStore(idle time.Duration) *store {
	return &store{idle: cmp.Or(idle, math.MaxInt64), uploads: map[string]*upload{}}
}

// put takes over the set's lease.
func (s *store) put(set *data.Set, lease *quota.Lease) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, u := rand.Text(), &upload{set: set, lease: lease, lastUsed: time.Now()}
	s.uploads[id] = u
	u.expiry = time.AfterFunc(s.idle, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if u.users == 0 && time.Since(u.lastUsed) >= s.idle {
			s.remove(id, u)
		}
	})
	return id
}

// use returns an upload, and a function to call when done with it.
func (s *store) use(id string) (_ *data.Set, done func(), _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u, ok := s.uploads[id]
	if !ok {
		return nil, nil, errUnknownUpload
	}
	u.users++
	return u.set, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		u.users, u.lastUsed = u.users-1, time.Now()
		if s.uploads[id] == u {
			u.expiry.Reset(s.idle)
		} else {
			s.remove(id, u)
		}
	}, nil
}

func (s *store) delete(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	u, ok := s.uploads[id]
	if !ok {
		return errUnknownUpload
	}
	s.remove(id, u)
	return nil
}

func (s *store) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, u := range s.uploads {
		s.remove(id, u)
	}
}

func (s *store) remove(id string, u *upload) {
	delete(s.uploads, id)
	u.expiry.Stop()
	if u.users == 0 {
		u.lease.Release()
	}
}
