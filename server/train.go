package server

import (
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/pocket"
	"github.com/perceptron/perceptron/internal/refine"
	"github.com/perceptron/perceptron/internal/stream"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) Train(request *pb.TrainRequest, rpc pb.PerceptronService_TrainServer) error {
	return runJob(s, trainRPC, request, rpc, func(j *job, out *reporter) (*pb.Result, error) {
		j.settings.Unheeded = out.unheeded
		result, err := train.Run(j.ctx, j.task, j.settings, out)
		if err != nil {
			return nil, err
		}
		return j.measured(result)
	})
}

func (s *service) Pocket(request *pb.PocketRequest, rpc pb.PerceptronService_PocketServer) error {
	return runJob(s, pocketRPC, request, rpc, func(j *job, out *reporter) (*pb.Result, error) {
		bytes, workers := pocket.Bytes(j.task, j.echo.GetRatchet()), refine.Workers()
		if j.echo.GetRefine() {
			bytes += refine.Bytes(j.task, workers)
		}
		if err := j.lease.Take("dataset", bytes); err != nil {
			return nil, err
		}
		best, err := pocket.Run(j.ctx, j.task, j.settings, j.echo.GetRatchet(), out)
		if err != nil {
			return nil, err
		}
		if j.echo.GetRefine() {
			return j.refine(best, workers, out)
		}
		result, err := j.measured(best.Result)
		if err != nil {
			return nil, err
		}
		result.PocketUpdate = &best.Update
		return result, nil
	})
}

func (j *job) refine(best pocket.Result, workers int, out *reporter) (*pb.Result, error) {
	update := &best.Update
	options := refine.Options{
		Effort: j.echo.GetEffort(), Seed: j.settings.Seed, NoBias: j.settings.NoBias, Origin: j.origin,
		Clock: j.settings.Clock, Workers: workers,
	}
	outcome, err := refine.Run(j.ctx, j.task, best.Weights[0], options, func(w kernel.Weights, errors int) error {
		best.Weights, best.State.Running, update = kernel.Classifier{w}, nil, nil
		return out.improved(pocket.Best{Update: best.Updates, Epoch: best.Epochs, Errors: errors, Weights: best.Weights}, true)
	})
	if err != nil {
		return nil, err
	}
	if outcome.OutOfTime {
		best.Stop = train.TimeLimit
	}
	result, err := j.measured(best.Result)
	if err != nil {
		return nil, err
	}
	result.PocketUpdate, result.LowerBound = update, new(int64(outcome.LowerBound))
	result.Optimal = new(result.GetErrors() == result.GetLowerBound())
	return result, nil
}

// runJob admits and checks a request, and sends the events of run and then its result.
func runJob[R any, P stream.Response[R]](
	s *service, kind algorithm, request runRequest, rpc sender[P], run func(*job, *reporter) (*pb.Result, error),
) error {
	c, err := s.admitRun(rpc.Context())
	if err != nil {
		return err
	}
	defer c.end()
	j, err := c.newJob(kind, request)
	if err != nil {
		return err
	}
	return send(c, rpc, func(out *stream.Batcher) error {
		r := newReporter(j, out)
		defer r.close()
		if j.stream.GetBounds() {
			if r.bounds, err = j.bounds(); err != nil {
				return err
			}
		}
		result, err := run(j, r)
		if err != nil {
			return err
		}
		return r.finished(result)
	})
}
