package feature

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheMedianIsThatOfTheSortedValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, spread := make([]float64, rapid.IntRange(1, 300).Draw(t, "n")), rapid.IntRange(0, 400).Draw(t, "spread")
		for i := range values {
			values[i] = float64(rapid.IntRange(-spread, spread).Draw(t, "value"))
		}
		sorted := slices.Sorted(slices.Values(values))
		require.Equal(t, (sorted[len(sorted)/2]+sorted[(len(sorted)-1)/2])/2, median(values))
	})
}
