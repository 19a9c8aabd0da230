package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/perceptron/perceptron/server/internal/stream"
)

// sender is the server's side of a stream of P.
type sender[P any] interface {
	Send(P) error
	Context() context.Context
}

// admitStream is like admit, and streams what work adds. Events that came before a failure are still delivered.
func admitStream[R any, P stream.Response[R]](
	s *service, to sender[P], limit time.Duration, work func(*call, *stream.Batcher) error,
) error {
	return s.admit(to.Context(), limit, func(c *call) error { return streamTo(s, c, to, work) })
}

func streamTo[R any, P stream.Response[R]](s *service, c *call, to sender[P], work func(*call, *stream.Batcher) error) (err error) {
	// Once the server has ended a call, a reader that has stalled must not keep it waiting.
	ctx, abandon := context.WithCancelCause(to.Context())
	defer abandon(nil)
	stop := context.AfterFunc(c.ctx, func() { time.AfterFunc(flushGrace, func() { abandon(context.Cause(c.ctx)) }) })
	defer stop()
	out := stream.NewBatcher(ctx, to.Send, s.config.StallTimeout, c.cancel)
	defer func() { err = cmp.Or(err, out.Close()) }()
	return work(c, out)
}

// receive yields a client's messages until it closes its side. Recv can wait for ever,
// so it gets a goroutine, which the handler's return sets free. Whenever wake fires, it
// yields a nil message. A message's packed rows are valid only until the next is yielded.
func receive[M any](ctx context.Context, recv func() (*M, error), wake <-chan time.Time) iter.Seq2[*M, error] {
	type received struct {
		message *M
		err     error
	}
	return func(yield func(*M, error) bool) {
		inbox := make(chan received)
		go func() {
			for r := (received{}); r.err == nil; {
				r.message, r.err = recv()
				select {
				case inbox <- r:
				case <-ctx.Done():
					return
				}
			}
		}()
		for {
			var r received
			select {
			case r = <-inbox:
			case <-ctx.Done():
				r.err = context.Cause(ctx)
			case <-wake:
			}
			if errors.Is(r.err, io.EOF) || !yield(r.message, r.err) || r.err != nil {
				return
			}
		}
	}
}
