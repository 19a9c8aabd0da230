package client

import (
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// ErrNoResult is returned when the server ends a stream with no error and no result.
var ErrNoResult = errors.New("the stream ended without a result")

// errLeft ends a stream whose caller has left the loop.
var errLeft = errors.New("the caller has left")

// batch is a streamed response that holds events of type E.
type batch[E any] interface{ GetEvents() []E }

// receive calls deliver with each batch that recv returns. The stream must end with an event for which last is true.
func receive[E any, B batch[E]](recv func() (B, error), last func(E) bool, deliver func([]E) error) error {
	for ended := false; ; {
		response, err := recv()
		switch {
		case errors.Is(err, io.EOF) && ended:
			return nil
		case errors.Is(err, io.EOF):
			return ErrNoResult
		case err != nil:
			return err
		}
		events := response.GetEvents()
		ended = ended || len(events) > 0 && last(events[len(events)-1])
		if err := deliver(events); err != nil {
			return err
		}
	}
}

func isResult(event *pb.Event) bool { return event.GetResult() != nil }

// sequence makes an iterator of what run emits, with its error as the last pair.
func sequence[E any](run func(emit func(E) error) error) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		err := run(func(event E) error {
			if !yield(event, nil) {
				return errLeft
			}
			return nil
		})
		if err != nil && !errors.Is(err, errLeft) {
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
	c.SetUnknown(m.ProtoReflect().GetUnknown())
	return c.Interface().(M)
}
