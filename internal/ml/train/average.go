package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Sum is a hyperplane's weights, added up after each visit, but for the present ones at every visit past Visits.
// They change only at updates, so each is added once, times the number of visits that it lasted.
type Sum struct {
	linear.Hyperplane
	Visits int64
}

// extend brings the sum up to so many visits, over which the weights have been h.
func (s *Sum) extend(h linear.Hyperplane, visits int64) {
	scan.Add(&s.Hyperplane, float64(visits-s.Visits), h, nil)
	s.Visits = visits
}

// mean returns the mean over so many visits, the last of which had the weights h. It leaves the sum as it is.
func (s Sum) mean(h linear.Hyperplane, visits int64) linear.Hyperplane {
	s.Hyperplane = s.Clone()
	return s.meanInPlace(h, visits)
}

func (s Sum) meanInPlace(h linear.Hyperplane, visits int64) linear.Hyperplane {
	s.extend(h, visits)
	for j := range s.W {
		s.W[j] /= float64(visits)
	}
	s.B /= float64(visits)
	return s.Hyperplane
}

// averaged brings a hyperplane's sum up to date before a step changes it.
type averaged struct {
	weights
	state *State
}

func (a averaged) Apply(step *linear.Step) bool {
	visits := a.state.Earlier.Visits + a.state.Visits - 1
	for k, size := range step.Changes {
		if sum := &a.state.Sums[k]; step.At == nil {
			sum.extend(a.Weights()[k], visits)
		} else {
			// That would take a pass over all the weights. Take the step back for the visits that came before it.
			sum.AddAt(-size*float64(visits-sum.Visits), step.Z, step.At)
		}
	}
	return a.weights.Apply(step)
}
