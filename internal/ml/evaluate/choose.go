package evaluate

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/seeds"
)

// MaxCandidates is the most that a [Contest] can compare.
const MaxCandidates = 64

// Contest is the out-of-fold errors of some candidates, from the plainest on.
type Contest struct {
	Problem *data.Problem // whose weights say what an error costs
	Groups  [][]int32
	// Wrong has for each row of the matrix a bit for each candidate that got it wrong. Entered has a bit for each that
	// has a prediction for every row.
	Wrong   []uint64
	Entered uint64
}

// Estimate is the share of errors that the choice of a candidate can be expected to make on new rows.
type Estimate struct {
	Share, Low, High float64   // the last two are an interval of 95%
	Weighted         float64   // the share of their weight
	ByClass          []float64 // NaN for a class with no rows
}

// pattern is the rows of a class that the same candidates get wrong.
type pattern struct {
	wrong uint64
	class int32
}

// tally sums up some rows of one pattern.
type tally struct{ rows, weight, squares float64 }

func (t *tally) add(weight, times float64) {
	t.rows, t.weight, t.squares = t.rows+times, t.weight+float64(weight*times), t.squares+float64(float64(weight*weight)*times)
}

// choose returns the plainest candidate that is within a row or half a standard error of the best, on rows of some
// patterns. The error is that of the difference, so it comes only from the rows on which the two disagree.
func choose(entered uint64, patterns []pattern, tallies []tally) int {
	var costs, variances [MaxCandidates]float64
	var all tally
	for i, p := range patterns {
		all.join(tallies[i])
		for wrong := p.wrong; wrong != 0; wrong &= wrong - 1 {
			costs[bits.TrailingZeros64(wrong)] += tallies[i].weight
		}
	}
	best := bits.TrailingZeros64(entered)
	for k, cost := range costs {
		if entered>>k&1 != 0 && cost < costs[best] {
			best = k
		}
	}
	for i, p := range patterns {
		for differ := (p.wrong ^ -(p.wrong >> best & 1)) & (1<<best - 1); differ != 0; differ &= differ - 1 {
			variances[bits.TrailingZeros64(differ)] += tallies[i].squares
		}
	}
	for k := range best {
		if entered>>k&1 != 0 && costs[k] <= costs[best]+max(all.weight/all.rows, math.Sqrt(variances[k])/2) {
			return k
		}
	}
	return best
}

// Decide chooses a candidate, and estimates its errors.
//
// The winner's own count flatters it. So the choice is made again on each of many bootstrap samples of the groups, and
// judged on the groups which that sample has left out (Tsamardinos, Greasidou and Borboudakis, 2018).
func (c *Contest) Decide(ctx context.Context, seed uint64) (winner int, e Estimate, err error) {
	const leastSamples, mostSamples, mostDraws = 200, 1000, 1 << 19
	p := c.Problem
	patterns, patternOf := c.patterns()
	all, heaviest := make([]tally, len(patterns)), 0.0
	for _, row := range p.Rows {
		heaviest = max(heaviest, p.WeightOf(int(row)))
	}
	// add counts a group so many times. Its weights are scaled so that their squares cannot overflow.
	add := func(to []tally, rows []int32, times float64) {
		for _, row := range rows {
			to[patternOf[row]].add(p.WeightOf(int(row))/heaviest, times)
		}
	}
	add(all, p.Rows, 1)
	samples := make([]sample, min(mostSamples, max(leastSamples, mostDraws/len(p.Rows))))
	const shares = 20
	err = pace.Each(ctx, pace.Workers(shares), shares, func(share int) error {
		rng, drawn := seeds.Bootstrap.Job(seed, int64(share)), make([]int32, len(c.Groups))
		in, out := make([]tally, len(patterns)), make([]tally, len(patterns))
		for i := share; i < len(samples) && ctx.Err() == nil; i += shares {
			clear(drawn)
			clear(in)
			clear(out)
			for range drawn {
				drawn[rng.IntN(len(drawn))]++
			}
			sides := [2][]tally{out, in}
			for g, times := range drawn {
				add(sides[min(times, 1)], c.Groups[g], float64(max(times, 1)))
			}
			samples[i] = judge(choose(c.Entered, patterns, in), p.Classes, patterns, out)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return 0, e, err
	}
	return choose(c.Entered, patterns, all), estimate(samples, len(p.Rows)), nil
}

func (c *Contest) patterns() (patterns []pattern, patternOf []int32) {
	index, patternOf := map[pattern]int32{}, make([]int32, len(c.Wrong))
	for _, row := range c.Problem.Rows {
		p := pattern{c.Wrong[row] & c.Entered, c.Problem.Class[row]}
		i, known := index[p]
		if !known {
			i, patterns = int32(len(patterns)), append(patterns, p)
			index[p] = i
		}
		patternOf[row] = i
	}
	return patterns, patternOf
}

// sample is, for each class, the rows that a bootstrap sample has left out and the errors among them.
type sample struct{ all, wrong []tally }

func judge(candidate, classes int, patterns []pattern, tallies []tally) sample {
	s := sample{make([]tally, classes), make([]tally, classes)}
	for i, p := range patterns {
		if s.all[p.class].join(tallies[i]); p.wrong>>candidate&1 != 0 {
			s.wrong[p.class].join(tallies[i])
		}
	}
	return s
}

func (t *tally) join(other tally) { t.rows, t.weight = t.rows+other.rows, t.weight+other.weight }

func estimate(samples []sample, rows int) (e Estimate) {
	classes := len(samples[0].all)
	total := sample{make([]tally, classes), make([]tally, classes)}
	var all, wrong tally
	var shares []float64
	for _, s := range samples {
		var own, errors tally
		for k := range classes {
			own.join(s.all[k])
			errors.join(s.wrong[k])
			total.all[k].join(s.all[k])
			total.wrong[k].join(s.wrong[k])
		}
		if own.rows > 0 {
			shares = append(shares, errors.rows/own.rows)
		}
		all.join(own)
		wrong.join(errors)
	}
	e.Share, e.Weighted = wrong.rows/all.rows, wrong.weight/all.weight
	for k := range classes {
		e.ByClass = append(e.ByClass, total.wrong[k].rows/total.all[k].rows)
	}
	// With few errors every sample may agree, so the interval is at least Wilson's for so many rows.
	slices.Sort(shares)
	low, high := wilson(e.Share, float64(rows))
	e.Low, e.High = min(low, shares[len(shares)/40]), max(high, shares[len(shares)-1-len(shares)/40])
	return e
}

func wilson(share, n float64) (low, high float64) {
	const zz = 1.96 * 1.96
	middle, radius := share+zz/2/n, math.Sqrt(zz*(float64(share*(1-share))/n+zz/4/n/n))
	return max(0, min(share, (middle-radius)/(1+zz/n))), min(1, max(share, (middle+radius)/(1+zz/n)))
}
