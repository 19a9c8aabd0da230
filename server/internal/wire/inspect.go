package wire

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Inspect refuses an encoded request that would be too costly to decode, or that has a field which decoding would
// drop, since the run would not be the one that was asked for. It returns the bytes that decoding takes beyond the
// request's own.
func Inspect(encoded []byte, message protoreflect.MessageDescriptor) (int, error) {
	// A row of one feature comes to 11 times its size on the wire.
	const maxExpansion, freeBytes, maxPieces = 12, 4 << 20, 32
	var c inspection
	// Health and reflection are gRPC's own, and their clients may be newer.
	c.walk(encoded, message, message.ParentFile().Package() == pb.File_perceptron_v1_service_proto.Package())
	switch {
	case c.pieces > maxPieces:
		return 0, fault.TooLarge("", "the request's fields are split into %d further pieces; the limit is %d", c.pieces, maxPieces)
	case c.bytes > max(freeBytes, maxExpansion*len(encoded)):
		return 0, fault.TooLarge("", "the request's %d bytes would take %d once decoded; the limit is %d times as many; "+
			"are its rows or names empty?", len(encoded), c.bytes, maxExpansion)
	}
	return c.bytes, c.unknown
}

type inspection struct {
	bytes int
	// pieces counts the fields that go on where an earlier one left off. Each copies all that came before it.
	pieces  int
	unknown error // the first
}

// mayBeNewer holds the fields in which what this server does not know cannot change its answer. A model's version
// says whether prediction needs more, and a replay is judged by the parts of an event that this server makes.
var mayBeNewer = map[protoreflect.FullName]bool{
	"perceptron.v1.PredictRequest.model": true,
	"perceptron.v1.Resume.last_weights":  true,
	"perceptron.v1.Resume.last_epoch":    true,
}

// walk stops at bytes that are not well formed, which the decoder then reports. No request can contain itself, so
// the depth is bounded.
func (c *inspection) walk(encoded []byte, message protoreflect.MessageDescriptor, strict bool) {
	const messageCost, stringCost = 128, 32
	var seen uint64
	for fields := message.Fields(); len(encoded) > 0; {
		number, kind, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return
		}
		_, _, tag := protowire.ConsumeTag(encoded)
		field, value := fields.ByNumber(number), encoded[tag:size]
		encoded = encoded[size:]
		switch {
		case !strict || c.unknown != nil:
		case field == nil:
			c.unknown = fault.Invalid("", "this server knows no field %d of %s; upgrade the server, or leave the field unset",
				number, message.FullName())
		case !isEncodedAs(field, kind):
			c.unknown = fault.Invalid("", "field %d of %s is not encoded as a %v", number, message.FullName(), field.Kind())
		}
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
			c.walk(inner, field.Message(), strict && (field.IsList() || !mayBeNewer[field.FullName()]))
		} else if field.Kind() == protoreflect.StringKind && field.IsList() {
			c.bytes += stringCost
		}
	}
}

// isEncodedAs reports whether field can have this wire type. The decoder takes any other for an unknown field.
func isEncodedAs(field protoreflect.FieldDescriptor, kind protowire.Type) bool {
	if field.IsList() && kind == protowire.BytesType {
		return true // Any list of numbers may be packed.
	}
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		return kind == protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return kind == protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return kind == protowire.Fixed32Type
	default:
		return kind == protowire.VarintType
	}
}
