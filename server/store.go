package server

import (
	"crypto/rand"
	"sync"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
)

// store holds uploads under ids that cannot be guessed.
type store struct {
	mu   sync.Mutex
	sets map[string]*dataset.Set
}

func newStore() *store { return &store{sets: map[string]*dataset.Set{}} }

func (s *store) put(set *dataset.Set) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.sets[id] = set
	return id
}

func (s *store) get(field, id string) (*dataset.Set, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set, ok := s.sets[id]
	if !ok {
		return nil, fault.UnknownDataset(field)
	}
	return set, nil
}

func (s *store) delete(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.sets[id]; !ok {
		return fault.UnknownDataset("id")
	}
	delete(s.sets, id)
	return nil
}
