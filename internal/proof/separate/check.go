package separate

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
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
