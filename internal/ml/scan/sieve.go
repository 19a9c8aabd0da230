package scan

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// A Sieve finds the rows of two classes that a hyperplane may get wrong, on all cores. It has a rough copy of the rows,
// which repays its making after a few passes.
type Sieve interface {
	// Sift returns some rows in the problem's order, among which are all whose y*s is at most minScore or not finite. It also
	// returns the places among those of any whose y*s is not surely below minScore. Both are valid until the next call.
	Sift(ctx context.Context, h linear.Hyperplane, minScore float64) (rows, uncertain []int32, err error)
}

// SieveBytes returns the memory of a [Sieve] for dense rows.
func SieveBytes(rows, features int) float64 { return 4 * float64(rows+sheetRows) * float64(features+4) }

// SparseSieveBytes returns that of one for sparse rows.
func SparseSieveBytes(x *linear.Matrix, features int) float64 {
	return PackedBytes(x, features, 2) + float64(8*features+9*x.Rows())
}

// NewSieve returns one for a problem.
func NewSieve(ctx context.Context, p data.Problem) (Sieve, error) {
	if p.X.Sparse() {
		return newSparseSieve(ctx, &p)
	}
	return newDenseSieve(ctx, p)
}
