package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// TrainEvents runs the perceptron and yields its events: one Started, the
// updates and epochs, and one Result. An error ends the sequence. The caller
// owns each event, and must not change request while the loop runs.
func (c *Client) TrainEvents(ctx context.Context, request *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	return runEvents(ctx, c, request.GetDataset(), func(ctx context.Context, data *pb.Dataset) (pb.PerceptronService_TrainClient, error) {
		staged := shallowCopy(request)
		staged.Dataset = data
		return c.rpc.Train(ctx, staged)
	})
}

// PocketEvents is like [Client.TrainEvents] for the pocket algorithm, which adds
// an event for each improvement.
func (c *Client) PocketEvents(ctx context.Context, request *pb.PocketRequest) iter.Seq2[*pb.Event, error] {
	return runEvents(ctx, c, request.GetDataset(), func(ctx context.Context, data *pb.Dataset) (pb.PerceptronService_PocketClient, error) {
		staged := shallowCopy(request)
		staged.Dataset = data
		return c.rpc.Pocket(ctx, staged)
	})
}

// Train runs the perceptron and returns its result. No updates are sent.
func (c *Client) Train(ctx context.Context, request *pb.TrainRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = &pb.StreamOptions{Every: new(int64(0))}
	return resultOf(c.TrainEvents(ctx, quiet))
}

// Pocket runs the pocket algorithm and returns its result. No updates are sent.
func (c *Client) Pocket(ctx context.Context, request *pb.PocketRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = &pb.StreamOptions{Every: new(int64(0))}
	return resultOf(c.PocketEvents(ctx, quiet))
}

func runEvents[R any, B batch[R, *pb.Event]](
	ctx context.Context, c *Client, data *pb.Dataset,
	open func(context.Context, *pb.Dataset) (grpc.ServerStreamingClient[R], error),
) iter.Seq2[*pb.Event, error] {
	return sequence(func(yield func(*pb.Event) bool) error {
		staged, release, err := c.stage(ctx, data)
		if err != nil {
			return err
		}
		defer release()
		return receive[R, *pb.Event, B](ctx,
			func(ctx context.Context) (grpc.ServerStreamingClient[R], error) { return open(ctx, staged) },
			func(event *pb.Event) bool { return event.GetResult() != nil },
			yield)
	})
}

func resultOf(events iter.Seq2[*pb.Event, error]) (result *pb.Result, _ error) {
	for event, err := range events {
		if err != nil {
			return nil, err
		}
		result = event.GetResult()
	}
	return result, nil
}
