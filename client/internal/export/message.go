// Package export writes runs and models for other tools: TensorBoard's event files, and ONNX.
package export

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. Both formats are protobuf, and so few of their fields are needed that their
// numbers are written out. Each method appends a field.
type message []byte

func (m message) bytes(field protowire.Number, values ...[]byte) message {
	for _, v := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
	}
	return m
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, v := range values {
		m = m.bytes(field, []byte(v))
	}
	return m
}

func (m message) int(field protowire.Number, values ...int64) message {
	for _, v := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
	}
	return m
}

func (m message) float32(field protowire.Number, v float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(v))
}

func (m message) float64(field protowire.Number, v float64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), math.Float64bits(v))
}

// littleEndian returns the bytes of some numbers, which are also those of a packed field.
func littleEndian[T float64 | int64](values []T) []byte {
	packed, _ := binary.Append(nil, binary.LittleEndian, values) // Both types have a fixed size.
	return packed
}
