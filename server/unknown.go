package server

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/internal/fault"
)

// mayBeNewer holds the fields in which what this server does not know cannot change its answer. A model's version
// says whether prediction needs more, and a replay is judged by the parts of an event that this server makes.
var mayBeNewer = map[protoreflect.FullName]bool{
	"perceptron.v1.PredictRequest.model": true,
	"perceptron.v1.Resume.last_weights":  true,
	"perceptron.v1.Resume.last_epoch":    true,
}

// refuseUnknown refuses a field that decoding would drop, since the run would not be the one that was asked for. It
// stops at bytes that are not well formed, which the decoder then reports.
func refuseUnknown(wire []byte, message protoreflect.MessageDescriptor) error {
	fields := message.Fields()
	for len(wire) > 0 {
		number, kind, size := protowire.ConsumeField(wire)
		if size < 0 {
			return nil
		}
		field := fields.ByNumber(number)
		switch {
		case field == nil:
			return fault.Invalid("", "this server knows no field %d of %s; upgrade the server, or leave the field unset",
				number, message.FullName())
		case !isEncodedAs(field, kind):
			return fault.Invalid("", "field %d of %s is not encoded as a %v", number, message.FullName(), field.Kind())
		case field.Message() != nil && (field.IsList() || !mayBeNewer[field.FullName()]):
			_, _, tag := protowire.ConsumeTag(wire)
			inner, _ := protowire.ConsumeBytes(wire[tag:])
			if err := refuseUnknown(inner, field.Message()); err != nil {
				return err
			}
		}
		wire = wire[size:]
	}
	return nil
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
