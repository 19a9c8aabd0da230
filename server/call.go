package server

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// call is an RPC that has been admitted, and what it holds until it ends.
type call struct {
	ctx     context.Context // ends with the RPC, a shutdown or the server's time limit
	cancel  context.CancelCauseFunc
	checker wire.Checker
}

// admit runs the work of a call for at most limit, where zero is no limit. It refuses if the server is full.
func (s *service) admit(ctx context.Context, limit time.Duration, work func(*call) error) error {
	return s.admitAmong(ctx, s.calls, limit, work)
}

func (s *service) admitAmong(ctx context.Context, others *calls, limit time.Duration, work func(*call) error) error {
	c := &call{}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	defer c.cancel(nil)
	if err := others.add(c); err != nil {
		return err
	}
	defer others.remove(c)
	timer := time.AfterFunc(cmp.Or(limit, math.MaxInt64), func() {
		c.cancel(fault.TooLarge("", "the run has reached the limit of %v${--max-run-time}", limit))
	})
	defer timer.Stop()
	uploads := &uploadUser{uploadStore: s.uploads}
	defer uploads.release()
	c.checker = wire.Checker{Lease: s.memory.Lease(), MaxRunTime: s.config.MaxRunTime}
	c.checker.UploadedSet, c.checker.UploadedModel = finder[*data.Set](uploads), finder[*wire.Model](uploads)
	defer func() { c.checker.Lease.Release() }()
	return work(c)
}

// calls is the calls that are at work.
type calls struct {
	limit    int
	full     string // the format of a refusal, with their number and the limit
	mu       sync.Mutex
	active   map[*call]bool
	draining bool
	done     sync.WaitGroup
}

var errStopping = fault.New(fault.KindStopping, "the server is shutting down")

func newCalls(limit int, full string) *calls {
	return &calls{limit: limit, full: full, active: map[*call]bool{}}
}

func (cs *calls) add(c *call) error {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch {
	case cs.draining:
		return errStopping
	case len(cs.active) >= cs.limit:
		return fault.New(fault.KindBusy, cs.full, len(cs.active), cs.limit)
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

func (cs *calls) hasRoom() bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return !cs.draining && len(cs.active) < cs.limit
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
