// Package clock is a user's time limit. Unlike a deadline it can start late, so
// that the replay of a resumed stream does not count against it.
package clock

import (
	"context"
	"errors"
	"time"
)

// ErrTimeUp is the cause with which a bound context ends.
var ErrTimeUp = errors.New("time limit reached")

// Clock is a time limit. A nil Clock is no limit.
type Clock struct {
	limit  time.Duration
	up     context.Context
	expire context.CancelFunc
	timer  *time.Timer
}

// New returns a clock that is not yet running, or nil if limit is 0.
func New(limit time.Duration) *Clock {
	if limit == 0 {
		return nil
	}
	c := &Clock{limit: limit}
	c.up, c.expire = context.WithCancel(context.Background())
	return c
}

// Start sets the clock running, with some of its time already used. The caller must
// call Stop.
func (c *Clock) Start(used time.Duration) {
	if c != nil {
		c.timer = time.AfterFunc(c.limit-used, c.expire)
	}
}

// Stop releases the timer.
func (c *Clock) Stop() {
	if c != nil && c.timer != nil {
		c.timer.Stop()
	}
}

// Bind returns a context that also ends when the time is up. The caller must call
// release.
func (c *Clock) Bind(ctx context.Context) (_ context.Context, release func()) {
	if c == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.up, func() { cancel(ErrTimeUp) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
