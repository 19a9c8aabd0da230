package train

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// roundingRow returns the first row that calls for no update by less than the run's rounding errors, or
// fault.NoRow. A row that is exactly on the boundary is no accident of rounding.
func (l *learner) roundingRow(ctx context.Context) (int, error) {
	rows, widest := l.task.Rows, l.MinScore+l.roundingError(l.task.X.Reach())
	scores := make([]float64, len(l.weights))
	for visit := 0; ; visit++ {
		var err error
		if many, ok := l.rule.(joint); ok {
			visit, err = many.contest.Next(ctx, rows, visit, widest)
		} else {
			visit, err = l.units[0].plane.Next(ctx, rows, visit, kernel.Trigger{MinScore: widest})
		}
		if err != nil || visit == len(rows) {
			return fault.NoRow, err
		}
		row := int(rows[visit])
		x, own := l.task.X.Row(row), int(l.task.Class[row])
		l.weights.Predict(x, scores)
		lead := float64(2*own-1) * scores[0]
		if len(scores) > 1 {
			lead = scores[own] - scores[kernel.Rival(scores, own)]
		}
		if lead > l.MinScore && lead-l.MinScore <= l.roundingError(x) {
			return row, nil
		}
	}
}

// roundingError estimates how far the score of x is from what exact arithmetic would have made it. Each update and
// each term of the score rounds by 2^-53 of its size. A weight is taken to have stayed within a step of its final
// size, and one that is 0 to hold no error.
func (l *learner) roundingError(x []float64) (largest float64) {
	updates := float64(l.Prior.Updates + l.updates)
	for _, w := range l.weights {
		size, step := math.Abs(w.B), 0.0
		if w.B != 0 {
			step = 1
		}
		for j, v := range x {
			size += math.Abs(float64(w.W[j] * v))
			if l.Scaler != nil {
				step++
			} else if w.W[j] != 0 {
				step += float64(v * v)
			}
		}
		largest = max(largest, float64((updates+float64(len(x)+2))*size)+float64(updates*l.Rate*min(step, math.MaxFloat64)))
	}
	return 0x1p-52 * largest
}
