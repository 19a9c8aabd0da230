package server

import (
	"context"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/buffers"
	"github.com/perceptron/perceptron/server/internal/quota"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// lateCodec leaves a request undecoded until its caller is known and its memory is leased, because some that are
// small on the wire take much memory or time to decode. gRPC would also report a codec's error as INTERNAL, with
// no reason and no log.
type lateCodec struct{ encoding.CodecV2 }

// Unmarshal keeps the bytes of a stream's message by reference, and those of a unary request as its unknown fields.
func (lateCodec) Unmarshal(data mem.BufferSlice, into any) error {
	if buffer, ok := into.(*mem.Buffer); ok {
		*buffer = data.MaterializeToBuffer(buffers.Pool)
	} else {
		into.(proto.Message).ProtoReflect().SetUnknown(data.Materialize())
	}
	return nil
}

// decoder decodes the messages of one call, and holds the memory of those that may still be in use: the last, and
// the one before it.
type decoder struct {
	mu     sync.Mutex // A stream's receiver can outlive its handler.
	lease  *quota.Lease
	held   [2]int64
	closed bool
}

// smallRequest needs no lease, so that a full server still answers for its health, and deletes.
const smallRequest = 1 << 20

// decode reports whether the message shares the memory of encoded.
func (d *decoder) decode(encoded []byte, into proto.Message) (shares bool, _ error) {
	cost, err := wire.Inspect(encoded, into.ProtoReflect().Descriptor())
	if err != nil {
		return false, err
	}
	if err := d.take(int64(len(encoded) + cost)); err != nil {
		return false, err
	}
	return wire.Unmarshal(encoded, into)
}

func (d *decoder) take(bytes int64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return context.Canceled
	}
	d.lease.Return(d.held[0])
	if d.held = [2]int64{d.held[1]}; bytes <= smallRequest {
		return nil
	}
	err := d.lease.Take("", float64(bytes))
	if err == nil {
		d.held[1] = bytes
	}
	return err
}

func (d *decoder) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.lease.Release()
}

func (s *service) decodeUnary(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	d, message := &decoder{lease: s.memory.Lease()}, request.(proto.Message)
	defer d.close()
	if _, err := d.decode(message.ProtoReflect().GetUnknown(), message); err != nil {
		return nil, err
	}
	return next(ctx, request)
}

func (s *service) decodeStream(srv any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	d := &decoder{lease: s.memory.Lease()}
	defer d.close()
	return next(srv, &decodedStream{ServerStream: stream, decoder: d})
}

// decodedStream lends packed rows to its handler, until that asks for the message after the next.
type decodedStream struct {
	grpc.ServerStream
	*decoder
	lent [2]mem.Buffer // of the last two messages; either may be nil
}

func (s *decodedStream) RecvMsg(request any) error {
	if s.lent[0] != nil {
		s.lent[0].Free()
	}
	s.lent = [2]mem.Buffer{s.lent[1]}
	var encoded mem.Buffer
	if err := s.ServerStream.RecvMsg(&encoded); err != nil {
		return err
	}
	shares, err := s.decode(encoded.ReadOnlyData(), request.(proto.Message))
	if shares {
		s.lent[1] = encoded
	} else {
		encoded.Free()
	}
	return err
}
