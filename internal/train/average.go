package train

import "github.com/perceptron/perceptron/internal/kernel"

// average sums the weights after every visit. They change only at updates, so each
// is added once, times the number of visits that it lasted.
type average struct {
	sum    kernel.Weights
	visits int64 // that the sum covers
}

func newAverage(features int) *average {
	return &average{sum: kernel.Weights{W: make([]float64, features)}}
}

// catchUp extends the sum to so many visits, over which the weights have been w.
func (a *average) catchUp(w kernel.Weights, visits int64) {
	addScaled(&a.sum, float64(visits-a.visits), w)
	a.visits = visits
}

// mean returns new weights: the mean over all the visits so far.
func (u *unit) mean(visits int64) kernel.Weights {
	if visits == 0 {
		return u.plane.Weights().Clone()
	}
	u.average.catchUp(u.trained(), visits)
	mean := u.average.sum.Clone()
	for j := range mean.W {
		mean.W[j] /= float64(visits)
	}
	mean.B /= float64(visits)
	return u.inUserUnits(mean).Clone()
}
