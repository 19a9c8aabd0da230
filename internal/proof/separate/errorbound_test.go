package separate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// Through the API only sets too large for an exact check show the error bound, so this compares the two directly.
func TestTheErrorBoundAcceptsOnlyWhatExactArithmeticDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	accepted, refused, magnified := 0, 0, 0
	for range 4000 {
		features, noBias, decimals := 2+rng.IntN(5), rng.IntN(2) == 0, rng.IntN(2) == 0
		shift, blur := []float64{0, 0, 1e9}[rng.IntN(3)], []float64{0, 0, 1e-16, 1e-14, 1e-12}[rng.IntN(5)]
		x, y := linear.NewMatrix(features, 0), make([]int8, 12)
		for i := range y {
			row := make([]float64, features)
			for f := range row {
				row[f] = shift + float64(rng.IntN(5)-2)/10 + blur*rng.NormFloat64()
			}
			if features > 4 {
				row[0] = math.Round(10*(row[1]+row[2])) / 10
			}
			x.Append(row)
			y[i] = int8(2*rng.IntN(2) - 1)
		}
		rows := linear.InOrder(len(y))
		frame, err := NewFrame(t.Context(), x, rows, noBias)
		require.NoError(t, err)
		j := NewJudge(frame, y, Standard{})
		nearest, err := j.solver.Solve(t.Context(), hull.Problem{Z: frame.Z, Y: y, Rows: rows})
		require.NoError(t, err)
		candidates := []combination{combinationOf(nearest), combinationOf(nearest).significant()}
		j.support = candidates[0].rows
		relations, err := j.roundedRelations(t.Context(), j.support)
		require.NoError(t, err)
		w, err := j.magnifiedWitness(t.Context(), rows)
		require.NoError(t, err)
		if w != nil {
			candidates = append(candidates, combination{w.Rows, w.Coefficients})
		}
		for _, c := range candidates {
			bounded, err := j.boundedWitness(t.Context(), c, relations, decimals)
			require.NoError(t, err)
			if bounded == nil {
				refused++
				continue
			}
			accepted++
			if len(relations) > 0 && !decimals {
				magnified++
			}
			exact, err := j.exactWitness(t.Context(), c, decimals)
			require.NoError(t, err)
			require.NotNil(t, exact)
			require.Equal(t, exact.Rows, bounded.Rows)
		}
	}
	assert.Greater(t, accepted, 1000)
	assert.Greater(t, refused, 1000)
	assert.Greater(t, magnified, 50)
}
