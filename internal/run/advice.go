package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// badlyScaled reports whether the features are uneven, and a short run on standardized ones does clearly better than a
// result. It goes by rows spread evenly through the training rows, so that advice costs little.
func (r *Run) badlyScaled(ctx context.Context, result *Result) (bool, error) {
	const mostWork = 1 << 21 // visits times features
	if result.Training.Errors == 0 {
		return false, nil
	}
	sample := r.sample()
	indicators, bias := r.indicators(), !r.Settings.NoBias
	// Counts of words are mostly zeros. They are uneven by nature, and scaling them fits the rows and not the next ones.
	if mostlyZeros(sample.X, indicators) {
		return false, nil
	}
	scaler, err := feature.NewScaler(ctx, sample.X, sample.Rows, true)
	if scaler.Spare(indicators); err != nil || !scaler.Uneven(bias) {
		return false, err
	} else if !bias {
		clear(scaler.Centre)
	}
	trial := &Run{Spec: r.Spec, Training: sample, scaler: scaler}
	trial.From, trial.Given = nil, nil
	epochWork := len(sample.Rows) * (sample.X.Features() + 16) * len(result.Model.Weights)
	if r.Pocket {
		epochWork *= 1 + len(sample.Rows)/64
	}
	trial.Settings.MaxEpochs = min(result.Epochs, int64(1+mostWork/epochWork))
	if err := trial.begin(); err != nil || trial.advanceTo(ctx, 0) != nil {
		return false, context.Cause(ctx) // An overflow only shows that it does not help.
	}
	with, _ := evaluate.Wrong(ctx, sample, trial.state().Result())
	without, _ := evaluate.Wrong(ctx, sample, result.Model.Weights)
	helps := trial.trainer.Stop() == train.Converged && len(without) > 0 || 5*len(with) <= 4*len(without) && len(without) > len(with)+1
	return helps, context.Cause(ctx)
}

// mostlyZeros reports whether over three quarters of the values of dense rows are 0, leaving out the indicators.
func mostlyZeros(x *linear.Matrix, indicators []bool) bool {
	zeros, values := 0, 0
	for row := range x.Rows() {
		for j, v := range x.Row(row) {
			if indicators != nil && indicators[j] {
				continue
			}
			if values++; v == 0 {
				zeros++
			}
		}
	}
	return 4*zeros > 3*values
}

// sample returns a dense copy of some of the training rows.
func (r *Run) sample() *data.Problem {
	const sampleValues, leastRows = 1 << 15, 32
	p := r.Training
	features := p.X.Features()
	size := min(len(p.Rows), max(leastRows, sampleValues/features))
	x, class, row := linear.NewMatrix(features, size), make([]int32, size), []float64(nil)
	var weights []float64
	for i := range size {
		own := p.Rows[i*len(p.Rows)/size]
		row, class[i] = p.X.Vector(int(own)).Dense(row, features), p.Class[own]
		if x.Append(row); p.Weight != nil {
			weights = append(weights, p.Weight[own])
		}
	}
	sample := data.NewProblem(x, class, p.Classes)
	sample.Weight = weights
	return sample
}
