package client

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// ErrNoResult is the error of a stream that ended before its result.
var ErrNoResult = errors.New("the stream ended without a result")

// batch is a pointer to a streamed response R that holds events of type E.
type batch[R, E any] interface {
	*R
	GetEvents() []E
}

// receive opens a stream and yields its events, up to the one that is last. It
// returns nil once that is delivered or the caller has left the loop.
func receive[R, E any, B batch[R, E]](
	ctx context.Context,
	open func(context.Context) (grpc.ServerStreamingClient[R], error),
	last func(E) bool,
	yield func(E) bool,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := open(ctx)
	if err != nil {
		return err
	}
	for {
		response, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return ErrNoResult
		} else if err != nil {
			return err
		}
		for _, event := range B(response).GetEvents() {
			if !yield(event) {
				return nil
			}
			if last(event) {
				// Waiting for the status keeps the server from seeing a cancel.
				_, _ = call.Recv()
				return nil
			}
		}
	}
}

// sequence makes an iterator of run, with its error as the last pair.
func sequence[E any](run func(yield func(E) bool) error) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		if err := run(func(event E) bool { return yield(event, nil) }); err != nil {
			var none E
			yield(none, err)
		}
	}
}

// shallowCopy returns a message whose fields can be replaced without touching m.
// Unlike proto.Clone it does not copy a data set.
func shallowCopy[M proto.Message](m M) M {
	c := m.ProtoReflect().Type().New()
	m.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		c.Set(field, value)
		return true
	})
	return c.Interface().(M)
}
