package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// TrainEvents runs the perceptron and yields its events: one Started, the
// updates and epochs, and one Result. An error ends the sequence. The caller
// owns each event, and must not change request while the loop runs.
func (c *Client) TrainEvents(ctx context.Context, request *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	return runEvents(ctx, c, request, func(ctx context.Context, s staged) (pb.PerceptronService_TrainClient, error) {
		r := shallowCopy(request)
		r.Dataset, r.Holdout, r.Resume = s.dataset, s.holdout, s.resume
		return c.rpc.Train(ctx, r)
	})
}

// PocketEvents is like [Client.TrainEvents] for the pocket algorithm, which adds
// an event for each improvement.
func (c *Client) PocketEvents(ctx context.Context, request *pb.PocketRequest) iter.Seq2[*pb.Event, error] {
	return runEvents(ctx, c, request, func(ctx context.Context, s staged) (pb.PerceptronService_PocketClient, error) {
		r := shallowCopy(request)
		r.Dataset, r.Holdout, r.Resume = s.dataset, s.holdout, s.resume
		return c.rpc.Pocket(ctx, r)
	})
}

// Train runs the perceptron and returns its result. No updates are sent.
func (c *Client) Train(ctx context.Context, request *pb.TrainRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = silence()
	return resultOf(c.TrainEvents(ctx, quiet))
}

// Pocket runs the pocket algorithm and returns its result. No updates are sent.
func (c *Client) Pocket(ctx context.Context, request *pb.PocketRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = silence()
	return resultOf(c.PocketEvents(ctx, quiet))
}

func silence() *pb.StreamOptions { return &pb.StreamOptions{Every: new(int64(0))} }

// runRequest is what Train and Pocket requests have in common.
type runRequest interface {
	GetDataset() *pb.Dataset
	GetHoldout() *pb.Holdout
	GetResume() *pb.Resume
	GetModel() *pb.Model
}

// staged is the parts of a request that differ from one attempt to the next.
type staged struct {
	dataset *pb.Dataset
	holdout *pb.Holdout
	resume  *pb.Resume
}

func runEvents[R any, B interface {
	*R
	batch[*pb.Event]
}](
	ctx context.Context, c *Client, request runRequest, open func(context.Context, staged) (grpc.ServerStreamingClient[R], error),
) iter.Seq2[*pb.Event, error] {
	return sequence(func(emit func(*pb.Event) error) error {
		emit = withTraining(emit)
		mark := bookmark{resume: request.GetResume()}
		return c.retry(ctx, func(ctx context.Context, a *attempts) error {
			s, err := a.stageRun(ctx, request)
			if err != nil {
				return err
			}
			s.resume = mark.resume
			call, err := open(ctx, s)
			if err != nil {
				return err
			}
			recv := func() (B, error) { return call.Recv() }
			return receive(recv, isResult, func(events []*pb.Event) error {
				events, err := mark.note(events)
				for i := 0; i < len(events) && err == nil; i++ {
					a.waited, a.finished = 0, isResult(events[i])
					err = emit(events[i])
				}
				return err
			})
		})
	})
}

func (a *attempts) stageRun(ctx context.Context, request runRequest) (s staged, err error) {
	a.crowded = proto.Size(request.GetModel().GetTraining()) > partBytes/2
	if s.dataset, err = a.stage(ctx, request.GetDataset()); err != nil {
		return s, err
	}
	if s.holdout = request.GetHoldout(); s.holdout.GetTest() != nil {
		s.holdout = shallowCopy(s.holdout)
		s.holdout.Test, err = a.stage(ctx, s.holdout.GetTest())
	}
	return s, err
}

// withTraining gives a result the whole model of the checkpoint before it, if it was too large to hold that. Only
// Learn's checkpoints are passed on.
func withTraining(emit func(*pb.Event) error) func(*pb.Event) error {
	var training *pb.Training
	return func(event *pb.Event) error {
		if checkpoint := event.GetCheckpoint(); checkpoint != nil {
			training = proto.CloneOf(checkpoint.GetModel().GetTraining())
			if checkpoint.GetTally() == nil {
				return nil
			}
		}
		if model := event.GetResult().GetModel(); model != nil && model.Training == nil {
			model.Training = training
		}
		return emit(event)
	}
}

// resultOf returns a stream's result, which Learn sends even before an error.
func resultOf(events iter.Seq2[*pb.Event, error]) (result *pb.Result, _ error) {
	for event, err := range events {
		if err != nil {
			return result, err
		}
		result = event.GetResult()
	}
	return result, nil
}
