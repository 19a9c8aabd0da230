package client

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
)

const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second

// attempts is what one call keeps from each try to the next.
type attempts struct {
	staging
	waited time.Duration // the pauses since the call last yielded an event
	// finished is set once the caller has the answer, which no later failure takes back.
	finished bool
}

// retry calls try until it succeeds, fails for good, or has waited too long for the server.
func (c *Client) retry(ctx context.Context, try func(context.Context, *attempts) error) error {
	a := &attempts{staging: staging{Client: c}}
	defer a.deleteUploads(ctx)
	c.awaitServer(ctx)
	// Jitter keeps the clients of a lost replica from all coming back at once.
	pauses := backoff.ExponentialBackOff{
		InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.3,
	}
	for {
		err := func() error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel() // even if the caller's loop panics
			return try(ctx, a)
		}()
		if err == nil || a.finished {
			return nil
		}
		if ctx.Err() != nil || !a.retryable(err) || a.waited >= c.patience {
			return err
		}
		if status.Code(err) == codes.NotFound {
			a.deleteUploads(ctx)
		}
		if a.waited == 0 {
			c.onRetry(err)
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		a.waited += pause
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}

// awaitServer waits for the first connection to succeed or fail.
func (c *Client) awaitServer(ctx context.Context) {
	for !c.reached.Load() {
		c.conn.Connect()
		state := c.conn.GetState()
		if state == connectivity.Ready {
			c.reached.Store(true)
		} else if state == connectivity.TransientFailure || state == connectivity.Shutdown ||
			!c.conn.WaitForStateChange(ctx, state) {
			return
		}
	}
}

// retryable reports whether another try could end otherwise.
func (a *attempts) retryable(err error) bool {
	switch reason := errorInfo(err).GetReason(); status.Code(err) {
	case codes.Unavailable:
		return a.reached.Load()
	case codes.Internal, codes.Canceled:
		// A proxy resets the stream when its replica dies. The server's own errors have a reason.
		return reason == "" && a.conn.GetState() != connectivity.Shutdown
	case codes.NotFound:
		return reason != "UNKNOWN_NAME" && a.mayHaveLost(errorInfo(err).GetMetadata()["field"])
	default:
		return reason == "STALLED" || reason == "BUSY" && a.waited > 0
	}
}

func errorInfo(err error) *errdetails.ErrorInfo {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info
		}
	}
	return nil
}
