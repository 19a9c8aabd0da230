package pace

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestACrewFindsTheFirstResultThoughItsJobsStall(t *testing.T) {
	var crew Crew
	var running atomic.Int32
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		n, stalled := 1+rng.IntN(MostJobs), rng.IntN(4*MostJobs)
		first := rng.IntN(n + 1)
		got := crew.First(n, func(i int) int {
			running.Add(1)
			defer running.Add(-1)
			if i == stalled {
				time.Sleep(100 * time.Microsecond)
			}
			if i < first {
				return -1
			}
			return 10 * i
		})
		if first == n {
			require.Equal(t, -1, got)
		} else {
			require.Equal(t, 10*first, got)
		}
	}
	crew.Wait()
	require.Zero(t, running.Load())
}
