package scan

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

func TestElementwiseLoopsHaveTheSameBitsOnEveryBackend(t *testing.T) {
	defer func() { chosen = backends[0] }()
	results := func(b *backend, d int) (all []float64) {
		chosen = b
		rng := rand.New(rand.NewPCG(uint64(d), 0))
		draw := func(n int) []float64 {
			values := PaddedZeros(n)
			for j := range values {
				values[j] = math.Ldexp(rng.Float64()-0.5, rng.IntN(9))
			}
			return values
		}
		x, unit, centre, spread, out, more := draw(d), draw(d), draw(d), draw(d), draw(d), draw(d)
		Add(&linear.Hyperplane{W: out}, 0.3, linear.Hyperplane{W: x}, nil)
		rows := linear.NewMatrix(d, 2)
		rows.Append(x)
		rows.Append(spread)
		AddMoments(out, more, unit, centre, rows, []int32{1, 0, 1})
		all = slices.Concat(out, more)
		Standardize(out, x, unit, centre, spread)
		all = append(append(all, out...), Fold(out, more, x, unit, centre, spread))
		distances := NewPoints(draw(d*(d+20)), slices.Repeat([]float64{0.04}, d)).SquaredDistances(nil, x)
		all = slices.Concat(all, out, distances)
		Gaussian(distances)
		return append(all, distances...)
	}
	eachBackend(t, func(t *testing.T, b *backend) {
		for d := 1; d < 42; d++ {
			require.Equal(t, results(backends[len(backends)-1], d), results(b, d))
		}
	})
}

func TestGaussianIsTheExponentialOnEveryBackend(t *testing.T) {
	defer func() { chosen = backends[0] }()
	eachBackend(t, func(t *testing.T, b *backend) {
		chosen = b
		var distances []float64
		for d := 1e-20; d < 900; d *= 1.01 {
			distances = append(distances, d)
		}
		bumps := slices.Clone(distances)
		Gaussian(bumps)
		for k, d := range distances {
			require.InEpsilon(t, math.Exp(-d/2), bumps[k], 0x1p-50)
		}
		ends := []float64{0, 1000, 1001, 1e300, math.Inf(1), 0, 0, 0, math.Inf(1)}
		Gaussian(ends)
		require.Equal(t, []float64{1, 0, 0, 0, 0, 1, 1, 1, 0}, ends)
	})
}
