package daemon

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func liveMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return math.Round(float64(stats.HeapAlloc) / (1 << 20))
}

func TestTheBallastMakesWayForALimitOnMemory(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for _, tc := range []struct {
		gogc, gomemlimit string
		maxMemory        int64
		ballastMiB       float64
	}{
		{"", "", 8 << 30, 128},
		{"", "", 64 << 20, 32},
		{"", "200MiB", 8 << 30, 0},
		{"50", "", 8 << 30, 0},
	} {
		t.Setenv("GOGC", tc.gogc)
		t.Setenv("GOMEMLIMIT", tc.gomemlimit)
		before := liveMiB()
		end := collectOften(tc.maxMemory)
		assert.InDelta(t, tc.ballastMiB, liveMiB()-before, 4, "%+v", tc)
		end()
	}
}
