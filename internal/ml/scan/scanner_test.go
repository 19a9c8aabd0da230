package scan

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

func drawProblem(t *rapid.T, classes int) *data.Problem {
	x := testenv.Rows(t, 12, 20)
	x = slices.Repeat(x, rapid.SampledFrom([]int{1, 1 + leastBatchedRows/len(x)}).Draw(t, "copies"))
	class := rapid.SliceOfN(rapid.Int32Range(0, int32(classes-1)), len(x), len(x)).Draw(t, "class")
	return testenv.Problem(x, class, classes)
}

// plainErrors counts the errors of c, or returns -1 if a score overflows.
func plainErrors(p *data.Problem, c linear.Classifier) (errors int) {
	for row, class := range p.Class {
		if scores := c.Score(nil, p.X.Row(row)); !scores.Finite() {
			return -1
		} else if scores.Predict() != int(class) {
			errors++
		}
	}
	return errors
}

func TestEveryScannerEqualsThePlainLoopOnEveryBackend(t *testing.T) {
	defer func() { chosen = backends[0] }()
	eachBackend(t, func(t *testing.T, b *backend) {
		chosen = b
		rapid.Check(t, func(t *rapid.T) {
			p, trigger := drawProblem(t, rapid.SampledFrom([]int{2, 2, 3, 4, 9, 17, 45}).Draw(t, "classes")), drawTrigger(t)
			want := linear.NewClassifier(p.Classes, p.X.Features())
			held := *p
			if rapid.Bool().Draw(t, "sparse") {
				held.X = linear.NewSparseMatrix(p.X.Features())
				for row := range p.Class {
					held.X.AppendSparse(linear.Vector{Indices: linear.InOrder(p.X.Features()), Values: p.X.Row(row)})
				}
			}
			s := New(&held, want)
			for row, class := range p.Class {
				own, scores := int(class), want.Score(nil, p.X.Row(row))
				visit, err := s.Next(context.Background(), p.Rows[row:row+1], 0, trigger)
				require.Equal(t, scores.Finite(), err == nil)
				wrong := scores.Predict() != own
				if err != nil || scores.Lead(own) > trigger.MinScore || trigger.ErrorsOnly && !wrong {
					require.True(t, err != nil || visit == 1)
					continue
				}
				require.Zero(t, visit)
				m := s.Mistake(row)
				require.Equal(t, []any{row, want.Index(own), want.Index(scores.Rival(own)), wrong}, []any{m.Row, m.Raise, m.Lower, m.Mispredicted})
				x := held.X.Vector(row)
				m.Z, m.At = linear.Hyperplane{W: x.Values, B: 1}, x.Indices
				step := m.Towards(0.1)
				want.Apply(step)
				require.True(t, s.Apply(step))
				require.Equal(t, want, s.Weights())
			}
			most := rapid.IntRange(1, 80).Draw(t, "most")
			if errors, err := s.Errors(context.Background(), p.Rows, most); err != nil {
				require.Equal(t, -1, plainErrors(p, want))
			} else {
				require.Equal(t, min(plainErrors(p, want), most), errors)
			}
		})
	})
}

func TestABatchCountsAsThePlainLoopDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, 2)
		if rapid.Bool().Draw(t, "weighted") {
			p.Weight = rapid.SliceOfN(rapid.SampledFrom([]float64{0x1p-30, 0.25, 1, 3, 7.5}), len(p.Y), len(p.Y)).Draw(t, "weights")
		}
		counter := NewBatchCounter(p)
		if counter == nil {
			require.Less(t, len(p.Rows), leastBatchedRows)
			return
		}
		weights, least := linear.NewClassifier(2, p.X.Features()), math.Inf(1)
		for rows := range slices.Chunk(p.Rows, 20) {
			counter.Clear()
			var batch []linear.Classifier
			for _, row := range rows {
				weights[0].Add(0.001*float64(p.Y[row]), linear.Hyperplane{W: p.X.Row(int(row)), B: 1})
				batch = append(batch, counter.Add(weights))
			}
			for i, c := range batch {
				got, err := counter.Cost(context.Background(), i, least)
				if err != nil {
					require.Equal(t, -1, plainErrors(p, c))
					return
				}
				var want Cost
				for _, row := range p.Rows {
					if c.Score(nil, p.X.Row(int(row))).Predict() != int(p.Class[row]) {
						want = Cost{want.Errors + 1, want.Weight + p.WeightOf(int(row))}
					}
				}
				if want.Weight < least {
					least = want.Weight
					require.Equal(t, want, got)
				}
				require.GreaterOrEqual(t, got.Weight, least)
			}
		}
	})
}

func TestLongStreaksOfSparseRowsEndAtTheFirstMistake(t *testing.T) {
	const rows = 300_000
	x, class := linear.NewSparseMatrix(3), make([]int32, rows)
	for range rows {
		x.AppendSparse(linear.Vector{Indices: []int32{1}, Values: []float64{-1}})
	}
	want := []int{100_000, 100_001, 200_000, 215_000, rows - 1}
	for _, row := range want {
		class[row] = 1
	}
	p := data.NewProblem(x, class, 2)
	s, visit := New(p, linear.Classifier{{W: []float64{0, 1, 0}}}), -1
	for _, row := range append(want, rows) {
		var err error
		visit, err = s.Next(t.Context(), p.Rows, visit+1, Trigger{})
		require.NoError(t, err)
		require.Equal(t, row, visit)
	}
}
