package client

import (
	"context"
	"iter"
	"sync"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// LearnEvents learns from rows as they come, and yields one Started and each update at once.
// Closing rows brings the Result, with the model. After a bad row the Result comes too, and then
// the error. A row must not change once it is sent. When the sequence ends, nothing receives from
// rows any more, so a sender should also watch a context.
//
// A lost stream is not resumed. Go on with a new one, from the model of a [Latest].
func (c *Client) LearnEvents(ctx context.Context, setup *pb.LearnSetup, rows <-chan *pb.Row) iter.Seq2[*pb.Event, error] {
	return sequence(func(emit func(*pb.Event) error) error {
		emit = withTraining(emit)
		var sender sync.WaitGroup
		defer sender.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		call, err := c.rpc.Learn(ctx)
		if err != nil {
			return err
		}
		sender.Go(func() {
			// A send fails only with the stream, and then Recv says why.
			err := call.Send(&pb.LearnRequest{Setup: setup})
			for part := gather(ctx, rows); err == nil && part != nil; part = gather(ctx, rows) {
				err = call.Send(&pb.LearnRequest{Part: &pb.Dataset{Rows: part}})
			}
			if err == nil && ctx.Err() == nil {
				_ = call.CloseSend()
			}
		})
		return receive(call.Recv, isResult, func(events []*pb.Event) (err error) {
			for i := 0; i < len(events) && err == nil; i++ {
				err = emit(events[i])
			}
			return err
		})
	})
}

// Learn learns from rows until it is closed, and returns the result. No updates are sent. After a
// bad row it returns both the result so far and the error.
func (c *Client) Learn(ctx context.Context, setup *pb.LearnSetup, rows <-chan *pb.Row) (*pb.Result, error) {
	quiet := shallowCopy(setup)
	quiet.Stream = silence()
	return resultOf(c.LearnEvents(ctx, quiet, rows))
}

// gather waits for a row, and takes with it those that are ready. It returns nil at the end.
func gather(ctx context.Context, rows <-chan *pb.Row) (part []*pb.Row) {
	for size := 0; size < partBytes && (part == nil || len(rows) > 0); {
		select {
		case row, open := <-rows:
			if !open {
				return part
			}
			part, size = append(part, row), size+8*len(row.GetX())+len(row.GetLabel())+len(row.GetGroup())+32
		case <-ctx.Done():
			return nil
		}
	}
	return part
}
