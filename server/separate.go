package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/perceptron/perceptron/internal/clock"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/separate"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) Separate(ctx context.Context, request *pb.SeparateRequest) (*pb.SeparateResponse, error) {
	c, err := s.admitRun(ctx)
	if err != nil {
		return nil, err
	}
	defer c.end()
	timer, err := c.clock("time_limit", request.GetTimeLimit())
	if err != nil {
		return nil, err
	}
	p, err := c.separateProblem(request)
	if err != nil {
		return nil, err
	}
	timer.Start(0)
	timed, release := timer.Bind(c.ctx)
	defer release()
	answer, err := separate.Task(timed, p.task, p.origin, request.GetNoBias())
	if err != nil && !errors.Is(err, clock.ErrTimeUp) {
		return nil, err
	}
	response := &pb.SeparateResponse{Verdict: verdictOf(answer.Verdict), Rows: int64(len(p.task.Rows)), FeatureNames: p.lift.Names, Classes: p.Classes}
	switch {
	case answer.Separator != nil:
		weights := kernel.Classifier{*answer.Separator}
		response.Weights, response.Bias, _ = p.wire(weights)
		response.Exact, response.Model = new(true), p.model(weights)
		response.Model.Training = &pb.Training{Settings: &pb.Settings{NoBias: request.GetNoBias()}}
		response.Margin, response.UpdateBound = ifKnown(answer.Width.Margin), ifKnown(answer.Bounds.Updates(1))
		if response.Margin != nil {
			response.Widest, response.MarginBound = new(answer.Width.Widest()), ifKnown(answer.Width.AtMost)
		}
	case answer.Witness != nil:
		response.Exact, response.Witness = new(answer.Witness.Exact()), witnessOf(answer.Witness, p.task.Y)
	default:
		response.OutOfTime = err != nil
	}
	return response, nil
}

func (c *call) separateProblem(request *pb.SeparateRequest) (p problem, err error) {
	set, err := c.dataset("dataset", request.GetDataset())
	if err != nil {
		return p, err
	}
	if p.shape, err = c.shapeOf(set, request.GetDataset(), "degree", *cmp.Or(request.Degree, new(int32(1)))); err != nil {
		return p, err
	}
	if err := p.twoClasses("dataset"); err != nil {
		return p, err
	}
	if p.task, p.origin, err = c.newTask(p.shape, "dataset", set); err != nil {
		return p, err
	}
	return p, c.lease.Take("dataset", separate.Bytes(p.task.X))
}

func verdictOf(v separate.Verdict) pb.Verdict {
	switch {
	case v.Separator != nil:
		return pb.Verdict_VERDICT_SEPARABLE
	case v.Witness != nil:
		return pb.Verdict_VERDICT_NOT_SEPARABLE
	}
	return pb.Verdict_VERDICT_UNDECIDED
}

func witnessOf(w *separate.Witness, y []int8) *pb.Witness {
	witness := &pb.Witness{Coefficients: w.Coefficients, Point: w.Point, Decimals: w.Decimals, ErrorBound: w.Bounded}
	for _, row := range w.Rows {
		witness.Rows, witness.Y = append(witness.Rows, int64(row)), append(witness.Y, int32(y[row]))
	}
	if !w.Exact() {
		witness.Residual = ifFinite(w.Residual)
	}
	return witness
}

// bounds finds the terms of the convergence theorem for a run.
func (j *job) bounds() (*pb.Bounds, error) {
	if err := j.lease.Take("stream.bounds", separate.Bytes(j.task.X)); err != nil {
		return nil, err
	}
	began := time.Now()
	timed, release := context.WithTimeoutCause(j.ctx, cmp.Or(j.echo.GetTimeLimit().AsDuration(), math.MaxInt64), clock.ErrTimeUp)
	defer release()
	answer, err := separate.Task(timed, j.task, j.origin, j.settings.NoBias)
	if len(j.replay.seen) == 0 { // On a resume this solve is part of the replay.
		j.replay.used += time.Since(began)
	}
	b := answer.Bounds
	if errors.Is(err, clock.ErrTimeUp) || err == nil && answer.Separator == nil {
		b, err = separate.LargestSquaredNorm(j.ctx, j.task, j.settings.NoBias)
	}
	return &pb.Bounds{
		MaxSquaredNorm: ifKnown(b.SquaredNorm), Margin: ifKnown(b.Margin), UpdateBound: ifKnown(b.Updates(j.settings.Rate)),
	}, err
}

// squaredNorm sets the weights after so many updates beside the theorem's limits.
func squaredNorm(b *pb.Bounds, rate float64, updates int64, w kernel.Weights) *pb.SquaredNorm {
	terms := separate.Bounds{SquaredNorm: b.GetMaxSquaredNorm(), Margin: b.GetMargin(), Features: len(w.W)}
	lower, upper := terms.Limits(rate, updates)
	value := kernel.Weights{W: w.W, B: w.B * w.B}.Score(w.W)
	return &pb.SquaredNorm{Value: ifFinite(value), Lower: ifFinite(lower), Upper: ifFinite(upper)}
}

func ifKnown(v float64) *float64 {
	if v == 0 {
		return nil
	}
	return &v
}
