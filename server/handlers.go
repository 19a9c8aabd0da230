package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Train(request *pb.TrainRequest, rpc pb.PerceptronService_TrainServer) error {
	return serveRun(s, wire.Train, request, rpc)
}

func (s *service) Pocket(request *pb.PocketRequest, rpc pb.PerceptronService_PocketServer) error {
	return serveRun(s, wire.Pocket, request, rpc)
}

func serveRun[R any, P stream.Response[R]](s *service, kind wire.RPC, request wire.RunRequest, rpc sender[P]) error {
	return admitStream(s, rpc, s.config.MaxRunTime, func(c *call, out *stream.Batcher) error {
		job, err := c.checker.Run(c.ctx, kind, request)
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
