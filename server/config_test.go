package server

import (
	"math"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/stretchr/testify/assert"
)

func TestTheDefaultMemoryFitsTheCgroup(t *testing.T) {
	for limit, want := range map[uint64]int64{
		768 << 20: 512 << 20, 9 << 30: 6 << 30, 64 << 30: 8 << 30, math.MaxUint64: 8 << 30,
	} {
		assert.Equal(t, want, defaultMemory(memlimit.Limit(limit)))
	}
	assert.Equal(t, int64(8<<30), defaultMemory(func() (uint64, error) { return 0, memlimit.ErrNoLimit }))
}
