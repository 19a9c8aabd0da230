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
	denseRows
	weights linear.Classifier // in the memory of the fusion
	// terms[k] + drift is at least the sum of magnitudes in any row's score for class k.
	terms   []float64
	drift   float64
	drifted int           // the fused updates that drift is for
	scores  linear.Scores // of the row that Next stopped at
	defined Definition
	mistake Mistake
	backend *backend
	pacer   pace.Pacer
}

const (
	group = 4 // the classes that a back end scores together
	// A back end may write a class into the last classBits of its score, so that one maximum finds both.
	classBits = 12
)

// This fails to compile if a class would not fit in them.
const _ = uint(1<<classBits - data.MaxClasses)

func newMulticlassScanner(p *data.Problem) *MulticlassScanner {
	m := &MulticlassScanner{weights: make(linear.Classifier, p.Classes), terms: make([]float64, p.Classes), backend: chosen}
	f, d, room := &m.fusion, p.X.Features(), (p.Classes+group-1)/group*group
	f.classes, f.stride = p.Classes, Padded(d)
	f.w, f.b, f.scores = make([]float64, room*f.stride), slices.Repeat([]float64{-math.MaxFloat64}, room), make([]float64, room)
	for k := range m.weights {
		m.weights[k].W = f.w[k*f.stride:][:d:f.stride]
	}
	m.defined = func(into linear.Scores, row int) linear.Scores { return Score(into, m.weights, m.x.Row(row)) }
	m.Bind(p)
	return m
}

// Bind implements [Scanner].
func (m *MulticlassScanner) Bind(p *data.Problem) {
	m.bind(p.X, p.Y, len(m.weights[0].W))
	m.fusion.class, m.block = p.Class[:len(p.Y)], max(1, m.block/p.Classes)
	Set(m, m.weights)
}

// Weights implements [Scanner].
func (m *MulticlassScanner) Weights() linear.Classifier { return m.weights }

// SetHyperplane implements [Scanner].
func (m *MulticlassScanner) SetHyperplane(k int, h linear.Hyperplane, _ []int32) bool {
	return m.note(k, m.set(m.backend, &m.weights[k], h))
}

// Apply implements [Scanner].
func (m *MulticlassScanner) Apply(step *linear.Step) bool {
	return m.note(step.Raise, m.add(m.backend, &m.weights[step.Raise], step.Size, step.Z)) &&
		m.note(step.Lower, m.add(m.backend, &m.weights[step.Lower], -step.Size, step.Z))
}

// note takes the terms of a hyperplane that has changed, and reports whether it is finite.
func (m *MulticlassScanner) note(k int, terms float64) bool {
	if m.terms[k], m.fusion.b[k] = terms, m.weights[k].B; linear.Finite(terms) {
		return true
	}
	m.terms[k] = math.Inf(1)
	return m.weights[k].Finite()
}

// doubt bounds the gap between a difference of two of the back end's scores and that of the defined ones, if the terms
// grow by so much. It is +Inf if a score could overflow.
func (m *MulticlassScanner) doubt(growth float64) float64 {
	terms := 0.0
	for _, t := range m.terms {
		if t > terms {
			terms = t
		}
	}
	// Twice the terms cover two scores, and keep their difference finite.
	terms = 2 * (terms + m.drift + growth)
	return RoundingBound(terms, m.fusion.features) + terms*(0x1p-52*(1<<classBits))
}

// Next implements [Scanner].
func (m *MulticlassScanner) Next(ctx context.Context, visits []int32, from int, t Trigger) (int, error) {
	f, doubt := &m.fusion, m.doubt(0)
	f.limit, f.most = t.MinScore+doubt, 0
	for visit := from; visit < len(visits); {
		f.order, f.count = visits[visit:], min(m.block, len(visits)-visit)
		passed, _ := m.backend.fuseMany(f)
		if err := m.pacer.Step(ctx, (passed+1)*f.classes*(f.features+visitWork)); err != nil {
			return visit, err
		}
		if visit += passed; passed == f.count {
			continue
		}
		row := int(visits[visit])
		own := int(f.class[row])
		m.scores = f.scores[:f.classes]
		// The defined scores must surely lead to the same verdict, rival and prediction.
		rival, gap := rivalOf(m.scores, own)
		if lead := m.scores[own] - m.scores[rival]; lead < t.MinScore-doubt && math.Abs(lead) > doubt && gap > doubt {
			return visit, nil
		}
		if m.scores = m.defined(m.scores, row); !m.scores.Finite() {
			return visit, overflow(row)
		} else if t.Fires(m.scores, own) {
			return visit, nil
		}
		visit++
	}
	return len(visits), nil
}

// Mistake implements [Scanner].
func (m *MulticlassScanner) Mistake(row int) *Mistake {
	m.mistake = mistakeOf(m.weights, m.scores, row, int(m.fusion.class[row]))
	return &m.mistake
}

// Fuse implements [Fuser].
func (m *MulticlassScanner) Fuse(ctx context.Context, visits []int32, u *FusedUpdates) (passed, made int, stopped bool, err error) {
	const mostDrifted = 1024
	f, growth := &m.fusion, m.begin(visits, m.block, u)
	if f.doubt = m.doubt(float64(f.most) * growth); !(growth < safeGrowth) || math.IsInf(f.doubt, 1) {
		return 0, 0, true, nil
	}
	f.limit, f.sure = u.MinScore+f.doubt, u.MinScore-f.doubt
	if passed, made = m.backend.fuseMany(f); u.Rate != 0 {
		for k := range m.weights {
			m.weights[k].B = f.b[k]
		}
		if m.drift, m.drifted = m.drift+float64(made)*growth, m.drifted+made; m.drifted > mostDrifted {
			m.drift, m.drifted = 0, 0
			Set(m, m.weights)
		}
	}
	return passed, made, passed < f.count, m.pacer.Step(ctx, passed*f.classes*(f.features+visitWork))
}

// Errors implements [Scanner].
func (m *MulticlassScanner) Errors(ctx context.Context, rows []int32, most int) (int, error) {
	return countFused(ctx, m, rows, most, math.IsInf(m.doubt(0), 1))
}
