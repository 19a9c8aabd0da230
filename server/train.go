package server

import (
	"cmp"
	"context"

	"google.golang.org/grpc"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/pocket"
	"github.com/perceptron/perceptron/internal/stream"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) Train(request *pb.TrainRequest, call pb.PerceptronService_TrainServer) error {
	j, err := s.newJob(request, withDefaults(request.GetSettings(), pb.Order_ORDER_CYCLIC, pb.Init_INIT_ZERO))
	if err != nil {
		return err
	}
	return streamJob(call, j, func(ctx context.Context, out *reporter) (*pb.Result, error) {
		result, err := train.Run(ctx, j.task, j.settings, out)
		if err != nil {
			return nil, err
		}
		return j.result(ctx, result)
	})
}

func (s *service) Pocket(request *pb.PocketRequest, call pb.PerceptronService_PocketServer) error {
	j, err := s.newJob(request, withDefaults(request.GetSettings(), pb.Order_ORDER_RANDOM, pb.Init_INIT_RANDOM))
	if err != nil {
		return err
	}
	return streamJob(call, j, func(ctx context.Context, out *reporter) (*pb.Result, error) {
		best, err := pocket.Run(ctx, j.task, j.settings, out)
		if err != nil {
			return nil, err
		}
		result, err := j.result(ctx, best.Result)
		if err != nil {
			return nil, err
		}
		result.PocketUpdate = &best.Update
		return result, nil
	})
}

// runRequest is what Train and Pocket requests have in common.
type runRequest interface {
	GetDataset() *pb.Dataset
	GetStream() *pb.StreamOptions
}

// job is a Train or Pocket request that has been checked.
type job struct {
	task      *dataset.Task
	settings  train.Settings
	echo      *pb.Settings
	every     int64
	perSecond float64
}

func (s *service) newJob(request runRequest, settings *pb.Settings) (*job, error) {
	j := &job{echo: settings, perSecond: request.GetStream().GetMaxEventsPerSecond()}
	var err error
	if j.task, err = s.task(request.GetDataset()); err != nil {
		return nil, err
	}
	if j.settings, err = checkSettings(settings, j.task.X.Features()); err != nil {
		return nil, err
	}
	j.every, err = checkStreamOptions(request.GetStream())
	return j, err
}

// streamJob sends the events of run, and then its result.
func streamJob[R any, P stream.Response[R]](
	call grpc.ServerStreamingServer[R], j *job, run func(context.Context, *reporter) (*pb.Result, error),
) error {
	return streamEvents[R, P](call, func(ctx context.Context, out *stream.Batcher) error {
		thinner := stream.NewThinner(j.every, j.perSecond)
		defer thinner.Stop()
		result, err := run(ctx, newReporter(j, out, thinner))
		if err != nil {
			return err
		}
		return out.Add(&pb.Event{Kind: &pb.Event_Result{Result: result}})
	})
}

// streamEvents sends what work adds. Events that came before a failure are still
// delivered.
func streamEvents[R any, P stream.Response[R]](
	call grpc.ServerStreamingServer[R], work func(context.Context, *stream.Batcher) error,
) (err error) {
	// Err is polled at every update, and costs least on the cancellable context itself.
	ctx, cancel := context.WithCancel(call.Context())
	defer cancel()
	out := stream.NewBatcher(ctx, func(response P) error { return call.Send(response) })
	defer func() { err = cmp.Or(err, out.Close()) }()
	return work(ctx, out)
}
