package train

import "github.com/perceptron/perceptron/internal/ml/linear"

// Sum is a hyperplane's weights, added up after each of so many visits. They change only at updates, so each is
// added once, times the number of visits that it lasted.
type Sum struct {
	linear.Hyperplane
	Visits int64
}

// extend brings the sum up to so many visits, over which the weights have been h.
func (s *Sum) extend(h linear.Hyperplane, visits int64) {
	s.Add(float64(visits-s.Visits), h)
	s.Visits = visits
}

// mean returns the mean over so many visits, the last of which had the weights h. It leaves the sum as it is.
func (s Sum) mean(h linear.Hyperplane, visits int64) linear.Hyperplane {
	s.Hyperplane = s.Clone()
	s.extend(h, visits)
	for j := range s.W {
		s.W[j] /= float64(visits)
	}
	s.B /= float64(visits)
	return s.Hyperplane
}

// averaged adds a hyperplane to its sum before a step changes it.
type averaged struct {
	weights
	state *State
}

func (a averaged) Apply(step *linear.Step) bool {
	for k := range step.Changes {
		a.state.Sums[k].extend(a.Weights()[k], a.state.Earlier.Visits+a.state.Visits-1)
	}
	return a.weights.Apply(step)
}
