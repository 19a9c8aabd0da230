package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Rounding is what decides the rounding errors of a run, beside its weights.
type Rounding struct {
	Updates int64
	Rate    float64
	Scaled  bool // the updates were made on standardized features
}

// FirstRow returns the first row whose lead under c is above minScore by less than the rounding errors, or
// nil. A row that is exactly on the boundary is no accident of rounding. fit is that of c.
func (r Rounding) FirstRow(ctx context.Context, p *data.Problem, c linear.Classifier, fit Fit, minScore float64) (_ *int64, err error) {
	near := scan.Trigger{MinScore: minScore + r.mostError(c, p.X)}
	if fit.Margin > 0 && linear.Finite(fit.Margin) && fit.LeastLead > near.MinScore {
		return nil, nil
	}
	scanner := scan.New(p, c)
	for visit := 0; ; visit++ {
		if visit, err = scanner.Next(ctx, p.Rows, visit, near); err != nil || visit == len(p.Rows) {
			return nil, err
		}
		row := int(p.Rows[visit])
		lead := c.ScoreOf(nil, p.X.Vector(row)).Lead(int(p.Class[row]))
		if lead > minScore && lead-minScore <= r.estimate(c, p.X.Vector(row)) {
			return new(int64(row)), nil
		}
	}
}

// mostError is at least the estimate for any row of x.
func (r Rounding) mostError(c linear.Classifier, x *linear.Matrix) float64 {
	if !x.Sparse() {
		return r.estimate(c, linear.Vector{Values: x.MaxAbs()})
	}
	var weight, bias float64
	for _, h := range c {
		weight, bias = max(weight, linear.MaxAbs(h.W)), max(bias, math.Abs(h.B))
	}
	largest, longest := x.Extremes()
	worst := linear.Classifier{{W: slices.Repeat([]float64{weight}, longest), B: bias}}
	return r.estimate(worst, linear.Vector{Values: slices.Repeat([]float64{largest}, longest)})
}

// estimate returns how far the score of x may be from what exact arithmetic would have made it. Each update and
// each term of the score rounds by 2^-53 of its size. A weight is taken to have stayed within a step of its final
// size, and one that is 0 to hold no error.
func (r Rounding) estimate(c linear.Classifier, x linear.Vector) (largest float64) {
	updates := float64(r.Updates)
	for _, h := range c {
		size, step := math.Abs(h.B), 0.0
		if h.B != 0 {
			step = 1
		}
		for i, v := range x.Values {
			j := x.Index(i)
			size += math.Abs(float64(h.W[j] * v))
			if r.Scaled {
				step++
			} else if h.W[j] != 0 {
				step += float64(v * v)
			}
		}
		ofSize, ofSteps := float64((updates+float64(len(x.Values)+2))*size), float64(updates*r.Rate*min(step, math.MaxFloat64))
		largest = max(largest, ofSize+ofSteps)
	}
	return 0x1p-52 * largest
}
