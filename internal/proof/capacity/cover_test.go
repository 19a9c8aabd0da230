package capacity

import (
	"context"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func cover(t require.TestingT, p, n int64) Numbers {
	numbers, err := Cover(context.Background(), p, n)
	require.NoError(t, err)
	return numbers
}

func TestCountsFollowCoversRecurrence(t *testing.T) {
	for p := int64(1); p < 40; p++ {
		require.Equal(t, "2", cover(t, p, 1).Count.String())
		require.Equal(t, "2", cover(t, 1, p).Count.String())
		for n := int64(2); n < 45; n++ {
			want := new(big.Int).Add(cover(t, p, n).Count, cover(t, p, n-1).Count)
			require.Equal(t, want.String(), cover(t, p+1, n).Count.String(), "P=%d N=%d", p+1, n)
		}
	}
}

func TestTheEstimateAgreesWithTheExactCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.Int64Range(1, 6000).Draw(t, "p")
		n := rapid.OneOf(rapid.Int64Range(1, p), rapid.Int64Range(max(1, p/2-60), min(p, p/2+60))).Draw(t, "n")
		want := cover(t, p, n)
		fraction, log := headsAtMost(p-1, n-1)
		assert.InDelta(t, want.Log10, log/math.Ln10, 1e-11*math.Abs(want.Log10)+1e-300)
		assert.InDelta(t, want.Fraction, fraction, 1e-11*want.Fraction+1e-300)
	})
}

func TestPastTheDigitLimitOnlyTheCountIsLeftOut(t *testing.T) {
	// 2^166096 is the last power of two with 50,000 digits.
	assert.Len(t, cover(t, 166096, 200000).Count.String(), MaxDigits)
	assert.Equal(t, Numbers{Fraction: 1}, cover(t, 166097, 200000))
	assert.InDelta(t, 0.5, cover(t, MaxSize, MaxSize/2).Fraction, 0)

	// One standard deviation below the middle, where the normal curve is all but exact.
	assert.InDelta(t, math.Erfc(1/math.Sqrt2)/2, cover(t, MaxSize, MaxSize/2-500_000).Fraction, 1e-10)

	few := cover(t, MaxSize, 2)
	assert.Equal(t, "2000000000000", few.Count.String())
	assert.InEpsilon(t, math.Log10(2e12)-1e12*math.Log10(2), few.Log10, 1e-15)
}

func TestTheLogarithmOfOneIsPlainZero(t *testing.T) {
	assert.False(t, math.Signbit(cover(t, 3, 3).Log10))
	assert.InEpsilon(t, -0x1p-99/math.Ln10, cover(t, 100, 99).Log10, 1e-15, "C rounds to 1, and its logarithm does not")
}
