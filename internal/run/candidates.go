package run

import (
	"math"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
)

// Candidate is an averaged perceptron in shuffled order, with a least score of 1.
//
// That is stochastic descent on the hinge loss, in which rate times epochs plays the part of a support vector machine's
// C. So candidates that stop at several epochs of one run are a path from strong regularization to weak, at the cost of
// that one run.
type Candidate struct {
	Standardize bool
	Lift
	Rate   float64
	Epochs int64
}

// Candidates returns some that suit the shape of a fitted specification's rows, from the plainest on. They depend on no
// label, but for its weight.
func (s *Spec) Candidates() (candidates []Candidate, _ error) {
	p, err := s.Data.Problem(s.Labeling)
	if err == nil {
		p, err = p.View(s.Split.Training).Weigh(s.ClassWeight)
	}
	if err != nil {
		return nil, fault.At(fault.Data, err)
	}
	rows, features, indicators := len(p.Rows), s.Map.Len(), s.indicators()
	most := int64(min(40, max(6, 160_000/rows))) // Many rows need fewer epochs.
	few, some := max(1, most/10), max(2, most*3/10)
	// add takes the score that an update adds to its own row, on average, and the mean squared norm of the rows.
	add := func(c Candidate, gain, size float64, epochs ...int64) {
		c.Rate = feature.Round(gain/size/(p.TotalWeight()/float64(rows)), 2)
		for i := 0; i < len(epochs) && c.Rate > 0 && !math.IsInf(c.Rate, 0); i++ {
			c.Epochs = epochs[i]
			candidates = append(candidates, c)
		}
	}
	plain, marked, mostlyZeros := sizesOf(p, indicators)
	// Counts of words would be worse for scaling, and too many to measure distances in.
	words := features > 512 && mostlyZeros
	scaled := features - count(indicators)
	if scaled == 0 || words && indicators == nil && p.X.Sparse() {
		add(Candidate{}, 0.3, plain, few, some, most)
		add(Candidate{}, 3, plain, some, most)
	} else {
		add(Candidate{Standardize: true}, 0.3, marked+float64(scaled), few, some, most)
		add(Candidate{Standardize: true}, 3, marked+float64(scaled), most)
		add(Candidate{}, 3, plain, some) // Features in one unit can be better as they are.
	}
	// A curved boundary has at most so many weights for a class, and a few rows for each of them where there are enough.
	const mostLifted, fewestBumps, rowsEach, mostValues, mostInputs = 512, 256, 4, 1 << 26, 2048
	room := min(mostLifted, mostValues/s.Data.X.Rows())
	if monomials := feature.Size(features, 2); scaled > 0 && monomials <= float64(min(room, rows/rowsEach)) && !s.Map.Wide() {
		add(Candidate{Standardize: true, Lift: Lift{Degree: 2}}, 0.5, monomials+1, some, most)
	}
	if !words && !s.Map.Wide() && features <= mostInputs && room >= fewestBumps/4 {
		bumps := min(room, rows, max(fewestBumps, rows/rowsEach))
		add(Candidate{Standardize: true, Lift: Lift{Bumps: bumps}}, 2, float64(bumps+1), some, most)
	}
	if candidates == nil {
		return nil, fault.Invalid(fault.Data, "the weights of the rows are too large or too small for any rate")
	}
	return candidates, nil
}

// sizesOf returns the mean squared norm of the rows, and that of just their marked features, each with a 1 for the bias.
func sizesOf(p *data.Problem, marks []bool) (all, marked float64, mostlyZeros bool) {
	nonZeros, n := 0, float64(len(p.Rows))
	for _, row := range p.Rows {
		x := p.X.Vector(int(row))
		for k, v := range x.Values {
			if v == 0 {
				continue
			}
			all, nonZeros = all+float64(v*v), nonZeros+1
			if marks != nil && marks[x.Index(k)] {
				marked++
			}
		}
	}
	return 1 + all/n, 1 + marked/n, 8*float64(nonZeros) < n*float64(p.X.Features())
}
