package scan

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// lowerBoundsOf also holds the exact counts equal to a scanner's.
func lowerBoundsOf(t require.TestingT, p *BinaryScanner, candidates []linear.Hyperplane, enough int) []int {
	s, bounds := newTiledRows(&data.Problem{X: p.x, Y: p.y, Classes: 2, Rows: linear.InOrder(len(p.y))}), make([]int, len(candidates))
	s.backend = p.backend
	require.NoError(t, s.arrange(context.Background(), candidates[:1]))
	require.NoError(t, s.countUntil(context.Background(), &batch{hyperplanes: candidates}, 0, enough, bounds))
	var finite []linear.Hyperplane
	var want []int
	for i, w := range candidates {
		p.Set(w)
		if bounds[i] > 0 {
			errors, err := p.Errors(context.Background(), linear.InOrder(len(p.y)), math.MaxInt)
			require.NoError(t, err)
			finite, want = append(finite, w), append(want, errors)
		}
	}
	got, err := s.errors(context.Background(), finite)
	require.NoError(t, err)
	require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
	return bounds
}

func errorsOf(w linear.Hyperplane, x [][]float64, y []int8) (errors int) {
	for i, row := range x {
		if (w.Score(row) >= 0) != (y[i] > 0) {
			errors++
		}
	}
	return errors
}

func TestALowerBoundIsNeverAboveTheErrors(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *backend) {
		rapid.Check(t, func(t *rapid.T) {
			x := testenv.Rows(t, 40, 20)
			y := testenv.Signs[int8](t, len(x))
			// Sums of rows are what a run makes, and they put other rows on the boundary.
			p := scannerOf(b, x, y)
			var candidates []linear.Hyperplane
			for i := range x {
				p.Add(float64(y[i]), linear.Hyperplane{W: x[i], B: 1})
				candidates = append(candidates, p.Weights()[0].Clone())
			}
			for i, bound := range lowerBoundsOf(t, p, candidates, rapid.IntRange(1, 41).Draw(t, "enough")) {
				require.LessOrEqual(t, bound, errorsOf(candidates[i], x, y))
			}
		})
	})
}

func TestALowerBoundIsTightAwayFromTheBoundary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var x [][]float64
	var y []int8
	var candidates []linear.Hyperplane
	for i := range 3001 {
		x, y = append(x, []float64{float64(rng.IntN(9)), float64(rng.IntN(9) - 4), 1000}), append(y, int8(2*rng.IntN(2)-1))
		if i < 70 {
			candidates = append(candidates, linear.Hyperplane{W: []float64{float64(rng.IntN(9) - 4), float64(rng.IntN(9) - 4), 1}, B: -1000.5})
		}
	}
	eachBackend(t, func(t *testing.T, b *backend) {
		for _, enough := range []int{math.MaxInt, 1500} {
			for i, bound := range lowerBoundsOf(t, scannerOf(b, x, y), candidates, enough) {
				assert.Equal(t, min(errorsOf(candidates[i], x, y), enough), min(bound, enough))
			}
		}
	})
}
