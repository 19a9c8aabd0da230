package linear_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

func TestDistanceNeitherOverflowsNorUnderflows(t *testing.T) {
	for _, unit := range []float64{1, 0x1p1021, 0x1p-1070} {
		assert.InDelta(t, -1.4, linear.NormOf([]float64{3 * unit, 4 * unit}).Distance(-7*unit), 1e-15)
	}
	assert.False(t, linear.Finite(linear.NormOf([]float64{0, 0}).Distance(1)))
}

func TestTiesGoToThePositiveOfTwoClassesAndTheFirstOfMore(t *testing.T) {
	two, three := linear.Classifier{{W: []float64{2}, B: -2}}, linear.Classifier{{W: []float64{0}}, {W: []float64{1}}, {W: []float64{1}}}
	for _, tc := range []struct {
		c         linear.Classifier
		x         float64
		scores    linear.Scores
		predicted int
		leadOf0   float64
	}{
		{two, 1, linear.Scores{0, 0}, 1, 0},
		{two, 0, linear.Scores{0, -2}, 0, 2},
		{three, 0, linear.Scores{0, 0, 0}, 0, 0},
		{three, 3, linear.Scores{0, 3, 3}, 1, -3},
	} {
		scores := tc.c.Score(nil, []float64{tc.x})
		assert.Equal(t, []any{tc.scores, tc.predicted, tc.leadOf0}, []any{scores, scores.Predict(), scores.Lead(0)})
	}
}

func TestSortingKeepsEachValueWithItsIndex(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, length := range []int{5, 3000} {
		var v linear.Vector
		for range length {
			j := rng.Int32N(1 << 26)
			v.Indices, v.Values = append(v.Indices, j), append(v.Values, float64(j))
		}
		sorted := v.Sorted()
		assert.Equal(t, slices.Sorted(slices.Values(v.Indices)), sorted.Indices)
		assert.Equal(t, slices.Sorted(slices.Values(v.Values)), sorted.Values)
	}
}
