package evaluate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/kernel"
)

// Predictor classifies rows. It is for one goroutine.
type Predictor struct {
	classifier kernel.Classifier
	scores     []float64
	// norms[a][b] is that of class a's weights less class b's. A row of it is made
	// when it is first needed.
	norms [][]kernel.Norm
}

// Prediction is what a classifier makes of a row.
type Prediction struct {
	Class    int
	Score    float64
	Distance float64 // not finite if there is no boundary
}

// NewPredictor returns a predictor with the weights c, which must not change.
func NewPredictor(c kernel.Classifier) *Predictor {
	p := &Predictor{classifier: c, scores: make([]float64, len(c)), norms: make([][]kernel.Norm, len(c))}
	if len(c) == 1 {
		p.norms[0] = []kernel.Norm{kernel.NormOf(c[0].W)}
	}
	return p
}

// Predict classifies x, and reports whether its scores are finite.
func (p *Predictor) Predict(x []float64) (Prediction, bool) {
	class, finite := p.classifier.Predict(x, p.scores)
	if len(p.scores) == 1 {
		return Prediction{class, p.scores[0], p.norms[0][0].Distance(p.scores[0])}, finite
	}
	return Prediction{class, p.scores[class], p.depth(class)}, finite
}

// depth returns the least signed distance from the row last scored to a boundary
// between class and another.
func (p *Predictor) depth(class int) float64 {
	if p.norms[class] == nil {
		own := p.classifier[class].W
		gap := make([]float64, len(own))
		for _, other := range p.classifier {
			p.norms[class] = append(p.norms[class], kernel.NormOf(floats.SubTo(gap, own, other.W)))
		}
	}
	least := math.Inf(1)
	for k, s := range p.scores {
		// Classes with the same weights have no boundary, and NaN is never less.
		if distance := p.norms[class][k].Distance(p.scores[class] - s); distance < least {
			least = distance
		}
	}
	return least
}
