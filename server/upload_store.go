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
	id       string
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
	u := &upload{id: rand.Text(), set: set, lease: lease, lastUsed: time.Now()}
	s.uploads[u.id] = u
	u.expiry = time.AfterFunc(s.idle, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if u.users == 0 && time.Since(u.lastUsed) >= s.idle {
			s.remove(u)
		}
	})
	return u.id
}

// uploadUser keeps the uploads of one call in memory until it releases them.
type uploadUser struct {
	*store
	used []*upload
}

func (s *uploadUser) use(id string) (*data.Set, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u, ok := s.uploads[id]
	if !ok {
		return nil, errUnknownUpload
	}
	u.users++
	s.used = append(s.used, u)
	return u.set, nil
}

func (s *uploadUser) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.used {
		u.users, u.lastUsed = u.users-1, time.Now()
		if s.uploads[u.id] == u {
			u.expiry.Reset(s.idle)
		} else {
			s.remove(u)
		}
	}
}

func (s *store) delete(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	u, ok := s.uploads[id]
	if !ok {
		return errUnknownUpload
	}
	s.remove(u)
	return nil
}

func (s *store) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.uploads {
		s.remove(u)
	}
}

func (s *store) remove(u *upload) {
	delete(s.uploads, u.id)
	u.expiry.Stop()
	if u.users == 0 {
		u.lease.Release()
	}
}
