package perceptronv1

import (
	"fmt"

	"google.golang.org/protobuf/proto"
)

// Joiner joins the events of one stream that come in parts. The zero value is ready to use.
type Joiner struct{ joined []byte }

// Join takes the next batch, and returns it in the same memory with each whole event in the place of its last part.
func (j *Joiner) Join(events []*Event) ([]*Event, error) {
	whole := events[:0]
	for _, event := range events {
		if part := event.GetPart(); part != nil {
			if j.joined == nil {
				const mostReserved = 1 << 30 // before any of the bytes have come
				j.joined = make([]byte, 0, min(max(part.GetTotalBytes(), 0), mostReserved))
			}
			j.joined = append(j.joined, part.GetData()...)
			if int64(len(j.joined)) < part.GetTotalBytes() {
				continue
			}
			event = &Event{}
			if err := proto.Unmarshal(j.joined, event); err != nil {
				return nil, fmt.Errorf("the parts of an event do not join: %w", err)
			}
			j.joined = nil
		}
		whole = append(whole, event)
	}
	return whole, nil
}
