package client

import (
	"context"
	"iter"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// CapacityEvents yields a point for each pair of P and N, and then one result.
// An error ends the sequence.
func (c *Client) CapacityEvents(ctx context.Context, request *pb.CapacityRequest) iter.Seq2[*pb.CapacityEvent, error] {
	return sequence(func(yield func(*pb.CapacityEvent) bool) error {
		return receive(ctx,
			func(ctx context.Context) (pb.PerceptronService_CapacityClient, error) {
				return c.rpc.Capacity(ctx, request)
			},
			func(event *pb.CapacityEvent) bool { return event.GetResult() != nil },
			yield)
	})
}

// Capacity returns the point for each pair of P and N, those of the first N
// first.
func (c *Client) Capacity(ctx context.Context, request *pb.CapacityRequest) ([]*pb.CapacityPoint, error) {
	var points []*pb.CapacityPoint
	for event, err := range c.CapacityEvents(ctx, request) {
		if err != nil {
			return nil, err
		}
		if point := event.GetPoint(); point != nil {
			points = append(points, point)
		}
	}
	return points, nil
}
