package scan

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// A bias that cancels a row's sum, or misses it by a share of its terms, puts the row at any distance from the hyperplane.
func TestPackedRowsPassClearRowsAndNeverAMistake(t *testing.T) {
	if chosen.scanPacked == nil {
		t.Skip("this back end does not pack")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, features := range []int{1, 2, 1000, 1 << 16, 1<<16 + 1, 1 << 22} {
		const usual = 3 // of these sizes of the values and the weights
		for i, size := range [][2]float64{{1, 1}, {1e3, 1e-3}, {1e-5, 1e13}, {1e-200, 1}, {1e50, 1e-44}, {1, 1e-44}, {1e-310, 1}, {1, 1e35}} {
			x, w := linear.NewSparseMatrix(features), make([]float64, features)
			var class []int32
			for length := range 70 {
				var row linear.Vector
				for range length * (1 + length/69*100) {
					row.Indices = append(row.Indices, rng.Int32N(int32(features)))
				}
				slices.Sort(row.Indices)
				row.Indices = slices.Compact(row.Indices)
				for _, j := range row.Indices {
					row.Values, w[j] = append(row.Values, rng.NormFloat64()*size[0]), rng.NormFloat64()*size[1]
				}
				x.AppendSparse(row)
				class = append(class, rng.Int32N(2))
			}
			p := data.NewProblem(x, class, 2)
			s := New(p, linear.Classifier{{W: w}}).(*sparseScanner)
			require.NoError(t, s.pack(t.Context()))
			for row := 1; row < len(class); row++ {
				v, y, terms := x.Vector(row), float64(p.Y[row]), 0.0
				for _, j := range v.Indices {
					terms += math.Abs(w[j]) * linear.MaxAbs(v.Values)
				}
				for _, share := range []float64{-1e-3, -1e-5, -1e-8, 0, 0.01} {
					s.SetHyperplane(0, linear.Hyperplane{B: y*share*terms - linear.Hyperplane{W: w}.ScoreOf(v)}, []int32{})
					pass := s.pass(0)
					if pass.packed == nil {
						require.GreaterOrEqual(t, i, usual)
						continue
					}
					passed, ys, within := pass.packed.scan(pass, p.Rows[row:], 1)
					where := []any{"%d features, sizes %v, row %d", features, size, row}
					if passed == 0 {
						require.InDelta(t, y*s.weights[0].ScoreOf(v), ys, within, where...)
					}
					if share <= 0 || i < usual {
						require.Equal(t, share > 0, passed == 1, where...)
					}
				}
			}
		}
	}
}

func TestARoughLeadIsALowerBoundAndClose(t *testing.T) {
	if chosen.sumRoughRows == nil {
		t.Skip("this back end does not pack")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, classes := range []int{3, 4, 9, 16, 17, 45} {
		for i, size := range [][2]float64{{1, 1}, {1e14, 1e14}, {1e-44, 1e10}, {1e10, 1e-44}, {1e-22, 1e-22}} {
			const features = 300
			c, largest := linear.NewClassifier(classes, features), 0.0
			for k := range c {
				for j := range features {
					c[k].W[j] = rng.NormFloat64() * size[1]
				}
				c[k].B, largest = rng.NormFloat64()*size[0]*size[1], max(largest, linear.MaxAbs(c[k].W))
			}
			rough := newRoughByFeature(c)
			for length := range 100 {
				row := linear.Vector{Indices: linear.InOrder(features)[features-length:]}
				for range length {
					row.Values = append(row.Values, rng.NormFloat64()*size[0])
				}
				own := length % classes
				want, got := c.ScoreOf(nil, row).Lead(own), rough.leastLead(row, own, largest)
				require.LessOrEqual(t, got, want, "%d classes, sizes %v, %d values", classes, size, length)
				if i < 2 {
					require.InDelta(t, want, got, 0.01*size[0]*size[1])
				}
			}
		}
	}
}

func TestRowsThatArePackedAheadAreTheSameEvenAfterAStop(t *testing.T) {
	if chosen.scanPacked == nil {
		t.Skip("this back end does not pack")
	}
	const rows, length, features = 1 << 12, 64, 1 << 14
	rng, x := rand.New(rand.NewPCG(1, 2)), linear.NewSparseMatrix(features)
	for range rows {
		var row linear.Vector
		for k := range int32(length) {
			row.Indices, row.Values = append(row.Indices, k*features/length+rng.Int32N(100)), append(row.Values, rng.NormFloat64())
		}
		x.AppendSparse(row)
	}
	want, err := newPackedRows(t.Context(), x)
	require.NoError(t, err)
	for k, j := range x.Vector(0).Indices {
		require.EqualValues(t, k+1, want.places[j])
	}
	require.Zero(t, want.places[features-1])

	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, ctx := range []context.Context{t.Context(), stopped} {
		s := newSparseScanner(data.NewProblem(x, make([]int32, rows), 2))
		PackAhead(ctx, s)
		require.NotNil(t, s.packing)
		for ; s.packed == nil; runtime.Gosched() {
			require.NoError(t, Pack(t.Context(), s))
		}
		require.Equal(t, want, s.packed)
	}
}
