package client

import (
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// wholeEvents is a batch with no Part in it. It may be empty.
type wholeEvents []*pb.Event

func (w wholeEvents) GetEvents() []*pb.Event { return w }

// joinParts returns the batches of recv, with each event that came in parts in the place of its last part. Each stream
// needs its own, since a resumed one sends an unfinished event again from its first part.
func joinParts[B batch[*pb.Event]](recv func() (B, error)) func() (wholeEvents, error) {
	var joiner pb.Joiner
	return func() (wholeEvents, error) {
		response, err := recv()
		if err != nil {
			return nil, err
		}
		return joiner.Join(response.GetEvents())
	}
}
