package fewest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// polish moves normal to the best point of one random line through it after another, and returns the worth of its
// errors. It moves on a tie too, which lets it cross plateaus.
func (s *job) polish(ctx context.Context, normal []float64, work float64) (errors float64, err error) {
	n := s.rows.Rows()
	if s.scores == nil {
		s.scores, s.slopes = make([]float64, n), make([]float64, n)
	}
	s.project(s.scores, normal)
	direction := make([]float64, len(normal))
	for ; work > 0; work -= 3 * s.epochWork() {
		if err := s.pacer.Step(ctx, 4*n*(len(normal)+visitWork)); err != nil {
			return 0, err
		}
		for j := range direction {
			direction[j] = s.rng.NormFloat64()
		}
		s.project(s.slopes, direction)
		step := s.bestStep(floats.Norm(normal, 2) / floats.Norm(direction, 2) / 8)
		floats.AddScaled(normal, step, direction)
		floats.AddScaled(s.scores, step, s.slopes)
	}
	for i, ys := range s.scores {
		if ys <= 0 {
			errors += s.worth[i]
		}
	}
	return errors, nil
}

func (s *job) project(into, onto []float64) {
	for i := range into {
		into[i] = floats.Dot(s.rows.Row(i), onto)
	}
}

// crossing is a point of a line at which a row turns right, and gains its worth, or turns wrong.
type crossing struct{ at, gain float64 }

// bestStep returns the t between -limit and limit at which the negative ones of scores + t*slopes are worth least. That
// changes only where one of them crosses zero.
func (s *job) bestStep(limit float64) float64 {
	s.crossings = s.crossings[:0]
	for i, slope := range s.slopes {
		if math.Abs(s.scores[i]) < limit*math.Abs(slope) {
			s.crossings = append(s.crossings, crossing{-s.scores[i] / slope, math.Copysign(s.worth[i], slope)})
		}
	}
	slices.SortFunc(s.crossings, func(a, b crossing) int { return cmp.Compare(a.at, b.at) })
	best, most, right, from := 0.0, math.Inf(-1), 0.0, -limit
	for _, c := range append(s.crossings, crossing{at: limit}) {
		if c.at-from > limit*1e-9 && right > most {
			best, most = from+(c.at-from)*(0.1+0.8*s.rng.Float64()), right
		}
		from, right = c.at, right+c.gain
	}
	return best
}
