package server

import (
	"slices"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/evaluate"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/scale"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var stops = map[train.Stop]pb.Stop{
	train.Converged:  pb.Stop_STOP_CONVERGED,
	train.MaxEpochs:  pb.Stop_STOP_MAX_EPOCHS,
	train.MaxUpdates: pb.Stop_STOP_MAX_UPDATES,
	train.TimeLimit:  pb.Stop_STOP_TIME_LIMIT,
	train.EndOfInput: pb.Stop_STOP_END_OF_INPUT,
}

// result says what a run ended with.
func (j *job) result(r train.Result) *pb.Result {
	result := &pb.Result{Stop: stops[r.Stop], Epochs: &r.Epochs, Updates: &r.Updates, Model: j.model(r.Weights), RoundingRow: r.RoundingRow}
	result.Model.Training = j.training(r.State)
	result.Weights, result.Bias, result.ClassWeights = j.wire(r.Weights)
	if r.Running != nil {
		running := &pb.Running{}
		running.Weights, running.Bias, running.ClassWeights = j.wire(r.Running)
		result.Running = running
	}
	return result
}

// measured is result, with how the weights do on the rows.
func (j *job) measured(r train.Result) (*pb.Result, error) {
	result := j.result(r)
	fit, err := evaluate.Measure(j.ctx, j.task, r.Weights)
	if err != nil {
		return nil, err
	}
	sizes := j.task.Sizes()
	commonest := slices.Index(sizes, slices.Max(sizes))
	result.Errors, result.Loss, result.Margin = new(fit.Errors), ifFinite(fit.Loss), ifFinite(fit.Margin)
	result.Training = evaluation(j.task, fit, commonest)
	if j.held != nil {
		if fit, err = evaluate.Measure(j.ctx, j.held, r.Weights); err != nil && j.held.X != j.task.X {
			return nil, inTest(err)
		} else if err != nil {
			return nil, err
		}
		result.HeldOut = evaluation(j.held, fit, commonest)
	}
	if r.Running != nil {
		if fit, err = evaluate.Measure(j.ctx, j.task, r.Running); err != nil {
			return nil, err
		}
		result.Running.Errors = new(fit.Errors)
	}
	if r.Stop != train.Converged && j.settings.Scaler == nil {
		result.BadlyScaled, err = j.badlyScaled()
	}
	return result, err
}

// badlyScaled judges by rows spread evenly through the task, so that advice costs far
// less than an epoch.
func (j *job) badlyScaled() (bool, error) {
	const sampleValues, leastRows = 1 << 15, 32
	var sample []int32
	rows := j.task.Rows
	for i, n := 0, min(len(rows), max(leastRows, sampleValues/j.task.X.Features())); i < n; i++ {
		sample = append(sample, rows[i*len(rows)/n])
	}
	scaler, err := scale.New(j.ctx, j.task.X, sample, !j.settings.NoBias)
	return err == nil && scaler.Uneven(!j.settings.NoBias), err
}

func evaluation(task *dataset.Task, fit evaluate.Fit, commonest int) *pb.Evaluation {
	sizes, rows := task.Sizes(), int64(len(task.Rows))
	e := &pb.Evaluation{Rows: rows, Errors: &fit.Errors, BaselineLabel: task.Classes[commonest], BaselineErrors: new(rows - sizes[commonest])}
	for k, class := range task.Classes {
		e.ByClass = append(e.ByClass, &pb.ClassErrors{Label: class, Rows: &sizes[k], Errors: &fit.ByClass[k]})
	}
	return e
}

// ifFinite leaves a field unset sooner than send NaN or an infinity.
func ifFinite(v float64) *float64 {
	if !kernel.Finite(v) {
		return nil
	}
	return &v
}
