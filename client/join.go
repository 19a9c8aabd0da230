package client

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// wholeEvents is a batch with no Part in it. It may be empty.
type wholeEvents []*pb.Event

func (w wholeEvents) GetEvents() []*pb.Event { return w }

// joinParts returns the batches of recv, with each event that came in parts in the place of its last part. Each stream
// needs its own, since a resumed one sends an unfinished event again from its first part.
func joinParts[B batch[*pb.Event]](recv func() (B, error)) func() (wholeEvents, error) {
	var joined []byte
	return func() (wholeEvents, error) {
		response, err := recv()
		if err != nil {
			return nil, err
		}
		events := response.GetEvents()
		whole := events[:0]
		for _, event := range events {
			if part := event.GetPart(); part != nil {
				if joined == nil {
					const mostReserved = 1 << 30 // before any of the bytes have come
					joined = make([]byte, 0, min(max(part.GetTotalBytes(), 0), mostReserved))
				}
				joined = append(joined, part.GetData()...)
				if int64(len(joined)) < part.GetTotalBytes() {
					continue
				}
				event = &pb.Event{}
				if err := proto.Unmarshal(joined, event); err != nil {
					return nil, fmt.Errorf("the parts of an event do not join: %w", err)
				}
				joined = nil
			}
			whole = append(whole, event)
		}
		return whole, nil
	}
}
