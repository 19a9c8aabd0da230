// Package evaluate says how well weights do, and on which rows to ask.
package evaluate

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Fit is how well some weights do on the rows of a problem. With more than two classes, y*s is the lead of a row's
// own class over another, and w is the difference of their weights.
type Fit struct {
	Errors  int64
	Sizes   []int64 // the rows of each class
	ByClass []int64 // the errors among them
	Loss    float64 // the sum of -y*s over the mistakes; +Inf if that overflows
	Margin  float64 // the least y*s / norm(w); not finite if w is zero
}

// Measure scores the rows of a problem with c.
func Measure(ctx context.Context, problem *data.Problem, c linear.Classifier) (fit Fit, err error) {
	fit = Fit{Sizes: problem.Sizes(), ByClass: make([]int64, problem.Classes), Margin: math.Inf(1)}
	scanner, p := scan.New(problem, c), NewPredictor(c)
	// Only the mistakes, and the rows that may be nearer than any before, need their score.
	near := scan.Trigger{MinScore: math.Inf(1)}
	for visit := 0; ; visit++ {
		if visit, err = scanner.Next(ctx, problem.Rows, visit, near); err != nil || visit == len(problem.Rows) {
			return fit, err
		}
		row := int(problem.Rows[visit])
		own := int(problem.Class[row])
		p.scores = c.Score(p.scores, problem.X.Row(row))
		if p.scores.Predict() != own {
			fit.Errors++
			fit.ByClass[own]++
			fit.Loss -= p.scores.Lead(own)
		}
		if depth := p.depth(own); depth < fit.Margin {
			fit.Margin, near.MinScore = depth, p.leadBeyond(depth)
		}
	}
}

// leadBeyond returns a lead above which a row is no mistake, and is further than distance from every boundary.
func (p *Predictor) leadBeyond(distance float64) (lead float64) {
	for class := 0; distance > 0 && class < len(p.norms); class++ {
		for _, norm := range p.normsOf(class) {
			lead = max(lead, norm.Score(distance))
		}
	}
	return lead*(1+0x1p-40) + 0x1p-1000
}
