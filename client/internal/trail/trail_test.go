package trail_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perceptron/perceptron/client/internal/trail"
)

func TestATrailKeepsEvenlySpacedItemsAndTheLast(t *testing.T) {
	for n, want := range map[int][]int{1: {0}, 4: {0, 1, 2, 3}, 5: {0, 2, 4}, 1000: {0, 256, 512, 768, 999}} {
		kept := trail.New[int](4)
		for i := range n {
			kept.Add(i)
		}
		assert.Equal(t, want, kept.Items())
	}
}
