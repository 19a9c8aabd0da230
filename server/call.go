package server

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/perceptron/perceptron/internal/clock"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/quota"
)

// call is an RPC that has been admitted, and what it holds until it ends.
type call struct {
	*service
	ctx      context.Context // ends with the RPC, a shutdown or the server's time limit
	cancel   context.CancelCauseFunc
	lease    *quota.Lease
	cleanups []func()
}

// admit starts a call, or refuses if the server is full. The caller must call end.
func (s *service) admit(ctx context.Context) (*call, error) {
	c := &call{service: s, lease: s.memory.Lease()}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	if err := s.calls.add(c, s.config.MaxRuns); err != nil {
		c.cancel(err)
		return nil, err
	}
	return c, nil
}

// admitRun is like admit, for a call that the limit on a run's time applies to.
func (s *service) admitRun(ctx context.Context) (*call, error) {
	c, err := s.admit(ctx)
	if limit := s.config.MaxRunTime; err == nil && limit > 0 {
		timer := time.AfterFunc(limit, func() {
			c.cancel(fault.TooLarge("", "the run has reached the limit of %v (perceptrond --max-run-time)", limit))
		})
		c.cleanups = append(c.cleanups, func() { timer.Stop() })
	}
	return c, err
}

func (c *call) end() {
	c.cancel(nil)
	for _, release := range c.cleanups {
		release()
	}
	c.lease.Release()
	c.calls.remove(c)
}

// clock checks a user's time limit, and returns it, not yet running.
func (c *call) clock(field string, d *durationpb.Duration) (*clock.Clock, error) {
	limit := d.AsDuration()
	if d != nil && (!d.IsValid() || limit <= 0) {
		return nil, fault.Invalid(field, "%v is not a positive duration", limit)
	}
	if most := c.config.MaxRunTime; most > 0 && limit > most {
		return nil, fault.TooLarge(field, "%v is past the limit of %v (perceptrond --max-run-time)", limit, most)
	}
	timer := clock.New(limit)
	c.cleanups = append(c.cleanups, timer.Stop)
	return timer, nil
}

// calls is the calls that are at work.
type calls struct {
	mu       sync.Mutex
	active   map[*call]bool
	draining bool
	done     sync.WaitGroup
}

var errStopping = fault.New(fault.KindStopping, "the server is shutting down")

func newCalls() *calls { return &calls{active: map[*call]bool{}} }

func (cs *calls) add(c *call, limit int) error {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch {
	case cs.draining:
		return errStopping
	case len(cs.active) >= limit:
		return fault.Busy("", "%d runs are at work; the limit is %d (perceptrond --max-runs)", len(cs.active), limit)
	}
	cs.active[c] = true
	cs.done.Add(1)
	return nil
}

func (cs *calls) remove(c *call) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.active, c)
	cs.done.Done()
}

func (cs *calls) count() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.active)
}

// drain admits no more calls, and cancels those that outlast grace.
func (cs *calls) drain(grace time.Duration) {
	cs.mu.Lock()
	cs.draining = true
	cs.mu.Unlock()
	ctx, idle := context.WithTimeout(context.Background(), grace)
	defer idle()
	go func() {
		cs.done.Wait()
		idle()
	}()
	<-ctx.Done()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.active {
		c.cancel(errStopping)
	}
}
