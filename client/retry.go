package client

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	deleteTimeout            = 5 * time.Second
)

// attempts is what one call keeps from each try to the next.
type attempts struct {
	*Client
	uploads map[*pb.Dataset]*pb.Dataset
	waited  time.Duration // the pauses since the call last yielded an event
	// finished is set once the caller has the answer, which no later failure takes back.
	finished bool
	// mustUpload is set if the rest of the request leaves no room for rows.
	mustUpload bool
}

// retry calls try until it succeeds, fails for good, or has waited too long for the server.
func (c *Client) retry(ctx context.Context, try func(context.Context, *attempts) error) error {
	a := &attempts{Client: c, uploads: map[*pb.Dataset]*pb.Dataset{}}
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
		return len(a.uploads) > 0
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

// stage returns data in a form that fits one message.
func (a *attempts) stage(ctx context.Context, data *pb.Dataset) (*pb.Dataset, error) {
	if uploaded := a.uploads[data]; uploaded != nil {
		return uploaded, nil
	}
	if rowCount(data) == 0 || !a.mustUpload && proto.Size(data) <= partBytes {
		return data, nil
	}
	uploaded, err := a.Upload(ctx, data)
	if err == nil {
		a.uploads[data] = uploaded
	}
	return uploaded, err
}

func (a *attempts) deleteUploads(ctx context.Context) {
	for _, uploaded := range a.uploads {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
		_ = a.Delete(ctx, uploaded) // It expires anyway, and a failure must not cost the caller the answer.
		cancel()
	}
	clear(a.uploads)
}
