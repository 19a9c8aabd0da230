package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// kept is the weights in a pocket. Over sparse rows it copies only those that have changed since it last took some.
type kept struct {
	weights linear.Classifier
	update  int64   // that made them
	changed []int32 // with repeats; nil if any may have
}

// note takes each update.
func (k *kept) note(update *Event) {
	if update.Changed == nil || len(k.changed) > len(update.Weights[0].W)/8 {
		k.changed = nil
	} else if k.changed != nil {
		k.changed = append(k.changed, update.Changed...)
	}
}

// improve takes the weights of the last update that was noted.
func (k *kept) improve(at Counts, weights linear.Classifier, cost scan.Cost) *Event {
	if k.weights == nil {
		k.weights = weights.Clone()
	}
	for i, h := range weights {
		own := &k.weights[i]
		if own.B = h.B; k.changed == nil {
			copy(own.W, h.W)
		}
		for _, j := range k.changed {
			own.W[j] = h.W[j]
		}
	}
	event := &Event{Kind: Improved, Counts: at, Weights: k.weights, Cost: cost, Changed: k.changed, Since: k.update}
	k.changed, k.update = []int32{}, at.Updates
	return event
}
