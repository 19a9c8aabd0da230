package scan

import (
	"context"
	"math"
	"math/rand/v2"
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

func plainCost(p *data.Problem, c linear.Classifier) (cost Cost) {
	for _, row := range p.Rows {
		if c.ScoreOf(nil, p.X.Vector(int(row))).Predict() != int(p.Class[row]) {
			cost = Cost{cost.Errors + 1, cost.Weight + p.WeightOf(int(row))}
		}
	}
	return cost
}

func sparse(dense *linear.Matrix) *linear.Matrix {
	x := linear.NewSparseMatrix(dense.Features())
	for row := range dense.Rows() {
		x.AppendSparse(linear.Vector{Indices: linear.InOrder(dense.Features()), Values: dense.Row(row)})
	}
	return x
}

// stepOn returns a small step in favour of a row.
func stepOn(p *data.Problem, c linear.Classifier, row int) *linear.Step {
	x := p.X.Vector(row)
	m := mistakeOf(c, c.ScoreOf(nil, x), row, int(p.Class[row]))
	m.Z, m.At = linear.Hyperplane{W: x.Values, B: 1}, x.Indices
	return m.Towards(0.001)
}

// mayPack packs rows that are too few to gain by it.
func mayPack(t *rapid.T, scanner Scanner) {
	if s, sparse := scanner.(*sparseScanner); sparse && chosen.scanPacked != nil && rapid.Bool().Draw(t, "packed") {
		require.NoError(t, s.pack(context.Background()))
	}
}

func checkOnEveryBackend(t *testing.T, property func(*rapid.T)) {
	defer func() { chosen = backends[0] }()
	eachBackend(t, func(t *testing.T, b *backend) {
		chosen = b
		rapid.Check(t, property)
	})
}

func TestEveryScannerEqualsThePlainLoopOnEveryBackend(t *testing.T) {
	checkOnEveryBackend(t, func(t *rapid.T) {
		p, trigger := drawProblem(t, rapid.SampledFrom([]int{2, 2, 3, 4, 9, 17, 45}).Draw(t, "classes")), drawTrigger(t)
		want := linear.NewClassifier(p.Classes, p.X.Features())
		held := *p
		if rapid.Bool().Draw(t, "sparse") {
			held.X = sparse(p.X)
		}
		s := New(&held, want)
		mayPack(t, s)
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
}

func TestABatchCountsAsThePlainLoopDoesOnEveryBackend(t *testing.T) {
	checkOnEveryBackend(t, func(t *rapid.T) {
		p := drawProblem(t, rapid.SampledFrom([]int{2, 2, 3, 4, 9}).Draw(t, "classes"))
		if rapid.Bool().Draw(t, "weighted") {
			p.Weight = rapid.SliceOfN(rapid.SampledFrom([]float64{0x1p-30, 0.25, 1, 3, 7.5}), len(p.Y), len(p.Y)).Draw(t, "weights")
		}
		held := *p
		if rapid.Bool().Draw(t, "sparse") {
			held.X = sparse(p.X)
		}
		counter := NewBatchCounter(&held)
		if counter == nil {
			require.Less(t, len(p.Rows), leastBatchedRows)
			return
		}
		weights, least := linear.NewClassifier(p.Classes, p.X.Features()), math.Inf(1)
		for rows := range slices.Chunk(p.Rows, 20) {
			counter.Clear()
			var batch []linear.Classifier
			for _, row := range rows {
				step := stepOn(p, weights, int(row))
				weights.Apply(step)
				batch = append(batch, counter.Add(weights, step.Raise, step.Lower))
				require.Equal(t, weights, batch[len(batch)-1])
			}
			for i, c := range batch {
				got, err := counter.Cost(context.Background(), i, least)
				if err != nil {
					require.Equal(t, -1, plainErrors(p, c))
					return
				}
				want := plainCost(p, c)
				require.LessOrEqual(t, float64(counter.bounds[i]), float64(counter.bounder.units(want.Weight)))
				if want.Weight < least {
					least = want.Weight
					require.Equal(t, want, got)
				}
				require.GreaterOrEqual(t, got.Weight, least)
			}
		}
	})
}

func TestAFollowerCountsAsThePlainLoopDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dense := drawProblem(t, rapid.SampledFrom([]int{2, 2, 3, 4}).Draw(t, "classes"))
		if rapid.Bool().Draw(t, "weighted") {
			dense.Weight = rapid.SliceOfN(rapid.SampledFrom([]float64{0.25, 1, 3}), len(dense.Y), len(dense.Y)).Draw(t, "weights")
		}
		p, weights := dense.View(dense.Rows[len(dense.Rows)/3:]), linear.NewClassifier(dense.Classes, dense.X.Features())
		p.X = sparse(dense.X)
		follower := newFollower(p, weights, 0)
		for i := range 30 {
			step := stepOn(p, weights, i%len(p.Y))
			weights.Apply(step)
			for k := range step.Changes {
				follower.Follow(k, weights[k], step.At)
			}
			want := plainCost(p, weights)
			most := want.Weight + float64(rapid.IntRange(-1, 1).Draw(t, "beyond"))
			switch got, err := follower.Cost(context.Background(), most); {
			case err != nil:
				require.Equal(t, -1, plainErrors(dense, weights))
			case want.Weight < most:
				require.Equal(t, want, got)
			default:
				require.GreaterOrEqual(t, got.Weight, most)
			}
		}
	})
}

func TestABoundForManyClassesIsTightAwayFromTies(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	x, class := make([][]float64, 3001), make([]int32, 3001)
	for i := range x {
		x[i], class[i] = []float64{float64(rng.IntN(9)), float64(rng.IntN(9) - 4), 1000}, rng.Int32N(5)
	}
	p := testenv.Problem(x, class, 5)
	eachBackend(t, func(t *testing.T, b *backend) {
		counter, weights := NewBatchCounter(p), linear.NewClassifier(5, 3)
		counter.bounder.(*rowsByClass).backend = b
		for k := range weights {
			weights[k].B = float64(k) / 8
		}
		for range 70 {
			raised, lowered := rng.IntN(5), rng.IntN(5)
			weights[raised].W[0], weights[lowered].W[1] = float64(rng.IntN(9)-4), float64(rng.IntN(9)-4)
			counter.Add(weights, raised, lowered)
		}
		require.NoError(t, counter.bound(t.Context(), math.MaxInt))
		for i, bound := range counter.bounds {
			require.Equal(t, plainErrors(p, counter.weights(i)), bound)
		}
	})
}

func TestTheSumOfMistakesEqualsThePlainLoopOnEveryBackend(t *testing.T) {
	checkOnEveryBackend(t, func(t *rapid.T) {
		p, minScore := drawProblem(t, 2), rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "min")
		p.Weight = rapid.SliceOfN(rapid.SampledFrom([]float64{0.3, 1}), len(p.Y), len(p.Y)).Draw(t, "weights")
		held := *p
		if rapid.Bool().Draw(t, "sparse") {
			held.X = sparse(p.X)
		}
		s := New(&held, nil)
		summer, err := NewSummer(context.Background(), s, &held)
		require.NoError(t, err)
		if sieve, ok := summer.sieve.(*sparseSieve); ok {
			mayPack(t, sieve.sparseScanner)
		}
		for range 5 {
			want, mistakes := linear.Hyperplane{W: make([]float64, p.X.Features())}, 0
			for row, y := range p.Y {
				if float64(y)*s.Weights()[0].Score(p.X.Row(row)) <= minScore {
					want.Add(float64(y)*p.Weight[row], linear.Hyperplane{W: p.X.Row(row), B: 1})
					mistakes++
				}
			}
			got, count, err := summer.Sum(context.Background(), minScore, 1)
			if err != nil || plainErrors(p, s.Weights()) < 0 {
				require.Equal(t, []any{true, -1}, []any{err != nil, plainErrors(p, s.Weights())})
				return
			}
			require.Equal(t, []any{want, mistakes}, []any{got, count})
			s.Apply(&linear.Step{Z: got, Size: 0.1, Lower: linear.None})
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

func TestTheClosestRowsHaveEveryMistakeAndTheLeastLead(t *testing.T) {
	checkOnEveryBackend(t, func(t *rapid.T) {
		dense := drawProblem(t, 2)
		p := dense.View(dense.Rows)
		p.X = sparse(p.X)
		s := New(p, linear.NewClassifier(2, p.X.Features()))
		mayPack(t, s)
		for range 5 {
			s.Apply(stepOn(p, s.Weights(), rapid.IntRange(0, len(p.Rows)-1).Draw(t, "row")))
		}
		leadsOf := func(rows []int32) (mistakes []int32, least float64) {
			least = math.Inf(1)
			for _, row := range rows {
				lead := s.Weights().ScoreOf(nil, p.X.Vector(int(row))).Lead(int(p.Class[row]))
				if least = min(least, lead); lead <= 0 {
					mistakes = append(mistakes, row)
				}
			}
			return mistakes, least
		}
		closest, err := Closest(context.Background(), s, p.Rows)
		if plainErrors(dense, s.Weights()) < 0 { // A score is not finite.
			require.True(t, err != nil || len(closest) == len(p.Rows))
			return
		}
		require.NoError(t, err)
		wantMistakes, wantLeast := leadsOf(p.Rows)
		mistakes, least := leadsOf(closest)
		require.Equal(t, wantMistakes, mistakes)
		require.True(t, wantLeast == least)
	})
}
