package separate

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// tolerance is the share of the widest margin by which one that is called the widest may fall short.
const tolerance = 1e-6

// Width is what is proved about margins, in the data's own units. A number that is not known, or that a float64
// cannot hold, is zero.
type Width struct {
	Margin float64 // that of the separator
	AtMost float64 // no hyperplane has a wider one
}

// Widest reports whether the separator's margin is proved to be the widest.
func (w Width) Widest() bool { return w.within(tolerance) }

func (w Width) within(share float64) bool { return w.AtMost > 0 && w.Margin >= w.AtMost*(1-share) }

// widen replaces the separator best with the widest that it can find. It overwrites the frame.
//
// The solver finds the widest margin through the origin of the (x - centre, 1), which counts the bias as a weight.
// That is the widest margin of the x when the centre lies on its boundary, since the bias is then zero. So each
// round moves the centre to halfway between the last round's nearest points of the two hulls.
func (j *Judge) widen(ctx context.Context, rows []int32, best *linear.Hyperplane) (width Width, err error) {
	const rounds = 12
	// The verdict is in hand, so its margin is measured even if the time is up.
	width.Margin, err = j.margin(context.WithoutCancel(ctx), rows, *best)
	if err != nil || width.Margin == 0 {
		return width, err
	}
	c := combination{j.support, slices.Repeat([]float64{1}, len(j.support))}
	for round, idle := 0, 0; round < rounds && idle < 2 && j.hasBothSides(c); round++ {
		s, shrunk := j.evenScaling(j.normalized(c), best.W)
		if err := j.frame.write(ctx, rows, s, 1); err != nil {
			return width, err
		}
		nearest, err := j.solver.Solve(ctx, hull.Problem{Z: j.frame.Z, Y: j.y, Rows: rows, Likely: c.rows})
		c = combinationOf(nearest)
		if err != nil || !j.hasBothSides(c) {
			return width, err
		}
		j.support = append(j.support[:0], c.rows...)
		bound, err := j.marginBound(ctx, j.normalized(c), shrunk)
		if err != nil {
			return width, err
		}
		if bound > 0 && (width.AtMost == 0 || bound < width.AtMost) {
			width.AtMost = bound
		}
		before := width.Margin
		err = j.improve(ctx, rows, j.frame.propose(nearest), best, &width)
		// Going a little past the tolerance makes the printed digits of the weights right too.
		if err != nil || width.within(tolerance/1024) {
			return width, err
		}
		idle++
		if width.Margin > before*(1+tolerance) {
			idle = 0
		}
	}
	return width, nil
}

// improve replaces best and its width with a proposal, if that does better.
func (j *Judge) improve(
	ctx context.Context, rows []int32, proposal linear.Hyperplane, best *linear.Hyperplane, width *Width,
) error {
	try := func(w linear.Hyperplane) error {
		if ok, err := j.Separates(ctx, rows, w); !ok {
			return err
		}
		margin, err := j.margin(ctx, rows, w)
		if margin > width.Margin {
			*best, width.Margin = w, margin
		}
		return err
	}
	// Where scores of about 1 round by more than the tolerance, that can be all that holds the proposal back.
	if err := try(proposal); err != nil || width.Widest() || j.scanner.RoundingBound() < tolerance {
		return err
	}
	whole, err := j.roundToSeparator(ctx, rows, proposal.W)
	if whole == nil {
		return err
	}
	return try(*whole)
}

// hasBothSides reports whether c bounds the margin. With a bias, one class alone has no widest margin.
func (j *Judge) hasBothSides(c combination) bool {
	differs := func(row int32) bool { return j.frame.NoBias || j.y[row] != j.y[c.rows[0]] }
	return slices.ContainsFunc(c.rows, differs)
}

// evenScaling centres the features between the two sides of c, and divides them all by one number, which keeps
// angles. The exception is features so wide that the solver could not see the others beside them. They are shrunk
// further, but only so far that their weights in w stay a tiny part of its norm, which hardly moves the answer.
func (j *Judge) evenScaling(c combination, w []float64) (s *feature.Scaler, shrunk []int) {
	const (
		tinyPart = 0x1p-14
		one      = 4 // in radii. The larger it is, the less the bias counts.
	)
	s = identity(len(w))
	for i := 0; i < len(c.rows) && !j.frame.NoBias; i++ {
		floats.AddScaled(s.Centre, c.coefficients[i]/2, j.x(c.rows[i]))
	}
	radii, offset := make([]float64, len(w)), make([]float64, len(w))
	for _, row := range c.rows {
		feature.RaiseMaxAbs(radii, floats.SubTo(offset, j.x(row), s.Centre))
	}
	largestTerm := floats.Norm(floats.MulTo(offset, w, radii), math.Inf(1))
	common := min(floats.Max(radii), linear.NormOf(w).Distance(largestTerm)/tinyPart)
	for f, radius := range radii {
		s.Spread[f] = min(one*max(radius, common), math.MaxFloat64)
		if radius > common {
			shrunk = append(shrunk, f)
		}
	}
	return s, shrunk
}

// margin returns the least true y*s / norm(w.W) of a separator, rounded down, or zero if a float64 cannot hold it.
func (j *Judge) margin(ctx context.Context, rows []int32, w linear.Hyperplane) (float64, error) {
	return j.leastDistance(ctx, rows, w, exact.Dot(w.W, w.W, 0, 0))
}

// leastDistance returns the least true y*s over the root of squaredNorm, rounded down. It returns zero if that is not
// positive, or if a float64 cannot hold it.
func (j *Judge) leastDistance(
	ctx context.Context, rows []int32, w linear.Hyperplane, squaredNorm *big.Float,
) (float64, error) {
	if !j.scanner.Set(w) || squaredNorm.Sign() == 0 {
		return 0, nil
	}
	least, near := new(big.Float).SetInf(false), math.Inf(1)
	for visit := 0; least.Sign() > 0; visit++ {
		var err error
		trigger := scan.Trigger{MinScore: near + 2*j.scanner.RoundingBound()}
		if visit, err = j.scanner.Next(ctx, rows, visit, trigger); err != nil {
			return 0, context.Cause(ctx) // Otherwise a score has overflowed.
		}
		if visit == len(rows) {
			return overRoot(least, squaredNorm), nil
		}
		x, y := j.x(rows[visit]), j.y[rows[visit]]
		ys := exactLead(w.W, w.B, x, y)
		near = min(near, float64(y)*w.Score(x))
		if ys.Cmp(least) < 0 {
			least = ys
		}
	}
	return 0, nil
}

// exactLead returns y*(w.x + b), with no rounding.
func exactLead(w []float64, b float64, x []float64, y int8) *big.Float {
	s := exact.Dot(w, x, b, 1)
	if y < 0 {
		s.Neg(s)
	}
	return s
}

// overRoot returns a positive score over the root of a positive number, rounded down, or zero if a float64 cannot hold it.
func overRoot(score, squaredNorm *big.Float) float64 {
	squared := wideFloat(big.ToZero).Quo(wideFloat(big.ToZero).Mul(score, score), squaredNorm)
	return normalFloat(squared.Sqrt(squared), big.ToZero)
}
