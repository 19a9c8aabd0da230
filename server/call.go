package server

import (
	"context"
	"sync"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// call is an RPC that has been admitted, and what it holds until it ends.
type call struct {
	service  *service
	ctx      context.Context // ends with the RPC, a shutdown or the server's time limit
	cancel   context.CancelCauseFunc
	checker  wire.Checker
	cleanups []func()
}

// admit starts a call, or refuses if the server is full. The caller must call end.
func (s *service) admit(ctx context.Context) (*call, error) {
	c := &call{service: s}
	c.checker = wire.Checker{Lease: s.memory.Lease(), Upload: c.useUpload, MaxRunTime: s.config.MaxRunTime}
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
			c.cancel(fault.TooLarge("", "the run has reached the limit of %v${--max-run-time}", limit))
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
	c.checker.Lease.Release()
	c.service.calls.remove(c)
}

func (c *call) useUpload(id string) (*data.Set, error) {
	set, done, err := c.service.uploads.use(id)
	if err == nil {
		c.cleanups = append(c.cleanups, done)
	}
	return set, err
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
		return fault.New(fault.KindBusy, "%d runs are at work; the limit is %d${--max-runs}", len(cs.active), limit)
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
