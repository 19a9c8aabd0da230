// Package evaluate says how well weights do, and on which rows to ask.
package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Fit is how well some weights do on the rows of a problem. With more than two classes, y*s is the lead of a row's
// own class over another, and w is the difference of their weights.
type Fit struct {
	Errors  int64
	Cost    float64 // the sum of the errors' weights
	ByClass []int64 // the errors on the rows of each class
	Loss    float64 // the sum of -y*s over the mistakes, each times its weight; +Inf if that overflows
	Margin  float64 // the least y*s / norm(w); not finite if w is zero, or if there are too many classes and weights
	// LeastLead is no more than any row's y*s, if Margin is positive and finite.
	LeastLead float64
}

// Measure scores the rows of a problem with c.
func Measure(ctx context.Context, problem *data.Problem, c linear.Classifier) (Fit, error) {
	return MeasureWith(ctx, problem, scan.New(problem, c))
}

// MeasureWith is Measure for the weights in a scanner of the problem.
func MeasureWith(ctx context.Context, problem *data.Problem, scanner scan.Scanner) (fit Fit, err error) {
	fit = Fit{ByClass: make([]int64, problem.Classes), Margin: math.Inf(1), LeastLead: math.Inf(1)}
	p := NewPredictor(scanner.Weights())
	// Only the mistakes, and the rows that may be nearer than any before, need their score.
	var near scan.Trigger
	leastLeads := make([][]float64, len(p.norms)) // of each class over each
	if p.norms != nil {
		near.MinScore = math.Inf(1)
	}
	var cost linear.Total
	for visit := 0; ; visit++ {
		if visit, err = scanner.Next(ctx, problem.Rows, visit, near); err != nil || visit == len(problem.Rows) {
			fit.Cost = cost.Value()
			return fit, err
		}
		row := int(problem.Rows[visit])
		own := int(problem.Class[row])
		p.Score(problem.X.Vector(row))
		if lead := p.scores.Lead(own); lead < 0 || lead == 0 && p.scores.Predict() != own {
			fit.Errors++
			fit.ByClass[own]++
			cost.Add(problem.WeightOf(row))
			fit.Loss -= float64(lead * problem.WeightOf(row))
		}
		if fit.LeastLead = min(fit.LeastLead, p.scores.Lead(own)); p.norms == nil {
			continue
		} else if leastLeads[own] == nil {
			leastLeads[own] = slices.Repeat([]float64{math.Inf(1)}, problem.Classes)
		}
		for k, score := range p.scores {
			lead, least := p.scores[own]-score, &leastLeads[own][k]
			if lead >= *least {
				continue
			}
			*least = lead
			if distance := p.normsOf(own)[k].Distance(lead); distance < fit.Margin {
				fit.Margin, near.MinScore = distance, p.leadBeyond(distance)
			}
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
