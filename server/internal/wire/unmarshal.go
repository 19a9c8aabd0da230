package wire

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Unmarshal decodes a request that has passed [Inspect]. The long fields of packed rows are not copied, and it reports
// whether any of them shares the memory of encoded.
func Unmarshal(encoded []byte, into proto.Message) (shares bool, err error) {
	proto.Reset(into)
	if shares, err = merge(encoded, into.ProtoReflect()); err != nil {
		return false, fault.Invalid("", "the request cannot be decoded: %v", err)
	}
	return shares, nil
}

// merge has protobuf decode everything but the long fields of packed rows, and the messages that hold them.
func merge(encoded []byte, into protoreflect.Message) (shares bool, err error) {
	const long = 4 << 10
	options := proto.UnmarshalOptions{Merge: true, DiscardUnknown: true}
	for rest := encoded; len(rest) > long; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			break
		}
		before, whole := encoded[:len(encoded)-len(rest)], rest[:size]
		if rest = rest[size:]; size < long || kind != protowire.BytesType {
			continue
		}
		field := into.Descriptor().Fields().ByNumber(number)
		if field == nil || !leadsToPacked(into, field) {
			continue
		}
		if err := options.Unmarshal(before, into.Interface()); err != nil {
			return false, err
		}
		_, _, tag := protowire.ConsumeTag(whole)
		value, _ := protowire.ConsumeBytes(whole[tag:])
		inner := true
		if encoded = rest; field.Message() == nil {
			into.Set(field, protoreflect.ValueOfBytes(slices.Clip(value)))
		} else if inner, err = merge(value, into.Mutable(field).Message()); err != nil {
			return false, err
		}
		shares = shares || inner
	}
	return shares, options.Unmarshal(encoded, into.Interface())
}

// leadsToPacked reports whether a field of a message is a data set, its packed rows, or bytes of those.
func leadsToPacked(message protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	if _, packed := message.Interface().(*pb.Packed); packed {
		return field.Kind() == protoreflect.BytesKind
	}
	inner := field.Message()
	return inner != nil && !field.IsList() && (inner.Name() == "Dataset" || inner.Name() == "Packed")
}
