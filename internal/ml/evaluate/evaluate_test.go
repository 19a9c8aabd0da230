package evaluate_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAFoldCanBeSplitAgain(t *testing.T) {
	p := testenv.Problem(slices.Repeat([][]float64{{1}}, 20), slices.Repeat([]int32{0, 1}, 10), 2)
	fold := p.View(p.Rows[12:])
	training, held := evaluate.Split(fold, nil, 0.25, 0)
	assert.Equal(t, []int64{1, 1}, p.View(held).Sizes())
	assert.ElementsMatch(t, fold.Rows, slices.Concat(training, held))
}

func TestMeasureEqualsALookAtEveryRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes, small := rapid.IntRange(2, 4).Draw(t, "classes"), rapid.Float64Range(-4, 4)
		x := rapid.SliceOfN(rapid.SliceOfN(small, 2, 2), 1, 20).Draw(t, "rows")
		c, class := linear.NewClassifier(classes, 2), make([]int32, len(x))
		for k := range c {
			c[k] = linear.Hyperplane{W: []float64{float64(k + 1), small.Draw(t, "weight")}, B: small.Draw(t, "bias")}
		}
		weights := func(class int) []float64 {
			if c.Index(class) == linear.None {
				return make([]float64, 2)
			}
			return c[c.Index(class)].W
		}
		errors, loss, margin := int64(0), 0.0, math.Inf(1)
		for i, row := range x {
			scores := c.Score(nil, row)
			own := (scores.Predict() + rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 1}).Draw(t, "error")) % classes
			class[i] = int32(own)
			if own != scores.Predict() {
				errors, loss = errors+1, loss+(slices.Max(scores)-scores[own])
			}
			for k, score := range scores {
				if k != own {
					margin = min(margin, (scores[own]-score)/floats.Distance(weights(own), weights(k), 2))
				}
			}
		}
		fit, err := evaluate.Measure(context.Background(), testenv.Problem(x, class, classes), c)
		require.NoError(t, err)
		require.Equal(t, []any{errors, loss}, []any{fit.Errors, fit.Loss})
		require.InDelta(t, margin, fit.Margin, 1e-12)
	})
}
