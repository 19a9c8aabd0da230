package kernel

import (
	"context"
	"math"
)

// Stride is a run of fixed increments that nobody is watching, made without leaving the back end.
type Stride struct {
	MinScore       float64
	Step, BiasStep float64 // at a mistake, w += Step*y*x and b += BiasStep*y
	Most           int64   // updates
}

// Learn visits a block of order, and makes the stride's updates. It returns how far it got and how many it made.
// It stops before a row whose score is in doubt, or that would be one update too many; and then more is false, and
// that row is for [Plane.Next].
func (p *Plane) Learn(ctx context.Context, order []int32, s Stride) (passed, made int, more bool, err error) {
	count := min(p.block, len(order))
	most := int(min(s.Most, int64(count)))
	// One slack must hold for all the weights on the way. No update raises the bound by more than growth, and
	// one this small cannot make a weight overflow.
	growth := s.Step * p.squaredReach
	slack := slackOf(p.bound+float64(most)*growth, p.x.features)
	if !(growth < 0x1p900) || math.IsInf(slack, 1) {
		return 0, 0, false, nil
	}
	passed, made, p.weights.B = p.backend.learn(
		p.x.values, p.y, order, p.weights.W, p.weights.B, s.MinScore+slack, count, p.ahead, s.MinScore-slack, s.Step, s.BiasStep, most)
	if made > 0 && s.Step != 0 {
		p.Set(p.weights)
	}
	return passed, made, passed == count, p.pacer.Step(ctx, passed*(p.x.features+visitWork))
}

// Errors counts the errors among the rows in order, up to most.
func (p *Plane) Errors(ctx context.Context, order []int32, most int) (errors int, err error) {
	for len(order) > 0 && (errors < most || p.mayOverflow()) {
		// A stride with no step only counts.
		passed, sure, more, err := p.Learn(ctx, order, Stride{Most: int64(most - errors)})
		if errors += sure; err == nil && !more {
			if passed, err = p.Next(ctx, order, passed, Trigger{ErrorsOnly: true}); passed < len(order) {
				passed, errors = passed+1, errors+1
			}
		}
		if err != nil {
			return 0, err
		}
		order = order[passed:]
	}
	return min(errors, most), nil
}
