package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Separate(ctx context.Context, request *pb.SeparateRequest) (*pb.SeparateResponse, error) {
	c, err := s.admitRun(ctx)
	if err != nil {
		return nil, err
	}
	defer c.end()
	spec, err := c.checker.Separate(request)
	if err != nil {
		return nil, err
	}
	r, err := run.New(c.ctx, spec)
	if err != nil {
		return nil, err
	}
	timed, cancel := stream.WithTimeLimit(c.ctx, request.GetTimeLimit(), 0)
	defer cancel()
	answer, err := r.Separate(timed)
	if err != nil && !stream.TimeIsUp(c.ctx, err) {
		return nil, err
	}
	return wire.Answer(r, answer, err != nil), nil
}
