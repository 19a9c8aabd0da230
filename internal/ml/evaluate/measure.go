// Package evaluate says how well weights do, and on which rows to ask.
package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
)

// Fit is how well some weights do on the rows of a problem. With more than two classes, y*s is the lead of a row's
// own class over another, and w is the difference of their weights.
type Fit struct {
	Errors  int64
	Cost    float64 // the sum of the errors' weights
	ByClass []int64 // the errors on the rows of each class
	Loss    float64 // the sum of -y*s over the mistakes, each times its weight; +Inf if that overflows
	Margin  float64 // the least y*s / norm(w); not finite if w is zero, or if there are too many classes and weights
	// LeastLead is the least y*s, if Margin is finite.
	LeastLead float64
}

// MeasureBytes returns the memory that [Measure] takes for each pair of classes: a norm, and a least lead.
func MeasureBytes(classes, features int) float64 {
	if !hasNorms(linear.Hyperplanes(classes), features) {
		return 0
	}
	return float64(24 * classes * classes)
}

// Measure scores the rows of a problem with c, on all cores.
func Measure(ctx context.Context, problem *data.Problem, c linear.Classifier) (Fit, error) {
	p := NewPredictor(c)
	parts, err := look(ctx, nil, problem, p, p.norms != nil)
	fit := fitOf(problem, parts)
	for _, part := range parts {
		for own, leads := range part.leastLeads {
			for k, lead := range leads {
				if k == own {
					continue
				}
				fit.LeastLead = min(fit.LeastLead, lead)
				if distance := p.normsOf(own)[k].Distance(lead); distance < fit.Margin {
					fit.Margin = distance
				}
			}
		}
	}
	return fit, err
}

// Wrong returns the rows of a problem that are errors.
func Wrong(ctx context.Context, problem *data.Problem, c linear.Classifier) (wrong []int32, _ error) {
	parts, err := look(ctx, nil, problem, NewPredictor(c), false)
	for _, part := range parts {
		wrong = append(wrong, part.wrong...)
	}
	return wrong, err
}

// part is what the scores of some of a problem's rows have shown.
type part struct {
	wrong      []int32
	leads      []float64   // of those
	least      float64     // lead, with two classes
	leastLeads [][]float64 // of each class that has a row over each class, if they are wanted
}

func fitOf(problem *data.Problem, parts []part) Fit {
	fit := Fit{ByClass: make([]int64, problem.Classes), Margin: math.Inf(1), LeastLead: math.Inf(1)}
	var cost linear.Total
	for _, part := range parts {
		fit.Errors += int64(len(part.wrong))
		for i, row := range part.wrong {
			fit.ByClass[problem.Class[row]]++
			cost.Add(problem.WeightOf(int(row)))
			fit.Loss -= float64(part.leads[i] * problem.WeightOf(int(row)))
		}
	}
	fit.Cost = cost.Value()
	return fit
}

// look returns the parts of a problem's rows, in order and in the memory of parts.
func look(ctx context.Context, parts []part, problem *data.Problem, shared *Predictor, byPair bool) ([]part, error) {
	const blockRows, sharedWork, mostSparePairs = 256, 1 << 18, 1 << 16
	work := len(shared.classifier) * (problem.X.RowLength() + 8)
	jobs := pace.Workers(1 + work*len(problem.Rows)/sharedWork)
	if byPair { // Each job has its own table of the pairs.
		jobs = min(jobs, 1+mostSparePairs/(problem.Classes*problem.Classes))
	}
	parts = slices.Grow(parts[:0], jobs)[:jobs]
	return parts, pace.Each(ctx, len(parts), len(parts), func(i int) error {
		p, own := shared.Copy(), part{wrong: parts[i].wrong[:0], leads: parts[i].leads[:0], least: math.Inf(1)}
		if byPair {
			own.leastLeads = make([][]float64, problem.Classes)
		}
		var pacer pace.Pacer
		all := problem.Rows[i*len(problem.Rows)/len(parts) : (i+1)*len(problem.Rows)/len(parts)]
		for rows := range slices.Chunk(all, min(blockRows, 4+sharedWork/work)) {
			scores := p.ScoreRows(problem.X, rows)
			if bad := linear.FirstNotFinite(scores); bad >= 0 {
				return fault.Overflow(int(rows[bad/len(p.classifier)]), "the score is not finite")
			} else if problem.Classes == 2 {
				own.addTwo(problem, rows, scores)
			} else {
				own.addMany(problem, rows, scores)
			}
			if err := pacer.Step(ctx, work*len(rows)); err != nil {
				return err
			}
		}
		if byPair && problem.Classes == 2 {
			own.leastLeads[0] = []float64{0, own.least}
		}
		parts[i] = own
		return nil
	})
}

func (p *part) addTwo(problem *data.Problem, rows []int32, scores []float64) {
	for i, row := range rows {
		lead := float64(problem.Y[row]) * scores[i]
		if lead < p.least {
			p.least = lead
		}
		if lead < 0 || lead == 0 && problem.Y[row] < 0 {
			p.wrong, p.leads = append(p.wrong, row), append(p.leads, lead)
		}
	}
}

func (p *part) addMany(problem *data.Problem, rows []int32, all []float64) {
	for i, row := range rows {
		own, scores := int(problem.Class[row]), linear.Scores(all[i*problem.Classes:][:problem.Classes])
		if predicted := scan.Predict(scores); predicted != own {
			p.wrong, p.leads = append(p.wrong, row), append(p.leads, scores[own]-scores[predicted])
		}
		if p.leastLeads == nil {
			continue
		} else if p.leastLeads[own] == nil {
			p.leastLeads[own] = slices.Repeat([]float64{math.Inf(1)}, problem.Classes)
		}
		for k, least := range p.leastLeads[own] {
			if lead := scores[own] - scores[k]; lead < least {
				p.leastLeads[own][k] = lead
			}
		}
	}
}
