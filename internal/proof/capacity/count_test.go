package capacity_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/capacity"
)

func TestACountSurvivesARiseInGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// Points on the curve (t, t^2, t^3) are in general position.
	const points = 24
	x := linear.NewMatrix(3, points)
	for v := range points {
		x.Append([]float64{float64(v), float64(v * v), float64(v * v * v)})
	}
	frame, err := capacity.NewFrame(t.Context(), x, false)
	require.NoError(t, err)
	census, err := capacity.NewCensus(t.Context(), frame)
	require.NoError(t, err)
	count, err := census.Run(t.Context(), pace.Workers(points), func(int, int) error {
		runtime.GOMAXPROCS(8)
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, 8, runtime.GOMAXPROCS(0))
	require.EqualValues(t, 2*(1+23+253+1771), count.Separable.Int64())
}
