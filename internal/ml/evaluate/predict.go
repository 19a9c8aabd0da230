package evaluate

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Predictor classifies rows. It is for one goroutine, but each copy of it may have its own.
type Predictor struct {
	classifier linear.Classifier
	scores     linear.Scores // of the last row
	block      []float64     // the memory of ScoreRows
	// norms[a][b] is that of class a's weights less class b's. A row of it is made when it is first needed. It is
	// nil if they would take too long, and then there are no distances.
	norms []atomic.Pointer[[]linear.Norm]
	// With many classes, byFeature repays its making once the values of sparse rows have passed a share of the features.
	byFeature func() *scan.ByFeature
	values    *atomic.Int64
}

// hasNorms reports whether the norms of all pairs of classes are quick enough to work out.
func hasNorms(hyperplanes, features int) bool { return hyperplanes*hyperplanes*features <= 1<<28 }

// Prediction is what a classifier makes of a row. Its score and distance are those of the positive class of two,
// and of the predicted class of more.
type Prediction struct {
	Class    int
	Score    float64
	Distance float64 // not finite if there is no boundary
}

// NewPredictor returns a predictor with the weights c, which must not change.
func NewPredictor(c linear.Classifier) *Predictor {
	p := &Predictor{classifier: c, values: new(atomic.Int64)}
	p.byFeature = sync.OnceValue(func() *scan.ByFeature { return scan.NewByFeature(c) })
	if hasNorms(len(c), len(c[0].W)) {
		p.norms = make([]atomic.Pointer[[]linear.Norm], c.Classes())
	}
	return p
}

// Copy returns a predictor that shares with p all that it works out about the weights.
func (p Predictor) Copy() *Predictor {
	p.scores, p.block = nil, nil
	return &p
}

// Score returns the scores of x, which are valid until the next call.
func (p *Predictor) Score(x linear.Vector) linear.Scores {
	c, enough := p.classifier, int64(len(p.classifier[0].W)/2)
	switch {
	case x.Indices != nil && len(c) > 1 && (p.values.Load() > enough || p.values.Add(int64(len(x.Values))) > enough):
		p.scores = p.byFeature().Score(p.scores, x)
	case x.Indices == nil:
		p.scores = scan.Score(p.scores, c, x.Values)
	default:
		p.scores = c.ScoreOf(p.scores, x)
	}
	return p.scores
}

// ScoreRows is like [scan.ScoreRows], and quicker on sparse rows of many classes. The scores are valid until the next call.
func (p *Predictor) ScoreRows(x *linear.Matrix, rows []int32) []float64 {
	if !x.Sparse() || len(p.classifier) == 1 {
		p.block = scan.ScoreRows(p.block, p.classifier, x, rows)
		return p.block
	}
	p.block = p.block[:0]
	for _, row := range rows {
		p.block = append(p.block, p.Score(x.Vector(int(row)))...)
	}
	return p.block
}

// Predict classifies the row that was last scored.
func (p *Predictor) Predict() Prediction {
	class := scan.Predict(p.scores)
	shown := class
	if p.classifier.Index(class) == linear.None {
		shown = 1
	}
	return Prediction{class, p.scores[shown], p.depth(shown)}
}

// depth returns the least signed distance from the row last scored to a boundary between class and another.
func (p *Predictor) depth(class int) float64 {
	least := math.Inf(1)
	for k, norm := range p.normsOf(class) {
		if k == class {
			continue
		}
		// Classes with the same weights have no boundary, and NaN is never less.
		if distance := norm.Distance(p.scores[class] - p.scores[k]); distance < least {
			least = distance
		}
	}
	return least
}

func (p *Predictor) normsOf(class int) []linear.Norm {
	if p.norms == nil {
		return nil
	} else if known := p.norms[class].Load(); known != nil {
		return *known
	}
	c, norms := p.classifier, make([]linear.Norm, len(p.norms))
	var gap linear.Hyperplane
	for other := range norms {
		switch known := p.norms[other].Load(); {
		case other == class:
		case known != nil:
			norms[other] = (*known)[class]
		case len(c) == 1:
			norms[other] = linear.NormOf(c[0].W)
		default:
			gap.W = append(gap.W[:0], c[class].W...)
			gap.Add(-1, c[other])
			norms[other] = linear.NormOf(gap.W)
		}
	}
	p.norms[class].Store(&norms)
	return norms
}
