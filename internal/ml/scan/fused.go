package scan

import (
	"context"
	"math"
)

// FusedUpdates is fixed increments that are made without leaving the back end, which is nearly twice as fast at 20
// to 100 features.
type FusedUpdates struct {
	MinScore       float64
	Step, BiasStep float64 // at a mistake, w += Step*y*x and b += BiasStep*y
	Most           int64   // updates
}

// Fuse makes the updates of up to a block of visits, and returns how many rows it passed and how many updates it
// made. It stops before a row whose score is in doubt, or that would be one update too many. Then stopped is set,
// and that row is for Next.
func (s *BinaryScanner) Fuse(ctx context.Context, visits []int32, u FusedUpdates) (passed, made int, stopped bool, err error) {
	count, h := min(s.block, len(visits)), &s.weights[0]
	most := int(min(u.Most, int64(count)))
	// One rounding bound must hold for all the weights on the way. No update raises the terms by more than growth,
	// and one this small cannot make a weight overflow.
	growth := u.Step * s.squaredNormBound
	bound := roundingBound(s.termsBound+float64(most)*growth, s.x.Features())
	if !(growth < 0x1p900) || math.IsInf(bound, 1) {
		return 0, 0, true, nil
	}
	passed, made, h.B = s.backend.fuse(
		s.x.Values(), s.y, visits, h.W, h.B, u.MinScore+bound, count, s.ahead, u.MinScore-bound, u.Step, u.BiasStep, most)
	if made > 0 && u.Step != 0 {
		s.Set(*h)
	}
	return passed, made, passed < count, s.pacer.Step(ctx, passed*(s.x.Features()+visitWork))
}

// Errors implements [Scanner].
func (s *BinaryScanner) Errors(ctx context.Context, rows []int32, most int) (errors int, err error) {
	for len(rows) > 0 && (errors < most || s.mayOverflow()) {
		// Updates with no step only count.
		passed, certain, stopped, err := s.Fuse(ctx, rows, FusedUpdates{Most: int64(most - errors)})
		errors += certain
		if err == nil && stopped {
			if passed, err = s.Next(ctx, rows, passed, Trigger{ErrorsOnly: true}); passed < len(rows) {
				passed, errors = passed+1, errors+1
			}
		}
		if err != nil {
			return 0, err
		}
		rows = rows[passed:]
	}
	return min(errors, most), nil
}
