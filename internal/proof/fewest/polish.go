package fewest

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// polish moves normal to the best point of one random line through it after another, and returns its
// errors. It moves on a tie too, which lets it cross plateaus.
func (s *job) polish(ctx context.Context, normal []float64, work float64) (errors int, err error) {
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
	return floats.Count(func(ys float64) bool { return ys <= 0 }, s.scores), nil
}

func (s *job) project(into, onto []float64) {
	for i := range into {
		into[i] = floats.Dot(s.rows.Row(i), onto)
	}
}

// bestStep returns the t between -limit and limit at which the fewest of scores + t*slopes are
// negative. That count changes only where one of them crosses zero.
func (s *job) bestStep(limit float64) float64 {
	s.gains, s.losses = s.gains[:0], s.losses[:0]
	for i, slope := range s.slopes {
		if math.Abs(s.scores[i]) < limit*math.Abs(slope) {
			t := -s.scores[i] / slope
			if slope > 0 {
				s.gains = append(s.gains, t)
			} else {
				s.losses = append(s.losses, t)
			}
		}
	}
	slices.Sort(s.gains)
	slices.Sort(s.losses)
	s.gains, s.losses = append(s.gains, limit), append(s.losses, limit)
	gains, losses := s.gains, s.losses
	best, most, right := 0.0, math.MinInt, 0
	for from := -limit; from < limit; {
		to := min(gains[0], losses[0], limit)
		if to-from > limit*1e-9 && right > most {
			best, most = from+(to-from)*(0.1+0.8*s.rng.Float64()), right
		}
		from = to
		switch {
		case len(gains) > 1 && gains[0] <= losses[0]:
			gains, right = gains[1:], right+1
		case len(losses) > 1:
			losses, right = losses[1:], right-1
		default:
			from = limit
		}
	}
	return best
}
