package separate

import (
	"context"
	"math"
	"math/big"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// Check reports whether w separates a problem of two classes, by the standard of a [Verdict], and if so with what margin.
// The margin is as in [Width]. origin is nil unless the problem's features are monomials.
func Check(ctx context.Context, problem *data.Problem, origin *Origin, w linear.Hyperplane) (separates bool, margin float64, err error) {
	frame := &Frame{X: problem.X, Origin: origin, Dim: problem.X.Features() + 1} // Only the solver needs its rows scaled.
	j := &Judge{frame: frame, y: problem.Y, scanner: scan.NewBinaryScanner(problem.X, problem.Y)}
	if separates, err = j.Separates(ctx, problem.Rows, w); separates {
		margin, err = j.margin(ctx, problem.Rows, w)
	}
	return separates, margin, err
}

// CheckSparse is [Check] for sparse rows, which it leaves so.
func CheckSparse(ctx context.Context, problem *data.Problem, w linear.Hyperplane) (separates bool, margin float64, err error) {
	least, above := new(big.Float).SetInf(false), math.Inf(1) // the least true y*s so far, and a bound on it
	var weights []float64
	var pacer pace.Pacer
	for _, row := range problem.Rows {
		x, y := problem.X.Vector(int(row)), float64(problem.Y[row])
		weights = linear.Gather(weights, w.W, x.Indices)
		ys, terms := y*linear.Hyperplane{W: weights, B: w.B}.Score(x.Values), math.Abs(w.B)
		for i, v := range x.Values {
			terms += math.Abs(weights[i] * v)
		}
		if err := pacer.Step(ctx, 8*len(weights)); err != nil || !(ys > 0 && linear.Finite(ys)) {
			return false, 0, err
		}
		if bound := scan.RoundingBound(terms, len(weights)); ys-bound < above {
			truth := exactLead(weights, w.B, x.Values, problem.Y[row])
			if above = min(above, ys+bound); truth.Cmp(least) < 0 {
				least = truth
			}
		}
	}
	if squaredNorm := exact.Dot(w.W, w.W, 0, 0); least.Sign() > 0 && squaredNorm.Sign() > 0 {
		margin = overRoot(least, squaredNorm)
	}
	return least.Sign() > 0, margin, nil
}
