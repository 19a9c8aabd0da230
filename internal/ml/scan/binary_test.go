package scan

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func scannerOf(b *backend, x [][]float64, y []int8) *BinaryScanner {
	m := linear.NewMatrix(len(x[0]), len(x))
	for _, row := range x {
		m.Append(row)
	}
	p := NewBinaryScanner(m, y)
	p.backend = b
	return p
}

func drawTrigger(t *rapid.T) Trigger {
	return rapid.SampledFrom([]Trigger{{}, {ErrorsOnly: true}, {MinScore: 0.3}, {MinScore: 1}}).Draw(t, "trigger")
}

func eachBackend(t *testing.T, test func(*testing.T, *backend)) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) { test(t, b) })
	}
}

func TestEveryBackendEqualsThePlainLoop(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *backend) {
		rapid.Check(t, func(t *rapid.T) {
			x := testenv.Rows(t, 12, 75)
			y := testenv.Signs[int8](t, len(x))
			trigger := drawTrigger(t)
			p, order := scannerOf(b, x, y), linear.InOrder(len(x))
			p.block = rapid.IntRange(1, 20).Draw(t, "block")
			want := linear.Hyperplane{W: make([]float64, len(x[0]))}
			for step := range 60 {
				from := step % len(x)
				stop, finite := from, true
				for ; stop < len(x); stop++ {
					s := want.Score(x[stop])
					ys, wrong := float64(y[stop])*s, (s >= 0) != (y[stop] > 0)
					if finite = linear.Finite(s); !finite || ys <= trigger.MinScore && (wrong || !trigger.ErrorsOnly) {
						break
					}
				}
				got, err := p.Next(context.Background(), order, from, trigger)
				require.Equal(t, stop, got)
				require.Equal(t, finite, err == nil)
				if stop < len(x) {
					u := 0.1 * float64(y[stop])
					for j := range want.W {
						want.W[j] += float64(u * x[stop][j])
					}
					want.B += u
					p.Add(u, linear.Hyperplane{W: x[stop], B: 1})
					require.Equal(t, want, p.Weights()[0])
				}
			}
		})
	})
}

func TestTheDefinedOrderOfSummationDecides(t *testing.T) {
	ones := linear.Hyperplane{W: slices.Repeat([]float64{1}, 9)}
	eachBackend(t, func(t *testing.T, b *backend) {
		next := func(x ...float64) (int, error) {
			p := scannerOf(b, [][]float64{x}, []int8{1})
			p.Set(ones)
			return p.Next(t.Context(), []int32{0}, 0, Trigger{})
		}
		visit, err := next(1e17, 1, 0, 0, 0, 0, 0, 0, -1e17)
		require.NoError(t, err)
		assert.Equal(t, 0, visit, "from left to right the 1 is lost, so the score is 0")

		visit, err = next(1e17, -1e17, 0, 0, 0, 0, 0, 0, 1)
		require.NoError(t, err)
		assert.Equal(t, 1, visit, "from left to right the 1 is kept")

		_, err = next(1e308, 1e308, 0, 0, -1e308, -1e308, 0, 0, 1e300)
		require.ErrorContains(t, err, "row 0: the score is not finite", "in lanes the sum would be finite")
	})
}

func TestAddReportsWeightsThatOverflow(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *backend) {
		p := scannerOf(b, [][]float64{{0, 1}}, []int8{1})
		assert.True(t, p.Add(1e308, linear.Hyperplane{W: []float64{1, 1}}))
		assert.False(t, p.Add(1e308, linear.Hyperplane{W: []float64{1, 0}}), "even in a column of zeros")
	})
}

func TestAnOrderOutOfRangePanics(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *backend) {
		p := scannerOf(b, [][]float64{{1}}, []int8{1})
		p.Set(linear.Hyperplane{W: []float64{1}})
		for _, row := range []int32{1, -1} {
			assert.Panics(t, func() { _, _ = p.Next(t.Context(), []int32{0, row}, 0, Trigger{}) })
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for _, shape := range [][2]int{{2000, 64}, {1_000_000, 20}, {100_000, 100}} {
		rng := rand.New(rand.NewPCG(1, 1))
		x := slices.Collect(slices.Chunk(make([]float64, shape[0]*shape[1]), shape[1]))
		for _, row := range x {
			row[0] = math.Abs(rng.NormFloat64()) + 1
		}
		for _, back := range backends {
			b.Run(fmt.Sprintf("%dx%d/%s", shape[0], shape[1], back.name), func(b *testing.B) {
				p, order := scannerOf(back, x, slices.Repeat([]int8{1}, len(x))), linear.InOrder(len(x))
				p.Set(linear.Hyperplane{W: x[0]})
				b.SetBytes(int64(8 * shape[0] * shape[1]))
				for b.Loop() {
					visit, err := p.Next(b.Context(), order, 0, Trigger{})
					require.NoError(b, err)
					require.Len(b, x, visit)
				}
			})
		}
	}
}
