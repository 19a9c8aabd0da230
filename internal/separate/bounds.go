package separate

import (
	"context"
	"math"
	"math/big"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/exact"
	"github.com/perceptron/perceptron/internal/hull"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/pace"
)

// Bounds is the terms of the convergence theorem, each rounded to the safe side. One that
// is not known, or that a float64 cannot hold, is zero.
type Bounds struct {
	SquaredNorm float64 // M, the largest of any z
	Margin      float64 // g, that of some separator of the y*z through the origin
	Updates     float64 // M/g^2
}

// LargestSquaredNorm returns M alone.
func LargestSquaredNorm(ctx context.Context, task *dataset.Task, noBias bool) (float64, error) {
	m, err := squaredNorm(ctx, task.X, task.Rows, noBias)
	if err != nil {
		return 0, err
	}
	return held(m, big.AwayFromZero), nil
}

// bounds takes the better of a known separator, and one that is solved for on the rows as
// given, since scaling changes which is best. It overwrites the frame.
func (j *Judge) bounds(ctx context.Context, rows []int32, known kernel.Weights) (Bounds, error) {
	x, noBias := j.frame.X, j.frame.NoBias
	m, err := squaredNorm(ctx, x, rows, noBias)
	if err != nil {
		return Bounds{}, err
	}
	// One power of two for all the rows brings them to unit size, and keeps their shape.
	unit := math.Ldexp(1, min(-m.MantExp(nil)/2, 1000))
	for _, row := range rows {
		z := j.frame.Row(row)
		z[len(z)-1] = unit
		floats.ScaleTo(z[:x.Features()], unit, x.Row(int(row)))
	}
	nearest, err := j.solver.Solve(ctx, hull.Problem{Z: j.frame.Z, Y: j.y, Rows: rows})
	if err != nil {
		return Bounds{}, err
	}
	raw := kernel.Weights{W: nearest.Normal[:x.Features()]}
	if !noBias {
		raw.B = nearest.Normal[x.Features()]
	}
	best := new(big.Float)
	for _, w := range []kernel.Weights{known, raw} {
		squared, err := j.squaredMargin(ctx, rows, w)
		if err != nil {
			return Bounds{}, err
		}
		if squared.Cmp(best) > 0 {
			best = squared
		}
	}
	return Bounds{
		SquaredNorm: held(m, big.AwayFromZero),
		Margin:      held(rounded(big.ToZero).Sqrt(best), big.ToZero),
		Updates:     held(rounded(big.AwayFromZero).Quo(m, best), big.AwayFromZero),
	}, nil
}

// squaredNorm returns M exactly.
func squaredNorm(ctx context.Context, x *kernel.Matrix, rows []int32, noBias bool) (*big.Float, error) {
	one, longest := 1.0, 0.0
	if noBias {
		one = 0
	}
	largest := new(big.Float)
	var pacer pace.Pacer
	for _, row := range rows {
		v := x.Row(int(row))
		work := len(v)
		// A row that is clearly shorter than an earlier one needs no exact sum.
		if length := floats.Norm(v, 2); !(length < longest*(1-1e-9)-0x1p-1060) {
			longest, work = min(max(longest, length), math.MaxFloat64), 256*len(v)
			if exactly := exact.Dot(v, v, one, one); exactly.Cmp(largest) > 0 {
				largest = exactly
			}
		}
		if err := pacer.Step(ctx, work); err != nil {
			return nil, err
		}
	}
	return largest, nil
}

// squaredMargin returns g^2 of w, rounded down, or zero if w does not separate the rows.
func (j *Judge) squaredMargin(ctx context.Context, rows []int32, w kernel.Weights) (*big.Float, error) {
	least, near := new(big.Float).SetInf(false), math.Inf(1)
	j.plane.Set(w)
	for visit := 0; least.Sign() > 0; visit++ {
		var err error
		if visit, err = j.plane.Next(ctx, rows, visit, kernel.Trigger{MinScore: near + 2*j.plane.Slack()}); err != nil {
			return new(big.Float), context.Cause(ctx) // Otherwise a score has overflowed.
		}
		if visit == len(rows) {
			return rounded(big.ToZero).Quo(rounded(big.ToZero).Mul(least, least), exact.Dot(w.W, w.W, w.B, w.B)), nil
		}
		x, y := j.frame.X.Row(int(rows[visit])), j.y[rows[visit]]
		ys := exact.Dot(w.W, x, w.B, 1)
		if y < 0 {
			ys.Neg(ys)
		}
		if near = min(near, float64(y)*w.Score(x)); ys.Cmp(least) < 0 {
			least = ys
		}
	}
	return new(big.Float), nil
}

func rounded(mode big.RoundingMode) *big.Float { return new(big.Float).SetPrec(128).SetMode(mode) }

// held returns v as a normal float64, or zero.
func held(v *big.Float, mode big.RoundingMode) float64 {
	f, _ := new(big.Float).SetPrec(53).SetMode(mode).Set(v).Float64()
	if f < 0x1p-1022 || math.IsInf(f, 0) {
		return 0
	}
	return f
}
