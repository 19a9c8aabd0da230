package wire

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var stops = map[train.Stop]pb.Stop{
	train.Converged:  pb.Stop_STOP_CONVERGED,
	train.MaxEpochs:  pb.Stop_STOP_MAX_EPOCHS,
	train.MaxUpdates: pb.Stop_STOP_MAX_UPDATES,
	train.TimeLimit:  pb.Stop_STOP_TIME_LIMIT,
	train.EndOfInput: pb.Stop_STOP_END_OF_INPUT,
}

// Result says what the job's run has ended with.
func (j *Job) Result(r run.Result) *pb.Result {
	m := r.Model
	result := &pb.Result{
		Stop: stops[r.Stop], Epochs: &r.Epochs, Updates: &r.Updates,
		Model:    modelOf(m.Schema, m.Weights, j.training(m)),
		Training: j.evaluation(r, r.Training), HeldOut: j.evaluation(r, r.HeldOut),
		BadlyScaled: r.BadlyScaled, RoundingRow: r.RoundingRow, PocketUpdate: r.PocketUpdate, LowerBound: r.LowerBound,
		Tally: TallyOf(r.Tally), Columns: reportsOf(r.Reports),
	}
	result.Choice = j.choiceOf(result.GetTraining())
	if result.Bias = result.Model.Bias; !m.Large() {
		result.Weights, result.ClassWeights = result.GetModel().GetWeights(), result.GetModel().GetClassWeights()
	}
	if fit := r.Training; fit != nil {
		result.Errors, result.Loss, result.Margin = new(fit.Errors), ifFinite(fit.Loss), ifFinite(fit.Margin)
		result.WeightedErrors = j.ifWeighted(fit.Cost)
	}
	if r.Running != nil {
		result.Running = &pb.Running{}
	}
	if r.Running != nil && !m.Large() {
		result.Running.Weights, _, result.Running.Bias, result.Running.ClassWeights = formOf(m.Schema).weights(r.Running)
	}
	if r.RunningFit != nil {
		result.Running.Errors, result.Running.WeightedErrors = &r.RunningFit.Errors, j.ifWeighted(r.RunningFit.Cost)
	}
	if r.Cycle != nil {
		result.Cycle = &pb.Cycle{FromEpoch: r.Cycle.From, ToEpoch: r.Cycle.To}
	}
	if r.LowerBound != nil {
		result.Optimal, result.Decimals = new(r.Training.Cost == float64(*r.LowerBound)), r.Decimals
	}
	return result
}

func (j *Job) evaluation(r run.Result, fit *run.Evaluation) *pb.Evaluation {
	if fit == nil {
		return nil
	}
	e := byClass(r.Model.Classes, r.Baseline, fit.Sizes, fit.ByClass)
	e.Weight, e.WeightedErrors = j.ifWeighted(fit.Weight), j.ifWeighted(fit.Cost)
	return e
}

// byClass returns the evaluation of so many rows and errors in each class, beside always answering one.
func byClass(classes []string, baseline int, sizes, errors []int64) *pb.Evaluation {
	e := &pb.Evaluation{Errors: new(int64), BaselineLabel: classes[baseline]}
	for k, class := range classes {
		e.Rows, *e.Errors = e.Rows+sizes[k], *e.Errors+errors[k]
		e.ByClass = append(e.ByClass, &pb.ClassErrors{Label: class, Rows: &sizes[k], Errors: &errors[k]})
	}
	e.BaselineErrors = new(e.Rows - sizes[baseline])
	return e
}

// TallyOf returns the message of t, which may be nil.
func TallyOf(t *run.Tally) *pb.Tally {
	if t == nil {
		return nil
	}
	message := &pb.Tally{
		Rows: new(t.Rows), Errors: new(t.Errors), ErrorRate: ifFinite(float64(t.Errors) / float64(t.Rows)),
		RecentErrorRate: ifFinite(float64(t.RecentErrors) / float64(min(t.Rows, run.RecentRows))), Unlabelled: t.Unlabelled, Skipped: t.Skipped,
	}
	if t.Weighted {
		message.Weight, message.WeightedErrors = ifFinite(t.Weight.Value()), ifFinite(t.Cost.Value())
	}
	return message
}

// ifFinite leaves a field unset sooner than send NaN or an infinity.
func ifFinite(v float64) *float64 {
	if !linear.Finite(v) {
		return nil
	}
	return &v
}

// ifKnown leaves a field unset where the proofs have a zero.
func ifKnown(v float64) *float64 {
	if v == 0 {
		return nil
	}
	return &v
}
