package train

import "github.com/perceptron/perceptron/internal/kernel"

// Sum is a hyperplane's weights, added up after each of so many visits. They change only at updates, so each is
// added once, times the number of visits that it lasted.
type Sum struct {
	kernel.Weights
	Visits int64
}

// extend brings the sum up to so many visits, over which the weights have been w.
func (s *Sum) extend(w kernel.Weights, visits int64) {
	addScaled(&s.Weights, float64(visits-s.Visits), w)
	s.Visits = visits
}

// mean returns the mean over so many visits, the last of which had the weights w. It leaves the sum as it is.
func (s Sum) mean(w kernel.Weights, visits int64) kernel.Weights {
	if visits == 0 {
		return w
	}
	s.Weights = s.Clone()
	s.extend(w, visits)
	for j := range s.W {
		s.W[j] /= float64(visits)
	}
	s.B /= float64(visits)
	return s.Weights
}
