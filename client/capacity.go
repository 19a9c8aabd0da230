package client

import (
	"context"
	"iter"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// CapacityEvents counts the labelings that a hyperplane can separate. For each pair of P points and N weights in
// request, it yields the events of that pair's trials and then a CapacityPoint. One CapacityResult comes last.
// An error ends the sequence.
func (c *Client) CapacityEvents(ctx context.Context, request *pb.CapacityRequest) iter.Seq2[*pb.CapacityEvent, error] {
	return sequence(func(emit func(*pb.CapacityEvent) error) error {
		// A resumed stream starts the unfinished pair again, and so repeats the events of it that were seen.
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
					switch {
					case event.GetPoint() != nil:
						pairs, seen, repeated = pairs+1, 0, 0
					case repeated > 0 && !last(event):
						repeated--
						continue
					default:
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

// Capacity is like [Client.CapacityEvents], but returns only the answers. points has an entry for each pair of P and
// N, grouped by N. If request has a data set, result holds the count for its rows.
func (c *Client) Capacity(
	ctx context.Context, request *pb.CapacityRequest,
) (points []*pb.CapacityPoint, result *pb.CapacityResult, _ error) {
	for event, err := range c.CapacityEvents(ctx, request) {
		if err != nil {
			return nil, nil, err
		}
		result = event.GetResult()
		if event.GetPoint() != nil {
			points = append(points, event.GetPoint())
		}
	}
	return points, result, nil
}
