package server

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/internal/fault"
)

// guardedCodec looks over a request before it is decoded, because some that are small
// on the wire take much memory or time to decode.
//
// gRPC would report a codec's error as INTERNAL, with no reason. So a refused request
// is left empty, with the cause in place of its unknown fields, for refusal to find.
type guardedCodec struct{ encoding.CodecV2 }

func (guardedCodec) Unmarshal(data mem.BufferSlice, into any) error {
	buffer := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer buffer.Free()
	wire, message := buffer.ReadOnlyData(), into.(proto.Message)
	var cost decodeCost
	cost.add(wire, message.ProtoReflect().Descriptor())
	if cause := cost.excess(len(wire)); cause != "" {
		message.ProtoReflect().SetUnknown([]byte(cause))
		return nil
	}
	return proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(wire, message)
}

// refusal returns the fault of a request that the codec did not decode, or nil.
func refusal(request any) error {
	if cause := request.(proto.Message).ProtoReflect().GetUnknown(); len(cause) > 0 {
		return fault.TooLarge("", "%s", cause)
	}
	return nil
}

func guardUnary(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if err := refusal(request); err != nil {
		return nil, err
	}
	return handler(ctx, request)
}

func guardStream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return handler(service, guardedStream{stream})
}

type guardedStream struct{ grpc.ServerStream }

func (s guardedStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	return refusal(request)
}

// decodeCost is what decoding would take beyond the bytes themselves.
type decodeCost struct {
	bytes int
	// pieces counts the fields that go on where an earlier one left off. Each copies
	// all that came before it.
	pieces int
}

const (
	messageCost, stringCost = 128, 32
	// A row of one feature comes to 11 times its size on the wire.
	maxExpansion, freeBytes = 12, 4 << 20
	maxPieces               = 32
)

// add stops at bytes that are not well formed, which the decoder then reports. No
// request can contain itself, so the depth is bounded.
func (c *decodeCost) add(wire []byte, message protoreflect.MessageDescriptor) {
	var seen uint64
	for len(wire) > 0 {
		number, kind, size := protowire.ConsumeField(wire)
		if size < 0 {
			return
		}
		_, _, tag := protowire.ConsumeTag(wire)
		value := wire[tag:size]
		wire = wire[size:]
		field := message.Fields().ByNumber(number)
		if field == nil || kind != protowire.BytesType {
			continue
		}
		if bit := uint64(1) << (number % 64); field.IsPacked() || field.Message() != nil && !field.IsList() {
			if seen&bit != 0 {
				c.pieces++
			}
			seen |= bit
		}
		if field.Message() != nil {
			c.bytes += messageCost
			inner, _ := protowire.ConsumeBytes(value)
			c.add(inner, field.Message())
		} else if field.Kind() == protoreflect.StringKind && field.IsList() {
			c.bytes += stringCost
		}
	}
}

func (c *decodeCost) excess(size int) string {
	switch {
	case c.pieces > maxPieces:
		return fmt.Sprintf("the request's fields are split into %d further pieces; the limit is %d", c.pieces, maxPieces)
	case c.bytes > max(freeBytes, maxExpansion*size):
		return fmt.Sprintf("the request's %d bytes would take %d once decoded; the limit is %d times as many; are its rows or names empty?", size, c.bytes, maxExpansion)
	}
	return ""
}
