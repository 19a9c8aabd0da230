package kernel

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/testenv"
)

// floorsOf also holds the screen's exact counts equal to a plane's.
func floorsOf(t require.TestingT, p *Plane, candidates []Weights, enough int) []int {
	s, floors := NewScreen(p.x, p.y, InOrder(len(p.y))), make([]int, len(candidates))
	s.backend = p.backend
	require.NoError(t, s.Arrange(context.Background(), candidates[0]))
	require.NoError(t, s.Floors(context.Background(), candidates, enough, floors))
	var finite []Weights
	var want []int
	for i, w := range candidates {
		if p.Set(w); floors[i] > 0 {
			errors, err := p.Errors(context.Background(), InOrder(len(p.y)), math.MaxInt)
			require.NoError(t, err)
			finite, want = append(finite, w), append(want, errors)
		}
	}
	got, err := s.Errors(context.Background(), finite)
	require.NoError(t, err)
	require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
	return floors
}

func errorsOf(w Weights, x [][]float64, y []int8) (errors int) {
	for i, row := range x {
		if (w.Score(row) >= 0) != (y[i] > 0) {
			errors++
		}
	}
	return errors
}

func TestAFloorIsNeverAboveTheErrors(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *backend) {
		rapid.Check(t, func(t *rapid.T) {
			x := testenv.Rows(t, 40, 20)
			y := testenv.Signs[int8](t, len(x))
			// Sums of rows are what a run makes, and they put other rows on the boundary.
			p := planeOf(b, x, y)
			var candidates []Weights
			for i := range x {
				p.Add(float64(y[i]), x[i], float64(y[i]))
				candidates = append(candidates, p.Weights().Clone())
			}
			for i, floor := range floorsOf(t, p, candidates, rapid.IntRange(1, 41).Draw(t, "enough")) {
				require.LessOrEqual(t, floor, errorsOf(candidates[i], x, y))
			}
		})
	})
}

func TestAFloorIsTightAwayFromTheBoundary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var x [][]float64
	var y []int8
	var candidates []Weights
	for i := range 3001 {
		x, y = append(x, []float64{float64(rng.IntN(9)), float64(rng.IntN(9) - 4), 1000}), append(y, int8(2*rng.IntN(2)-1))
		if i < 70 {
			candidates = append(candidates, Weights{[]float64{float64(rng.IntN(9) - 4), float64(rng.IntN(9) - 4), 1}, -1000.5})
		}
	}
	eachBackend(t, func(t *testing.T, b *backend) {
		for _, enough := range []int{math.MaxInt, 1500} {
			for i, floor := range floorsOf(t, planeOf(b, x, y), candidates, enough) {
				assert.Equal(t, min(errorsOf(candidates[i], x, y), enough), min(floor, enough))
			}
		}
	})
}
