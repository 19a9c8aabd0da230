package server

import (
	"context"
	"sync/atomic"

	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func serveRun[R any, P stream.Response[R]](s *service, rpc sender[P], request wire.NamedRequest) error {
	return admitStream(s, rpc, s.config.MaxRunTime, func(c *call, out *stream.Batcher) error {
		if err := wire.CheckNaming(request); err != nil {
			return err
		} else if request.GetName() != "" {
			return s.startNamed(c, out, request)
		}
		r, err := checkRun(c.ctx, c.checker, request)
		if err != nil {
			return err
		}
		return r.follow(c.ctx, out, stream.Alone{}, &s.updates)
	})
}

// checkedRun is a request to Train, Pocket or Fit in which no fault has been found.
type checkedRun struct {
	writer  pb.Writer
	contest *wire.Contest // of Fit
	job     *wire.Job     // of Fit, nil until the contest is decided
	run     *run.Run
	untimed bool // as in the job
}

func checkRun(ctx context.Context, checker wire.Checker, request wire.NamedRequest) (r *checkedRun, err error) {
	r = &checkedRun{}
	switch request := request.(type) {
	case *pb.FitRequest:
		r.writer = pb.Writer_WRITER_FIT
		r.contest, err = checker.Fit(ctx, request)
		return r, err
	case *pb.TrainRequest:
		r.writer = pb.Writer_WRITER_TRAIN
		r.job, err = checker.Run(ctx, wire.Train, request, request.Folds, request.Repeat)
	case *pb.PocketRequest:
		r.writer = pb.Writer_WRITER_POCKET
		r.job, err = checker.Run(ctx, wire.Pocket, request, request.Folds, request.Repeat)
	}
	if err == nil {
		r.run, err = run.New(ctx, r.job.Spec)
	}
	return r, err
}

// follow sends the whole stream, and adds the run's updates to a counter, which may be nil.
func (r *checkedRun) follow(ctx context.Context, out *stream.Batcher, escort stream.Escort, updates *atomic.Int64) error {
	if r.contest != nil {
		if err := r.decide(ctx, out); err != nil {
			return err
		}
	}
	r.job.Untimed = r.untimed
	events := stream.NewSender(out, r.job, updates)
	defer events.Close()
	return events.Follow(ctx, r.run, escort)
}

func (r *checkedRun) decide(ctx context.Context, out *stream.Batcher) error {
	if err := out.Add(r.contest.Plan()); err != nil {
		return err
	}
	choice, err := r.contest.Trials.Choose(ctx, func(score run.Score) error { return out.Add(r.contest.Score(score)) })
	if err == nil {
		r.job, err = r.contest.Winner(ctx, choice)
	}
	if err == nil {
		r.run, err = run.New(ctx, r.job.Spec)
	}
	return err
}
