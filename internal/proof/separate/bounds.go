package separate

import (
	"context"
	"math"
	"math/big"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// bounds takes the better of a known separator, and one that is solved for on the rows as
// given, since scaling changes which is best. It overwrites the frame.
func (j *Judge) bounds(ctx context.Context, problem *data.Problem, known linear.Hyperplane) (Bounds, error) {
	b, err := LargestSquaredNorm(ctx, problem, j.frame.NoBias)
	if err != nil || b.SquaredNorm == 0 {
		return b, err
	}
	// One power of two for all the rows brings them to unit size, and keeps their shape.
	_, exponent := math.Frexp(b.SquaredNorm)
	unit, s := math.Ldexp(1, -exponent/2), identity(b.Features)
	floats.Scale(unit, s.Unit)
	if err := j.frame.write(ctx, problem.Rows, s, unit); err != nil {
		return b, err
	}
	nearest, err := j.solver.Solve(ctx, hull.Problem{Z: j.frame.Z, Y: j.y, Rows: problem.Rows, Likely: j.support})
	if err != nil {
		return b, err
	}
	for _, w := range []linear.Hyperplane{known, j.frame.split(nearest.Normal)} {
		margin, err := j.leastDistance(ctx, problem.Rows, w, exact.Dot(w.W, w.W, w.B, w.B))
		if err != nil {
			return b, err
		}
		b.Margin = max(b.Margin, margin)
	}
	return b, nil
}

// LargestSquaredNorm returns bounds with M alone, which it finds exactly and then rounds up.
func LargestSquaredNorm(ctx context.Context, problem *data.Problem, noBias bool) (Bounds, error) {
	one, longest := 1.0, 0.0
	if noBias {
		one = 0
	}
	largest := new(big.Float)
	var pacer pace.Pacer
	for _, row := range problem.Rows {
		v := problem.X.Row(int(row))
		work := len(v)
		// A row that is clearly shorter than an earlier one needs no exact sum.
		if length := floats.Norm(v, 2); !(length < longest*(1-1e-9)-0x1p-1060) {
			longest, work = min(max(longest, length), math.MaxFloat64), 256*len(v)
			if exactly := exact.Dot(v, v, one, one); exactly.Cmp(largest) > 0 {
				largest = exactly
			}
		}
		if err := pacer.Step(ctx, work); err != nil {
			return Bounds{}, err
		}
	}
	return Bounds{SquaredNorm: normalFloat(largest, big.AwayFromZero), Features: problem.X.Features()}, nil
}

// wideFloat returns a number of 128 bits that rounds by mode.
func wideFloat(mode big.RoundingMode) *big.Float { return new(big.Float).SetPrec(128).SetMode(mode) }

// normalFloat rounds v to a float64 by mode. It returns zero unless that is a positive normal number.
func normalFloat(v *big.Float, mode big.RoundingMode) float64 {
	f, _ := new(big.Float).SetPrec(53).SetMode(mode).Set(v).Float64()
	if f < 0x1p-1022 || math.IsInf(f, 0) {
		return 0
	}
	return f
}
