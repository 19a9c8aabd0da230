package server

import (
	"context"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) Predict(ctx context.Context, request *pb.PredictRequest) (*pb.PredictResponse, error) {
	c, err := s.admitRun(ctx)
	if err != nil {
		return nil, err
	}
	defer c.end()
	q, err := c.checker.Predict(request)
	if err != nil {
		return nil, err
	}
	predictions, err := q.Model.Predict(c.ctx, q.Data, q.First, q.End)
	return q.Response(predictions), err
}
