package seeds

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADrawerDrawsAsTheStandardLibraryDoes(t *testing.T) {
	for seed, n := range []int{1, 2, 3, 64, 257, 5000} {
		drawer, rng := Order.Drawer(uint64(seed)), Order.New(uint64(seed))
		got, want := make([]int32, n), make([]int32, n)
		for i := range got {
			got[i], want[i] = int32(i), int32(i)
		}
		drawer.Shuffle(got)
		rng.Shuffle(n, func(i, j int) { want[i], want[j] = want[j], want[i] })
		require.Equal(t, want, got)
		drawer.Draw(got, want)
		for _, row := range got {
			require.Equal(t, want[rng.IntN(n)], row)
		}
	}
}

func BenchmarkShuffle(b *testing.B) {
	drawer, rows := Order.Drawer(0), make([]int32, 1000)
	for b.Loop() {
		drawer.Shuffle(rows)
	}
}
