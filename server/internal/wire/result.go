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
		Model:    modelOf(m.Schema, m.Weights, j.training(m.State, m.Digest)),
		Training: evaluation(r, r.Training), HeldOut: evaluation(r, r.HeldOut),
		BadlyScaled: r.BadlyScaled, RoundingRow: r.RoundingRow, PocketUpdate: r.PocketUpdate, LowerBound: r.LowerBound,
	}
	result.Weights, result.Bias, result.ClassWeights = weightsOf(m.Weights, m.Classes)
	if fit := r.Training; fit != nil {
		result.Errors, result.Loss, result.Margin = new(fit.Errors), ifFinite(fit.Loss), ifFinite(fit.Margin)
	}
	if r.Running != nil {
		result.Running = &pb.Running{}
		result.Running.Weights, result.Running.Bias, result.Running.ClassWeights = weightsOf(r.Running, m.Classes)
	}
	if r.RunningFit != nil {
		result.Running.Errors = &r.RunningFit.Errors
	}
	if r.LowerBound != nil {
		result.Optimal = new(r.Training.Errors == *r.LowerBound)
	}
	if r.Mispredicted != nil {
		result.Tally = tally(r.Visits, *r.Mispredicted)
	}
	return result
}

func evaluation(r run.Result, fit *run.Evaluation) *pb.Evaluation {
	if fit == nil {
		return nil
	}
	e := &pb.Evaluation{Errors: &fit.Errors, BaselineLabel: r.Model.Classes[r.Baseline]}
	for k, class := range r.Model.Classes {
		e.Rows += fit.Sizes[k]
		e.ByClass = append(e.ByClass, &pb.ClassErrors{Label: class, Rows: &fit.Sizes[k], Errors: &fit.ByClass[k]})
	}
	e.BaselineErrors = new(e.Rows - fit.Sizes[r.Baseline])
	return e
}

func tally(rows, errors int64) *pb.Tally {
	return &pb.Tally{Rows: &rows, Errors: &errors, ErrorRate: ifFinite(float64(errors) / float64(rows))}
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
