package client

import (
	"context"
	"iter"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// CapacityEvents yields a point for each pair of P and N, each after the events of its
// experiment, and then one result. An error ends the sequence.
func (c *Client) CapacityEvents(ctx context.Context, request *pb.CapacityRequest) iter.Seq2[*pb.CapacityEvent, error] {
	return sequence(func(emit func(*pb.CapacityEvent) error) error {
		// A resumed stream starts the unfinished pair again, and repeats so many of its events.
		pairs, seen := request.GetSkipPairs(), 0
		return c.retry(ctx, func(ctx context.Context, a *attempts) (err error) {
			r := shallowCopy(request)
			if r.Dataset, err = a.stage(ctx, request.GetDataset()); err != nil {
				return err
			}
			r.SkipPairs = pairs
			call, err := c.rpc.Capacity(ctx, r)
			if err != nil {
				return err
			}
			repeated := seen
			last := func(event *pb.CapacityEvent) bool { return event.GetResult() != nil }
			return receive(call.Recv, last, func(events []*pb.CapacityEvent) error {
				for _, event := range events {
					if event.GetPoint() != nil {
						pairs, seen, repeated = pairs+1, 0, 0
					} else if repeated--; repeated >= 0 && !last(event) {
						continue
					} else {
						seen++
					}
					a.waited, a.finished = 0, last(event)
					if err := emit(event); err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
}

// Capacity returns the point for each pair of P and N, those of the first N first, and the
// result, which has the count for points of the caller's own.
func (c *Client) Capacity(ctx context.Context, request *pb.CapacityRequest) (points []*pb.CapacityPoint, result *pb.CapacityResult, _ error) {
	for event, err := range c.CapacityEvents(ctx, request) {
		if err != nil {
			return nil, nil, err
		}
		if result = event.GetResult(); event.GetPoint() != nil {
			points = append(points, event.GetPoint())
		}
	}
	return points, result, nil
}
