package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/proof/capacity"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Capacity(request *pb.CapacityRequest, rpc pb.PerceptronService_CapacityServer) error {
	return admitStream(s, rpc, s.config.MaxRunTime, func(c *call, out *stream.Batcher) error {
		q, err := c.checker.Capacity(c.ctx, request, s.config.MaxCapacityWork)
		if err != nil {
			return err
		}
		points := int64(len(q.Points))
		for pair := request.GetSkipPairs(); pair < points*int64(len(q.Dimensions)); pair++ {
			p, n := q.Points[pair%points], q.Dimensions[pair/points]
			if err := sendPair(c.ctx, out, q, p, n, request.GetEachTrial()); err != nil {
				return err
			}
		}
		if q.Census == nil {
			return out.Add(q.Result(nil, nil))
		}
		return sendCount(c.ctx, out, q, q.Points[0], q.Dimensions[0])
	})
}

func sendPair(ctx context.Context, out *stream.Batcher, q *wire.Inquiry, p, n int64, eachTrial bool) error {
	numbers, err := capacity.Cover(ctx, p, n)
	if err != nil {
		return err
	}
	experiment := q.Experiment(p, n)
	tally, err := experiment.Run(ctx, func(batch []capacity.Trial) (err error) {
		for i := 0; i < len(batch) && eachTrial && err == nil; i++ {
			err = out.Add(wire.Trial(p, n, batch[i]))
		}
		if done := batch[len(batch)-1].Number; done < experiment.Trials && err == nil {
			return out.Add(wire.Progress(p, n, done, experiment.Trials))
		}
		return err
	})
	if err != nil {
		return err
	}
	return out.Add(q.Point(p, n, numbers, tally))
}

func sendCount(ctx context.Context, out *stream.Batcher, q *wire.Inquiry, p, n int64) error {
	cover, err := capacity.Cover(ctx, p, n)
	if err != nil {
		return err
	}
	count, err := q.Census.Run(ctx, q.Workers, func(done, total int) error {
		return out.Add(wire.Progress(p, n, int64(done), int64(total)))
	})
	if err != nil {
		return err
	}
	return out.Add(q.Result(&count, cover.Count))
}
