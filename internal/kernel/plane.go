package kernel

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/pace"
)

const (
	// blockValues bounds the values that one call into assembly reads. Assembly
	// cannot be preempted, so this bounds the wait for a cancel or for the
	// garbage collector to some tens of microseconds.
	blockValues = 1 << 17
	// prefetchValues is how far ahead of the scan rows are fetched: 16 KiB.
	prefetchValues = 1 << 11
	// visitWork is what a visit costs beside its features, counted in features.
	visitWork = 16
)

// A Trigger says which rows a scan stops at.
type Trigger struct {
	// MinScore stops it at rows with y*s <= MinScore. Zero gives the mistakes.
	MinScore float64
	// ErrorsOnly passes over a positive row with s = MinScore, which at zero
	// leaves the errors.
	ErrorsOnly bool
}

// Fires reports whether a row with label y and score s sets off the trigger.
func (t Trigger) Fires(y int8, s float64) bool {
	ys := float64(y) * s
	return ys < t.MinScore || ys == t.MinScore && (y < 0 || !t.ErrorsOnly)
}

// Plane is weights bound to the labelled rows that they score. It is the one
// door to the unchecked back ends, and is for one goroutine.
type Plane struct {
	x       *Matrix
	y       []int8
	weights Weights // W is padded
	// slack bounds the gap between a row's score and its sum in any other order.
	// It is +Inf when some sum could overflow.
	slack float64
	// bound is at least the sum of magnitudes in any row's score, and squaredReach the squared norm of any z.
	bound, squaredReach float64
	block, ahead        int // blockValues and prefetchValues, in rows
	backend             *backend
	pacer               pace.Pacer
}

// NewPlane returns zero weights for the rows x with labels y, each -1 or +1.
// Neither may change while the plane is in use.
func NewPlane(x *Matrix, y []int8) *Plane {
	if len(y) != x.Rows() {
		panic("kernel: labels do not match rows")
	}
	p := &Plane{
		x: x, y: y,
		weights:      Weights{W: padded(x.features)},
		block:        max(1, blockValues/x.features),
		ahead:        max(1, prefetchValues/x.features),
		backend:      chosen,
		squaredReach: dot(x.reach, x.reach) + 1,
	}
	p.setSlack(0)
	return p
}

// Weights returns the current weights. They belong to the plane, and change at
// the next Set or Add.
func (p *Plane) Weights() Weights { return p.weights }

// Set copies w in, and reports whether all of it is finite.
func (p *Plane) Set(w Weights) bool {
	copy(p.weights.W, w.W[:p.x.features])
	p.weights.B = w.B
	reach := 0.0
	for j, wj := range p.weights.W {
		reach += math.Abs(wj) * p.x.reach[j]
	}
	return p.setSlack(reach)
}

// Add does w[j] += u*x[j] and b += db, and reports whether the weights are
// still finite.
func (p *Plane) Add(u float64, x []float64, db float64) bool {
	p.weights.B += db
	return p.setSlack(p.backend.add(p.weights.W, x[:p.x.features], p.x.reach, u))
}

// setSlack takes the sum of |w[j]| * reach[j], and reports whether the weights
// are finite.
func (p *Plane) setSlack(reach float64) bool {
	p.bound = reach + math.Abs(p.weights.B)
	p.slack = slackOf(p.bound, p.x.features)
	return !p.mayOverflow() || p.weights.Finite()
}

// slackOf takes a bound on the sum of magnitudes in any row's score.
//
// A sum of d+1 rounded terms, in any order and fused or not, is within about
// (d+1) * 2^-53 of that bound from the true value, so two such sums are within
// twice that of each other. The slack doubles it again, to cover the rounding of
// the bound and of the comparisons, and adds a constant for products that
// underflow.
func slackOf(bound float64, features int) float64 {
	if bound < math.MaxFloat64/2 {
		return bound*(float64(features+2)*0x1p-51) + 0x1p-1000
	}
	return math.Inf(1)
}

// Slack bounds the gap between a row's score and its true value, and any other sum of its
// terms.
func (p *Plane) Slack() float64 { return p.slack }

// Rough is like Next for the mistakes, by the vector sum alone, and also returns that y*s. It is
// for searches that need not agree from one CPU to another.
func (p *Plane) Rough(order []int32, from int) (visit int, ys float64) {
	for visit = from; visit < len(order); {
		count := min(p.block, len(order)-visit)
		passed, ys := p.backend.scan(p.x.values, p.y, order[visit:], p.weights.W, p.weights.B, 0, count, p.ahead)
		if visit += passed; passed < count {
			return visit, ys
		}
	}
	return visit, 0
}

// mayOverflow reports that a count must not stop early, or it could hide a score
// that is not finite.
func (p *Plane) mayOverflow() bool { return math.IsInf(p.slack, 1) }

// estimate returns y*s of the first row of order, to within the slack.
func (p *Plane) estimate(order []int32) float64 {
	_, ys := p.backend.scan(p.x.values, p.y, order, p.weights.W, p.weights.B, math.Inf(1), 1, p.ahead)
	return ys
}

// Score returns the score of a row, or a fault if it is not finite.
func (p *Plane) Score(row int) (float64, error) {
	s := p.weights.Score(p.x.Row(row))
	if !Finite(s) {
		return 0, fault.NotFinite(row, "the score")
	}
	return s, nil
}

// Next returns the first visit at or after from whose row, order[visit], sets
// off the trigger, or len(order) if there is none. With an error, which is a
// score that is not finite or the cause of ctx's end, it returns the visit that
// it had reached.
func (p *Plane) Next(ctx context.Context, order []int32, from int, t Trigger) (int, error) {
	for visit := from; visit < len(order); {
		count := min(p.block, len(order)-visit)
		passed, ys := p.backend.scan(p.x.values, p.y, order[visit:], p.weights.W, p.weights.B, t.MinScore+p.slack, count, p.ahead)
		if err := p.pacer.Step(ctx, passed*(p.x.features+visitWork)); err != nil {
			return visit, err
		}
		visit += passed
		if passed == count {
			continue
		}
		if ys < t.MinScore-p.slack {
			return visit, nil
		}
		row := int(order[visit])
		s, err := p.Score(row)
		if err != nil || t.Fires(p.y[row], s) {
			return visit, err
		}
		visit++
	}
	return len(order), nil
}

// InOrder returns the rows 0 to n-1.
func InOrder(n int) []int32 {
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	return order
}
