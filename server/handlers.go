package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Train(request *pb.TrainRequest, rpc pb.PerceptronService_TrainServer) error {
	return serveRun(s, rpc, request)
}

func (s *service) Pocket(request *pb.PocketRequest, rpc pb.PerceptronService_PocketServer) error {
	return serveRun(s, rpc, request)
}

func (s *service) Fit(request *pb.FitRequest, rpc pb.PerceptronService_FitServer) error {
	return serveRun(s, rpc, request)
}

func (s *service) Predict(ctx context.Context, request *pb.PredictRequest) (response *pb.PredictResponse, err error) {
	err = s.admit(ctx, s.config.MaxRunTime, func(c *call) (err error) {
		var named *wire.Snapshot
		if request.GetName() != "" && request.GetModel() != nil {
			return fault.Invalid("name", "there is a model too; leave one out")
		} else if request.GetName() != "" {
			if named, err = s.latestWeights(c.ctx, request.GetName()); err != nil {
				return err
			}
		}
		q, err := c.checker.Predict(request, named)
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
		answer, err := r.Decide(timed, c.checker.Lease, request.GetTimeLimit() != nil)
		if err != nil && !stream.TimeIsUp(c.ctx, err) {
			return err
		}
		response, err = wire.Answer(r, answer, err != nil)
		return err
	})
	return response, err
}

func (s *service) Check(ctx context.Context, request *pb.CheckRequest) (response *pb.CheckResponse, err error) {
	err = s.admit(ctx, s.config.MaxRunTime, func(c *call) (err error) {
		response, err = c.checker.Check(c.ctx, request)
		return err
	})
	return response, err
}
