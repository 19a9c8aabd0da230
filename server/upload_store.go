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

// uploadStore holds uploads under ids that cannot be guessed. One that is in use neither
// expires nor gives back its memory.
type uploadStore struct {
	idle    time.Duration
	mu      sync.Mutex
	uploads map[string]*upload
}

type upload struct {
	id       string
	value    any // a data set or a model
	lease    *quota.Lease
	users    int
	lastUsed time.Time
	expiry   *time.Timer
}

// find returns the upload of a T with an id. The caller holds the lock.
func find[T any](s *uploadStore, id string) (*upload, error) {
	if u, known := s.uploads[id]; known {
		if _, ok := u.value.(T); ok {
			return u, nil
		}
	}
	if _, isSet := any(*new(T)).(*data.Set); isSet {
		return nil, fault.New(fault.KindUnknownDataset, "no data set has this id; upload it again")
	}
	return nil, fault.New(fault.KindUnknownModel, "no model has this id; upload it again")
}

func newUploadStore(idle time.Duration) *uploadStore {
	return &uploadStore{idle: cmp.Or(idle, math.MaxInt64), uploads: map[string]*upload{}}
}

// put takes over the value's lease.
func (s *uploadStore) put(value any, lease *quota.Lease) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := &upload{id: rand.Text(), value: value, lease: lease, lastUsed: time.Now()}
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
	*uploadStore
	used []*upload
}

// finder returns the function by which a call finds and uses an upload of a T.
func finder[T any](s *uploadUser) func(id string) (T, error) {
	return func(id string) (value T, _ error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		u, err := find[T](s.uploadStore, id)
		if err != nil {
			return value, err
		}
		u.users++
		s.used = append(s.used, u)
		return u.value.(T), nil
	}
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

// forget deletes an upload of a T.
func forget[T any](s *uploadStore, id string) error {
	if id == "" {
		return fault.Invalid("id", "it is empty")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	u, err := find[T](s, id)
	if err == nil {
		s.remove(u)
	}
	return fault.At("id", err)
}

func (s *uploadStore) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.uploads {
		s.remove(u)
	}
}

func (s *uploadStore) remove(u *upload) {
	delete(s.uploads, u.id)
	u.expiry.Stop()
	if u.users == 0 {
		u.lease.Release()
	}
}
