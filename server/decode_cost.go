package server

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/internal/fault"
)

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

func (c *decodeCost) check(size int) error {
	switch {
	case c.pieces > maxPieces:
		return fault.TooLarge("", "the request's fields are split into %d further pieces; the limit is %d", c.pieces, maxPieces)
	case c.bytes > max(freeBytes, maxExpansion*size):
		return fault.TooLarge("", "the request's %d bytes would take %d once decoded; the limit is %d times as many; are its rows or names empty?", size, c.bytes, maxExpansion)
	}
	return nil
}
