package evaluate

import (
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Predictor classifies rows. It is for one goroutine.
type Predictor struct {
	classifier linear.Classifier
	scores     linear.Scores // of the last row
	// norms[a][b] is that of class a's weights less class b's. A row of it is made when it is first needed.
	norms [][]linear.Norm
}

// Prediction is what a classifier makes of a row. Its score and distance are those of the positive class of two,
// and of the predicted class of more.
type Prediction struct {
	Class    int
	Score    float64
	Distance float64 // not finite if there is no boundary
}

// NewPredictor returns a predictor with the weights c, which must not change.
func NewPredictor(c linear.Classifier) *Predictor {
	return &Predictor{classifier: c, norms: make([][]linear.Norm, c.Classes())}
}

// Predict classifies x, and reports whether its scores are finite.
func (p *Predictor) Predict(x []float64) (Prediction, bool) {
	p.scores = p.classifier.Score(p.scores, x)
	class := p.scores.Predict()
	shown := class
	if p.classifier.Index(class) == linear.None {
		shown = 1
	}
	return Prediction{class, p.scores[shown], p.depth(shown)}, p.scores.Finite()
}

// depth returns the least signed distance from the row last scored to a boundary between class and another.
func (p *Predictor) depth(class int) float64 {
	least := math.Inf(1)
	for k, norm := range p.normsOf(class) {
		// Classes with the same weights have no boundary, and NaN is never less.
		if distance := norm.Distance(p.scores[class] - p.scores[k]); distance < least {
			least = distance
		}
	}
	return least
}

func (p *Predictor) normsOf(class int) []linear.Norm {
	if p.norms[class] == nil {
		gap := linear.Hyperplane{W: make([]float64, len(p.classifier[0].W))}
		for other := range p.norms {
			clear(gap.W)
			step := linear.Step{Size: 1, Raise: p.classifier.Index(class), Lower: p.classifier.Index(other)}
			for k, sign := range step.Changes {
				gap.Add(sign, p.classifier[k])
			}
			p.norms[class] = append(p.norms[class], linear.NormOf(gap.W))
		}
	}
	return p.norms[class]
}
