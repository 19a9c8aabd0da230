package scan

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// MulticlassScanner is the [Scanner] for more than two classes.
type MulticlassScanner struct {
	*data.Problem
	weights linear.Classifier
	// byClass scores every row as if it were positive, each with its part of weights.
	byClass []*BinaryScanner
	scores  linear.Scores // of the row that Next stopped at
	defined Definition
	proxy   bool // defined is not the score of the weights
	mistake Mistake
	pacer   pace.Pacer
}

func newMulticlassScanner(p *data.Problem) *MulticlassScanner {
	m := &MulticlassScanner{weights: make(linear.Classifier, p.Classes), scores: make(linear.Scores, p.Classes)}
	for k := range m.weights {
		m.weights[k].W = padded(p.X.Features())
		m.byClass = append(m.byClass, &BinaryScanner{weights: m.weights[k : k+1], backend: chosen})
	}
	m.defined = func(into linear.Scores, row int) linear.Scores { return m.weights.Score(into, m.X.Row(row)) }
	m.Bind(p)
	return m
}

// Bind implements [Scanner].
func (m *MulticlassScanner) Bind(p *data.Problem) {
	m.Problem = p
	rows := newDenseRows(p.X, slices.Repeat([]int8{1}, p.X.Rows()))
	for _, s := range m.byClass {
		s.bind(rows)
	}
}

// Weights implements [Scanner].
func (m *MulticlassScanner) Weights() linear.Classifier { return m.weights }

// SetHyperplane implements [Scanner].
func (m *MulticlassScanner) SetHyperplane(k int, h linear.Hyperplane, _ []int32) bool {
	return m.byClass[k].Set(h)
}

// Apply implements [Scanner].
func (m *MulticlassScanner) Apply(step *linear.Step) bool {
	return m.byClass[step.Raise].Add(step.Size, step.Z) && m.byClass[step.Lower].Add(-step.Size, step.Z)
}

// Next implements [Scanner].
func (m *MulticlassScanner) Next(ctx context.Context, visits []int32, from int, t Trigger) (int, error) {
	if m.X.Features() <= mostNarrowFeatures && !m.proxy {
		return m.nextNarrow(ctx, visits, from, t)
	}
	for visit := from; visit < len(visits); visit++ {
		if err := m.pacer.Step(ctx, m.Classes*(m.X.Features()+4*visitWork)); err != nil {
			return visit, err
		}
		row := int(visits[visit])
		own := int(m.Class[row])
		if !m.estimate(visits[visit:], own, t.MinScore) {
			if m.scores = m.defined(m.scores, row); !m.scores.Finite() {
				return visit, overflow(row)
			}
		}
		if t.Fires(m.scores, own) {
			return visit, nil
		}
	}
	return len(visits), nil
}

// mostNarrowFeatures is the width up to which a defined score costs less than the call for a vector sum.
const mostNarrowFeatures = 8

// nextNarrow is Next with the defined scores.
func (m *MulticlassScanner) nextNarrow(ctx context.Context, visits []int32, from int, t Trigger) (int, error) {
	const visitsInStep = 32
	scores := m.scores[:len(m.weights)]
	for visit := from; visit < len(visits); visit++ {
		if (visit-from)%visitsInStep == 0 {
			if err := m.pacer.Step(ctx, visitsInStep*m.Classes*(m.X.Features()+visitWork)); err != nil {
				return visit, err
			}
		}
		row := int(visits[visit])
		x, own := m.X.Row(row), int(m.Class[row])
		for k := range scores {
			scores[k] = m.weights[k].Score(x)
		}
		// A row is surely right if it leads every other class by a finite amount.
		leads := 0
		for _, s := range scores {
			if lead := scores[own] - s; lead > t.MinScore && lead <= math.MaxFloat64 {
				leads++
			}
		}
		switch {
		case leads == len(scores)-1:
		case !scores.Finite():
			return visit, overflow(row)
		case t.Fires(scores, own):
			return visit, nil
		}
	}
	return len(visits), nil
}

// estimate sets the scores of the first of visits to their vector sums. It reports whether the defined scores would
// surely lead to the same verdict and, for a mistake, to the same rival and prediction.
func (m *MulticlassScanner) estimate(visits []int32, own int, minScore float64) bool {
	doubt, rival, third := 0.0, math.Inf(-1), math.Inf(-1)
	for k, s := range m.byClass {
		score := s.estimate(visits)
		if m.scores[k], doubt = score, max(doubt, 2*s.roundingBound); k != own {
			rival, third = max(rival, score), max(third, min(rival, score))
		}
	}
	lead := m.scores[own] - rival
	return lead > minScore+doubt || lead < minScore-doubt && math.Abs(lead) > doubt && rival-third > doubt
}

// Mistake implements [Scanner].
func (m *MulticlassScanner) Mistake(row int) *Mistake {
	m.mistake = mistakeOf(m.weights, m.scores, row, int(m.Class[row]))
	return &m.mistake
}

// Errors implements [Scanner].
func (m *MulticlassScanner) Errors(ctx context.Context, rows []int32, most int) (int, error) {
	return countErrors(ctx, m, rows, most, slices.ContainsFunc(m.byClass, (*BinaryScanner).mayOverflow))
}
