package server_test

import (
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// gridRows draws small whole numbers, so that rows repeat and lie on common lines.
func gridRows(t *rapid.T, maxRows, maxFeatures int) [][]float64 {
	features := rapid.IntRange(1, maxFeatures).Draw(t, "features")
	return rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, -1, 2, -2}), features, features), 1, maxRows).Draw(t, "rows")
}

// checkedVerdict asks about some rows, and checks the proof that comes back.
func checkedVerdict(t require.TestingT, c *client.Client, x [][]float64, y []int, noBias bool) *pb.SeparateResponse {
	data := rows(t, x, y)
	r, err := c.Separate(context.Background(), &pb.SeparateRequest{Dataset: data, NoBias: noBias})
	require.NoError(t, err)
	signed := signedRows(x, y, noBias)
	if r.GetVerdict() == pb.Verdict_VERDICT_SEPARABLE {
		require.False(t, noBias && r.GetBias() != 0)
		for i, label := range predictedLabels(t, c, r.GetModel(), data) {
			require.Equal(t, 1, signed[i].dot(append(slices.Clone(r.GetWeights()), r.GetBias())).Sign())
			require.Equal(t, strconv.Itoa(y[i]), label)
		}
	} else if r.GetVerdict() == pb.Verdict_VERDICT_NOT_SEPARABLE {
		checkWitness(t, r, x, y, readRows(x, y, noBias, r.GetWitness().GetDecimals()))
	}
	return r
}

func checkWitness(t require.TestingT, r *pb.SeparateResponse, x [][]float64, y []int, signed []vector) {
	w, noBias := r.GetWitness(), len(signed[0]) == len(x[0])
	require.LessOrEqual(t, len(w.GetRows()), len(x[0])+2)
	require.Equal(t, r.GetExact(), w.Residual == nil)
	for j := range x[0] {
		var positive, negative, size, total float64
		for i, row := range w.GetRows() {
			c := w.GetCoefficients()[i]
			require.Positive(t, c)
			if size, total = max(size, math.Abs(x[row][j])), total+c; y[row] > 0 {
				positive += c * x[row][j]
			} else {
				negative += c * x[row][j]
			}
		}
		require.InDelta(t, positive, negative, 1e-13*size)
		if noBias {
			require.InDelta(t, 1, total, 1e-13)
		} else {
			require.InDelta(t, 2, total, 1e-13)
			require.InDelta(t, positive, w.GetPoint()[j], 1e-13*size)
		}
	}
	var own []vector
	for _, row := range w.GetRows() {
		own = append(own, signed[row])
	}
	exactly := dependence(own)
	require.NotNil(t, exactly)
	require.False(t, slices.ContainsFunc(exactly, func(c *big.Rat) bool { return c.Sign() <= 0 }))
}

func TestVerdictsOnDegenerateRowsEqualBruteForce(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x := gridRows(t, 9, 3)
		y, noBias := testenv.Signs[int](t, len(x)), rapid.Bool().Draw(t, "no bias")
		r := checkedVerdict(t, c, x, y, noBias)
		require.True(t, r.GetExact())
		require.Equal(t, separable(signedRows(x, y, noBias)), r.GetVerdict() == pb.Verdict_VERDICT_SEPARABLE)
		if r.GetVerdict() == pb.Verdict_VERDICT_SEPARABLE {
			run, err := c.Train(context.Background(), &pb.TrainRequest{Dataset: rows(t, x, y), Settings: &pb.Settings{NoBias: noBias, MaxEpochs: new(int64(1e6))}})
			require.NoError(t, err)
			require.LessOrEqual(t, float64(run.GetUpdates()), r.GetUpdateBound())
		}
	})
}

func TestEveryProofOnAwkwardRowsHolds(t *testing.T) {
	c, cases, undecided := start(t), 0, 0
	rapid.Check(t, func(t *rapid.T) {
		x := testenv.Rows(t, 25, 6)
		r := checkedVerdict(t, c, x, testenv.Signs[int](t, len(x)), rapid.Bool().Draw(t, "no bias"))
		if cases++; r.GetVerdict() == pb.Verdict_VERDICT_UNDECIDED {
			undecided++
		}
	})
	assert.LessOrEqual(t, undecided, cases/100)
}

// cloud returns Gaussian rows. Their labels are random, or else leave a gap around a hyperplane.
func cloud(seed uint64, n, features int, apart bool) (x [][]float64, y []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for range n {
		row, label := make([]float64, features), 2*rng.IntN(2)-1
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		if apart {
			row[0] = row[features-1] + float64(label)*(0.1+math.Abs(row[0]))
		}
		x, y = append(x, row), append(y, label)
	}
	return x, y
}

func TestAClearVerdictDoesNotDependOnTheUnits(t *testing.T) {
	c := start(t)
	for name, change := range map[string]func(row []float64) []float64{
		"tiny":      func(r []float64) []float64 { return append(r[1:], r[0]*1e-9) },
		"huge":      func(r []float64) []float64 { return append(r[1:], r[0]*1e15) },
		"shifted":   func(r []float64) []float64 { return append(r[1:], r[0]+1.7e9) },
		"constant":  func(r []float64) []float64 { return append(r, 5, 0) },
		"dependent": func(r []float64) []float64 { return append(r, r[0], r[1]+r[2]) },
	} {
		for seed := range uint64(6) {
			apart := seed%2 == 0
			x, y := cloud(seed, 60, 4, apart)
			for i := range x {
				x[i] = change(x[i])
			}
			r := checkedVerdict(t, c, slices.Repeat(x, 2), slices.Repeat(y, 2), false)
			assert.Equal(t, apart, r.GetVerdict() == pb.Verdict_VERDICT_SEPARABLE, name)
			assert.Equal(t, !apart, r.GetVerdict() == pb.Verdict_VERDICT_NOT_SEPARABLE, name)
		}
	}
}

func TestProofsWorkedByHand(t *testing.T) {
	c := start(t)
	ask := func(request string) *pb.SeparateResponse {
		r, err := c.Separate(t.Context(), parse[pb.SeparateRequest](t, request))
		require.NoError(t, err)
		return r
	}
	requireFields(t, `{"rows":[0,1,2,3],"coefficients":[0.5,0.5,0.5,0.5],"point":[0.5,0.5]}`, ask(`{"dataset":{"example":"xor"}}`).GetWitness())
	requireFields(t, `{"verdict":"VERDICT_SEPARABLE"}`, ask(`{"dataset":{"example":"xor"},"degree":2}`))
	requireFields(t, `{"verdict":"VERDICT_NOT_SEPARABLE","exact":true}`, ask(`{"dataset":{"example":"and"},"no_bias":true}`))
	assert.InDelta(t, 51, ask(`{"dataset":{"example":"and"}}`).GetUpdateBound(), 1e-9)
	assert.InDelta(t, 221.78, ask(`{"dataset":{"example":"iris","positive":"setosa"}}`).GetUpdateBound(), 0.005)

	tooLarge := checkedVerdict(t, c, [][]float64{{1e300, 1e-10}, {1e300, -1e-10}}, []int{1, -1}, false)
	assert.Equal(t, pb.Verdict_VERDICT_SEPARABLE, tooLarge.GetVerdict())
	assert.Nil(t, tooLarge.UpdateBound)
}

func TestAWitnessOfAHundredFeaturesIsExact(t *testing.T) {
	x, y := cloud(1, 400, 100, false)
	r, err := start(t).Separate(t.Context(), &pb.SeparateRequest{Dataset: rows(t, x, y)})
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_NOT_SEPARABLE","exact":true}`, r)
}

func TestSeparateIsUndecidedWhenTimeRunsOut(t *testing.T) {
	x, y := cloud(1, 1200, 600, false)
	r, err := start(t).Separate(t.Context(), &pb.SeparateRequest{Dataset: rows(t, x, y), TimeLimit: durationpb.New(1)})
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_UNDECIDED","out_of_time":true}`, r)

	// Given the time, the solver would find a margin here.
	events, err := collect(start(t).TrainEvents(t.Context(), &pb.TrainRequest{
		Dataset: rows(t, x[:600], y[:600]), Settings: &pb.Settings{TimeLimit: durationpb.New(1)}, Stream: &pb.StreamOptions{Bounds: true},
	}))
	require.NoError(t, err)
	assert.Nil(t, events[0].GetStarted().GetBounds().Margin)
}

func TestTheNormStaysBetweenTheTheoremsLimits(t *testing.T) {
	events := trainEvents(t, start(t), `{"dataset":{"example":"and"},"settings":{"rate":0.5},"stream":{"bounds":true}}`)
	b := events[0].GetStarted().GetBounds()
	assert.InDeltaSlice(t, []float64{3, 1 / math.Sqrt(17), 51}, []float64{b.GetMaxSquaredNorm(), b.GetMargin(), b.GetUpdateBound()}, 1e-9)
	updates := only(events, (*pb.Event).GetUpdate)
	for _, u := range updates {
		assert.True(t, u.GetNorm().GetLower() <= u.GetNorm().GetValue() && u.GetNorm().GetValue() <= u.GetNorm().GetUpper())
	}
	last := updates[17].GetNorm()
	assert.InDeltaSlice(t, []float64{81.0 / 17, 29.0 / 4, 54.0 / 4}, []float64{last.GetLower(), last.GetValue(), last.GetUpper()}, 1e-9)
}

func TestRoundedMonomialsProveNothing(t *testing.T) {
	c := start(t)
	// A curve parts each of these, but their squares, as float64 values, do not show it.
	for _, data := range []*pb.Dataset{
		rows(t, [][]float64{{1.7e9}, {1.7e9 + 1}, {1.7e9 + 2}}, []int{1, 0, 1}),
		rows(t, [][]float64{{0, 0}, {0, 1e-200}, {1e-200, 0}, {1e-200, 1e-200}}, []int{0, 1, 1, 0}),
	} {
		r, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data, Degree: new(int32(2))})
		require.NoError(t, err)
		assert.Equal(t, pb.Verdict_VERDICT_UNDECIDED, r.GetVerdict())
		best, err := c.Pocket(t.Context(), &pb.PocketRequest{Dataset: data, Settings: &pb.Settings{Degree: new(int32(2)), Refine: true, Effort: new(0.001)}})
		require.NoError(t, err)
		assert.Zero(t, best.GetLowerBound())
	}
	var x [][]float64
	var y []int
	for i := range 40 {
		x, y = append(x, []float64{float64(i)/19.5 - 1}), append(y, i%2)
	}
	zigzag, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: rows(t, x, y), Degree: new(int32(39))})
	require.NoError(t, err)
	assert.NotEqual(t, pb.Verdict_VERDICT_NOT_SEPARABLE, zigzag.GetVerdict())
	overlapping, err := c.Separate(t.Context(), parse[pb.SeparateRequest](t, `{"dataset":{"rows":[{"x":[0.1],"y":0},{"x":[0.2],"y":1},{"x":[0.3],"y":0},{"x":[0.7],"y":1}]},"degree":2}`))
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_NOT_SEPARABLE","exact":true}`, overlapping)
}
