package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Cost is some errors, and the sum of their rows' weights.
type Cost struct {
	Errors int
	Weight float64
}

// CostOf returns the cost of a scanner's errors on the rows of its problem p. It may stop once the weight reaches most.
func CostOf(ctx context.Context, s Scanner, p *data.Problem, most float64) (cost Cost, err error) {
	if p.Weight == nil {
		errors, err := s.Errors(ctx, p.Rows, int(min(most, math.MaxInt32)))
		return Cost{errors, float64(errors)}, err
	}
	var total linear.Total
	for visit := 0; cost.Weight < most; visit++ {
		if visit, err = s.Next(ctx, p.Rows, visit, Trigger{ErrorsOnly: true}); err != nil || visit == len(p.Rows) {
			break
		}
		total.Add(p.Weight[p.Rows[visit]])
		cost = Cost{cost.Errors + 1, total.Value()}
	}
	return cost, err
}
