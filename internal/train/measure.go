package train

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// Fit is how well some weights do on all the rows of a task.
type Fit struct {
	Errors int64
	Loss   float64 // the sum of -y*s over the mistakes; +Inf if that overflows
	Margin float64 // the least y*s / norm(w); not finite if w is zero
}

// Measure scores every row of task with w.
func Measure(ctx context.Context, task *dataset.Task, w kernel.Weights) (Fit, error) {
	var fit Fit
	least := math.Inf(1)
	for row, y := range task.Y {
		if ctx.Err() != nil {
			return Fit{}, context.Cause(ctx)
		}
		s := w.Score(task.X.Row(row))
		if !kernel.Finite(s) {
			return Fit{}, fault.NotFinite(row, "the score")
		}
		if (s >= 0) != (y > 0) {
			fit.Errors++
			fit.Loss += math.Abs(s)
		}
		least = min(least, float64(y)*s)
	}
	fit.Margin = w.Distance(least) + 0 // adding zero turns -0 into 0
	return fit, nil
}
