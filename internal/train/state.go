package train

import (
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/scale"
)

// State is what a run needs, beside its settings and the result's weights, to go on as if it had never stopped.
type State struct {
	Updates     int64 // of all the runs so far
	DrawnEpochs int64 // whose order has come from the seed
	Scaler      *scale.Scaler
	// Running is the weights that updates are added to, in the scaler's units if there is one. It is nil if they
	// are just the result's weights.
	Running kernel.Classifier
	// Sums has one for each of Running, or is nil without an average. The mean is over AveragedVisits.
	Sums           []Sum
	AveragedVisits int64
}

// Weights returns new weights in the user's units: the mean if there is one, and otherwise the running ones.
func (s State) Weights() kernel.Classifier {
	weights := s.Running.Clone()
	for k, sum := range s.Sums {
		weights[k] = sum.mean(weights[k], s.AveragedVisits)
	}
	return rescale(weights, s.Scaler, nil)
}

// Gives reports whether weights are those of the state. Given weights that no update has touched were scaled to
// make the running ones, and not the other way round.
func (s State) Gives(weights kernel.Classifier) bool {
	folded, scaled := s.Weights(), rescale(weights, nil, s.Scaler)
	for k, w := range weights {
		if !w.Equal(folded[k]) && (s.AveragedVisits > 0 || !scaled[k].Equal(s.Running[k])) {
			return false
		}
	}
	return true
}

// rescale returns weights in one scaler's units as weights in another's. A nil scaler is the user's units.
func rescale(c kernel.Classifier, from, to *scale.Scaler) kernel.Classifier {
	c = c.Clone()
	for k := 0; k < len(c) && from != to; k++ {
		if from != nil {
			c[k] = from.Fold(c[k].W, c[k])
		}
		if to != nil {
			c[k] = to.Unfold(c[k])
		}
	}
	return c
}

// state changes nothing, and shares no weights with the learner.
func (l *learner) state() State {
	s := State{Updates: l.Prior.Updates + l.updates, Scaler: l.Scaler}
	if l.Order != Cyclic {
		s.DrawnEpochs = l.Prior.DrawnEpochs + l.epochs
	}
	for _, u := range l.units {
		if l.Scaler != nil || l.Average {
			s.Running = append(s.Running, u.trained().Clone())
		}
		if l.Average {
			s.Sums = append(s.Sums, Sum{u.sum.Weights.Clone(), u.sum.Visits})
			s.AveragedVisits = l.Prior.AveragedVisits + l.visits
		}
	}
	return s
}
