package export

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"time"
)

// summary is the values of one step, as in TensorFlow's summary.proto.
type summary struct{ message }

func (s *summary) scalar(tag string, v float64) {
	s.message = s.bytes(1, message{}.text(1, tag).float32(2, float32(v)))
}

// histogram adds the spread of some values, of which there is at least one.
func (s *summary) histogram(tag string, values []float64) {
	const bins = 30
	least, most := slices.Min(values), slices.Max(values)
	width := most/bins - least/bins // Their own difference could overflow.
	// The first bucket is empty, and marks where the next begins.
	limits, counts := make([]float64, bins+1), make([]float64, bins+1)
	for k := range bins {
		limits[k] = least + float64(k)*width
	}
	limits[bins] = most
	var sum, squares float64
	for _, v := range values {
		k, _ := slices.BinarySearch(limits[1:], v)
		counts[min(k+1, bins)]++
		sum, squares = sum+v, squares+v*v
	}
	h := message{}.float64(1, least).float64(2, most).float64(3, float64(len(values))).float64(4, sum).float64(5, squares)
	s.message = s.bytes(1, message{}.text(1, tag).bytes(5, h.bytes(6, littleEndian(limits)).bytes(7, littleEndian(counts))))
}

// eventAt begins an Event of TensorFlow's event.proto.
func eventAt(step int64) message {
	return message{}.float64(1, float64(time.Now().UnixMicro())/1e6).int(2, step)
}

// record frames an event as a TFRecord: its length and its bytes, each with a checksum.
func record(event message) []byte {
	withChecksum := func(to, data []byte) []byte {
		const mask = 0xa282ead8
		sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
		return binary.LittleEndian.AppendUint32(append(to, data...), bits.RotateLeft32(sum, -15)+mask)
	}
	return withChecksum(withChecksum(nil, binary.LittleEndian.AppendUint64(nil, uint64(len(event)))), event)
}
