package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Train(request *pb.TrainRequest, rpc pb.PerceptronService_TrainServer) error {
	return serveRun(s, rpc, func(c *call, _ *stream.Batcher) (*wire.Job, error) {
		return c.checker.Run(c.ctx, wire.Train, request, request.Folds, request.Repeat)
	})
}

func (s *service) Pocket(request *pb.PocketRequest, rpc pb.PerceptronService_PocketServer) error {
	return serveRun(s, rpc, func(c *call, _ *stream.Batcher) (*wire.Job, error) {
		return c.checker.Run(c.ctx, wire.Pocket, request, request.Folds, request.Repeat)
	})
}

func (s *service) Fit(request *pb.FitRequest, rpc pb.PerceptronService_FitServer) error {
	return serveRun(s, rpc, func(c *call, out *stream.Batcher) (*wire.Job, error) {
		contest, err := c.checker.Fit(c.ctx, request)
		if err == nil {
			err = out.Add(contest.Plan())
		}
		if err != nil {
			return nil, err
		}
		choice, err := contest.Trials.Choose(c.ctx, func(score run.Score) error { return out.Add(contest.Score(score)) })
		if err != nil {
			return nil, err
		}
		return contest.Winner(c.ctx, choice)
	})
}

// serveRun streams the run of the job that settle returns.
func serveRun[R any, P stream.Response[R]](s *service, rpc sender[P], settle func(*call, *stream.Batcher) (*wire.Job, error)) error {
	return admitStream(s, rpc, s.config.MaxRunTime, func(c *call, out *stream.Batcher) error {
		job, err := settle(c, out)
		if err != nil {
			return err
		}
		r, err := run.New(c.ctx, job.Spec)
		if err != nil {
			return err
		}
		events := stream.NewSender(out, job, &s.updates)
		defer events.Close()
		return events.Follow(c.ctx, r)
	})
}

func (s *service) Predict(ctx context.Context, request *pb.PredictRequest) (response *pb.PredictResponse, err error) {
	err = s.admit(ctx, s.config.MaxRunTime, func(c *call) error {
		q, err := c.checker.Predict(request)
		if err != nil {
			return err
		}
		response, err = q.Answer(c.ctx)
		return err
	})
	return response, err
}

func (s *service) Separate(ctx context.Context, request *pb.SeparateRequest) (response *pb.SeparateResponse, err error) {
	err = s.admit(ctx, s.config.MaxRunTime, func(c *call) error {
		spec, err := c.checker.Separate(c.ctx, request)
		if err != nil {
			return err
		}
		r, err := run.New(c.ctx, spec)
		if err != nil {
			return err
		}
		timed, cancel := stream.WithTimeLimit(c.ctx, request.GetTimeLimit(), 0)
		defer cancel()
		answer, err := r.Separate(timed)
		if err != nil && !stream.TimeIsUp(c.ctx, err) {
			return err
		}
		response = wire.Answer(r, answer, err != nil)
		return nil
	})
	return response, err
}
