package server

import (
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
	c, err := s.admitRun(rpc.Context())
	if err != nil {
		return err
	}
	defer c.end()
	job, err := c.checker.Run(kind, request)
	if err != nil {
		return err
	}
	r, err := run.New(c.ctx, job.Spec)
	if err != nil {
		return err
	}
	return send(c, rpc, func(out *stream.Batcher) error {
		events := stream.NewSender(out, job, &s.updates)
		defer events.Close()
		return events.Follow(c.ctx, r)
	})
}
