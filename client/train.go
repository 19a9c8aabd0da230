package client

import (
	"context"
	"crypto/rand"
	"iter"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// TrainEvents runs the perceptron and yields its events: one Started, the
// updates and epochs, and one Result. An error ends the sequence. The caller
// owns each event, and must not change request while the loop runs.
//
// With a Name, the server keeps the run for [Client.PredictNamed] and [Client.WatchEvents]. With Detach too, the only
// event is a NamedModel, and the forms that return a result return nil.
func (c *Client) TrainEvents(ctx context.Context, request *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	open := func(ctx context.Context, a *attempts, mark *bookmark) (_ pb.PerceptronService_TrainClient, err error) {
		r := shallowCopy(request)
		r.Resume = mark.resume
		mark.identify(r.Name, &r.CallId, &r.Replace)
		if r.Dataset, r.Holdout, err = a.stageRun(ctx, r.Dataset, r.Holdout); err != nil {
			return nil, err
		}
		if r.Model, err = a.stageModel(ctx, r, r.Model); err != nil {
			return nil, err
		}
		return c.rpc.Train(ctx, r)
	}
	return runEvents(ctx, c, request.GetResume(), request.GetDetach(), open)
}

// PocketEvents is like [Client.TrainEvents] for the pocket algorithm. It also yields an event each time the pocket
// gets better weights.
func (c *Client) PocketEvents(ctx context.Context, request *pb.PocketRequest) iter.Seq2[*pb.Event, error] {
	open := func(ctx context.Context, a *attempts, mark *bookmark) (_ pb.PerceptronService_PocketClient, err error) {
		r := shallowCopy(request)
		r.Resume = mark.resume
		mark.identify(r.Name, &r.CallId, &r.Replace)
		if r.Dataset, r.Holdout, err = a.stageRun(ctx, r.Dataset, r.Holdout); err != nil {
			return nil, err
		}
		if r.Model, err = a.stageModel(ctx, r, r.Model); err != nil {
			return nil, err
		}
		return c.rpc.Pocket(ctx, r)
	}
	return runEvents(ctx, c, request.GetResume(), request.GetDetach(), open)
}

// FitEvents cross-validates some candidates, and trains the best on all the rows. It yields one Plan, a Score for each
// candidate, and then the winner's run as [Client.TrainEvents] does.
func (c *Client) FitEvents(ctx context.Context, request *pb.FitRequest) iter.Seq2[*pb.Event, error] {
	open := func(ctx context.Context, a *attempts, mark *bookmark) (_ pb.PerceptronService_FitClient, err error) {
		r := shallowCopy(request)
		r.Resume = mark.resume
		mark.identify(r.Name, &r.CallId, &r.Replace)
		if r.Dataset, r.Holdout, err = a.stageRun(ctx, r.Dataset, r.Holdout); err != nil {
			return nil, err
		}
		return c.rpc.Fit(ctx, r)
	}
	return runEvents(ctx, c, request.GetResume(), request.GetDetach(), open)
}

// Fit returns the result of the best candidate, whose Choice has the errors to expect. It ignores request.Stream.
func (c *Client) Fit(ctx context.Context, request *pb.FitRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = silence()
	return resultOf(c.FitEvents(ctx, quiet))
}

// Train runs the perceptron and returns its result. It ignores request.Stream and asks for no updates.
func (c *Client) Train(ctx context.Context, request *pb.TrainRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = silence()
	return resultOf(c.TrainEvents(ctx, quiet))
}

// Pocket runs the pocket algorithm and returns its result. It ignores request.Stream and asks for no updates.
func (c *Client) Pocket(ctx context.Context, request *pb.PocketRequest) (*pb.Result, error) {
	quiet := shallowCopy(request)
	quiet.Stream = silence()
	return resultOf(c.PocketEvents(ctx, quiet))
}

func silence() *pb.StreamOptions { return &pb.StreamOptions{Every: new(int64(0))} }

// runEvents yields the events of the stream that open starts, and opens it again to resume after a failure.
func runEvents[B batch[*pb.Event], S interface{ Recv() (B, error) }](
	ctx context.Context, c *Client, resume *pb.Resume, detached bool, open func(context.Context, *attempts, *bookmark) (S, error),
) iter.Seq2[*pb.Event, error] {
	return sequence(func(emit func(*pb.Event) error) error {
		emit = withTraining(emit)
		mark := &bookmark{resume: resume, callID: rand.Text()}
		isLast := func(event *pb.Event) bool { return isResult(event) || detached && event.GetNamed() != nil }
		return c.retry(ctx, func(ctx context.Context, a *attempts) error {
			mark.repeated = mark.unnumbered
			call, err := open(ctx, a, mark)
			if err != nil {
				return err
			}
			return receive(joinParts(call.Recv), isLast, func(events []*pb.Event) error {
				events, err := mark.advance(events)
				for i := 0; i < len(events) && err == nil; i++ {
					a.waited, a.finished = 0, isLast(events[i])
					err = emit(events[i])
				}
				return err
			})
		})
	})
}

// withTraining restores the training state of a result's model. When that state is too large for the result, the
// server sends it in a checkpoint just before.
func withTraining(emit func(*pb.Event) error) func(*pb.Event) error {
	var training *pb.Training
	return func(event *pb.Event) error {
		if model := event.GetCheckpoint().GetModel(); model != nil && !model.IsLarge() { // A large model's result is whole.
			training = proto.CloneOf(model.GetTraining())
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
