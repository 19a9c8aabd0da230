package scan

import "github.com/perceptron/perceptron/internal/ml/linear"

// ByFeature is a copy of the weights of many classes, with those of one feature together. The scores of a sparse row
// are then one vector addition for each of its values, and have the defined bits. Any number of goroutines may score.
type ByFeature struct {
	of      linear.Classifier
	weights []float64
	written []bool // whether a class has ever been copied
}

// NewByFeature returns a copy of c, and keeps c for its biases.
func NewByFeature(c linear.Classifier) *ByFeature {
	b := newByFeature(c)
	for k := range c {
		b.follow(k, nil)
	}
	return b
}

// newByFeature takes weights that are all 0.
func newByFeature(c linear.Classifier) *ByFeature {
	return &ByFeature{c, linear.Allocate[float64](len(c)*len(c[0].W) + widest), make([]bool, len(c))}
}

// follow copies the weights of class k at some indices, or at all if at is nil.
func (b *ByFeature) follow(k int, at []int32) {
	w, classes, written := b.of[k].W, len(b.of), b.written[k]
	for _, j := range at {
		b.weights[int(j)*classes+k] = w[j]
	}
	// At first the zeros are in place, and to visit them would take long.
	for j := 0; at == nil && j < len(w); j++ {
		if w[j] != 0 || written {
			b.weights[j*classes+k] = w[j]
		}
	}
	b.written[k] = true
}

// Score is [linear.Classifier.ScoreOf] for a sparse row.
func (b *ByFeature) Score(into linear.Scores, x linear.Vector) linear.Scores {
	classes := len(b.of)
	if cap(into) < Padded(classes) {
		into = PaddedZeros(classes)
	}
	into = into[:classes]
	clear(into[:Padded(classes)])
	chosen.sumRows(into, b.weights, x.Indices, x.Values[:len(x.Indices)])
	for k := range into {
		into[k] += b.of[k].B
	}
	return into
}
