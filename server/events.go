package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/pocket"
	"github.com/perceptron/perceptron/internal/stream"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// reporter observes a run and writes its events.
type reporter struct {
	job     *job
	out     *stream.Batcher
	thinner *stream.Thinner
	// Updates are most of a stream, so one message serves for all of them.
	update *pb.Event
}

func newReporter(j *job, out *stream.Batcher, thinner *stream.Thinner) *reporter {
	update := &pb.Update{Row: new(int32), Bias: new(float64)}
	return &reporter{job: j, out: out, thinner: thinner, update: &pb.Event{Kind: &pb.Event_Update{Update: update}}}
}

func (r *reporter) Started(w kernel.Weights) error {
	task := r.job.task
	return r.out.Add(&pb.Event{Kind: &pb.Event_Started{Started: &pb.Started{
		Rows:         int64(task.X.Rows()),
		Features:     int32(task.X.Features()),
		FeatureNames: task.FeatureNames,
		Classes:      task.Classes,
		Settings:     r.job.echo,
		Weights:      w.W,
		Bias:         &w.B,
	}}})
}

func (r *reporter) Updated(u train.Update) error {
	if !r.thinner.Update(u.Number) {
		return nil
	}
	update := r.update.GetUpdate()
	update.Update, update.Epoch, *update.Row = u.Number, u.Epoch, int32(u.Row)
	update.Weights, *update.Bias = u.Weights.W, u.Weights.B
	return r.out.Add(r.update)
}

func (r *reporter) EpochEnded(e train.Epoch) error {
	if !r.thinner.Epoch(e.Updates) {
		return nil
	}
	epoch := &pb.Epoch{Epoch: e.Number, Mistakes: new(e.Mistakes), Updates: new(e.Updates)}
	return r.out.Add(&pb.Event{Kind: &pb.Event_Epoch{Epoch: epoch}})
}

func (r *reporter) Improved(best pocket.Best) error {
	return r.out.Add(&pb.Event{Kind: &pb.Event_Pocket{Pocket: &pb.Improvement{
		Update:  &best.Update,
		Epoch:   &best.Epoch,
		Errors:  new(int64(best.Errors)),
		Weights: best.Weights.W,
		Bias:    &best.Weights.B,
	}}})
}

var stops = map[train.Stop]pb.Stop{
	train.Converged:  pb.Stop_STOP_CONVERGED,
	train.MaxEpochs:  pb.Stop_STOP_MAX_EPOCHS,
	train.MaxUpdates: pb.Stop_STOP_MAX_UPDATES,
	train.TimeLimit:  pb.Stop_STOP_TIME_LIMIT,
}

// result measures the weights that a run ended with.
func (j *job) result(ctx context.Context, r train.Result) (*pb.Result, error) {
	fit, err := train.Measure(ctx, j.task, r.Weights)
	if err != nil {
		return nil, err
	}
	return &pb.Result{
		Stop:    stops[r.Stop],
		Epochs:  &r.Epochs,
		Updates: &r.Updates,
		Errors:  &fit.Errors,
		Loss:    ifFinite(fit.Loss),
		Margin:  ifFinite(fit.Margin),
		Weights: r.Weights.W,
		Bias:    &r.Weights.B,
	}, nil
}

// ifFinite leaves a field unset sooner than send NaN or an infinity.
func ifFinite(v float64) *float64 {
	if !kernel.Finite(v) {
		return nil
	}
	return &v
}
