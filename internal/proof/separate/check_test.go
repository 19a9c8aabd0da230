package separate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

func TestSparseRowsMustBeRightBothAsComputedAndExactly(t *testing.T) {
	for name, tc := range map[string]struct {
		row       []float64
		separates bool
		margin    float64
	}{
		"clear":              {[]float64{1, 2, 3, -3}, true, 1.5},
		"least, and exact":   {[]float64{0x1p60, 100, -0x1p60, 1}, true, 2},
		"only as computed":   {[]float64{0x1p60, -2, -0x1p60, 1}, false, 0},
		"only exactly":       {[]float64{0x1p60, 2, -0x1p60, -1}, false, 0},
		"past float64's end": {[]float64{1e308, 1e308, 1, 1}, false, 0},
	} {
		x := linear.NewSparseMatrix(4)
		x.AppendSparse(linear.Vector{Indices: []int32{2}, Values: []float64{-4}})
		x.AppendSparse(linear.Vector{Indices: linear.InOrder(4), Values: tc.row})
		separates, margin, err := separate.CheckSparse(t.Context(), data.NewProblem(x, []int32{0, 1}, 2), linear.Hyperplane{W: []float64{1, 1, 1, 1}})
		require.NoError(t, err)
		require.Equal(t, tc.separates, separates, name)
		require.InDelta(t, tc.margin, margin, 1e-15, name)
	}
}
