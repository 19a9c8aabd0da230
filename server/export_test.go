package server

import "github.com/perceptron/perceptron/internal/ml/data"

// Held returns the bytes that count against the memory limit.
func (s *Server) Held() int64 { return s.service.memory.Held() }

// Runs returns the calls that are at work.
func (s *Server) Runs() int { return s.service.calls.count() }

// Updates returns about how many updates all runs have made.
func (s *Server) Updates() int64 { return s.service.updates.Load() }

// BrokenUpload returns an id on which a call panics.
func (s *Server) BrokenUpload() string {
	return s.service.uploads.put((*data.Set)(nil), s.service.memory.Lease())
}
