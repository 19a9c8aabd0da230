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
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const microseconds = 1.7e15

// closeRows draws rows on a small grid, and moves each column to where its steps are lost in rounding, or nearly.
func closeRows(t *rapid.T, maxRows, maxFeatures int) [][]float64 {
	x := gridRows(t, maxRows, maxFeatures)
	for j := range x[0] {
		move := rapid.SampledFrom([]func(float64) float64{
			func(v float64) float64 { return v },
			func(v float64) float64 { return (v + 3) / 10 },
			func(v float64) float64 { return (v + 1e7) / 10 },
			func(v float64) float64 { return (v + 5) / 3 },
			func(v float64) float64 { return v + microseconds },
			func(v float64) float64 { return 3 + v*0x1p-51 },
			func(v float64) float64 { return math.Trunc(v/2)*4 + math.Mod(v, 2)*0x1p-60 },
			func(v float64) float64 { return v * 1e-300 },
		}).Draw(t, "move")
		for _, row := range x {
			row[j] = move(row[j])
		}
	}
	return x
}

func TestNotSeparableIsTrueOfCloseRows(t *testing.T) {
	c, cases, undecided := start(t), 0, 0
	rapid.Check(t, func(t *rapid.T) {
		x := closeRows(t, 7, 3)
		y, noBias := testenv.Signs[int](t, len(x)), rapid.Bool().Draw(t, "no bias")
		r := checkedVerdict(t, c, x, y, noBias)
		cases++
		if r.GetVerdict() == pb.Verdict_VERDICT_UNDECIDED {
			// On so few rows, all that can be missing is float64 weights.
			require.True(t, separable(signedRows(x, y, noBias)))
			undecided++
		}
	})
	t.Log(undecided, "undecided of", cases)
	assert.Less(t, undecided, cases/20)
}

func TestNeighbouringLargeValuesAreSeparated(t *testing.T) {
	c := start(t)
	const m = microseconds
	for name, test := range map[string]struct {
		x      [][]float64
		y      []int
		noBias bool
	}{
		"one feature":     {x: [][]float64{{m}, {m + 1}}, y: []int{-1, 1}},
		"last bit":        {x: [][]float64{{2}, {math.Nextafter(2, 3)}}, y: []int{-1, 1}},
		"and":             {x: [][]float64{{m, m}, {m, m + 1}, {m + 1, m}, {m + 1, m + 1}}, y: []int{-1, -1, -1, 1}},
		"beside a small":  {x: [][]float64{{m, 0.5}, {m, 0.1}, {m + 1, 0.3}, {m + 1, 0.7}}, y: []int{-1, -1, 1, 1}},
		"with an outlier": {x: [][]float64{{0}, {m}, {m + 1}, {2 * m}}, y: []int{-1, -1, 1, 1}},
		"start before end": {
			x: [][]float64{{m, m + 1}, {m + 1, m}, {m + 9e9, m + 9e9 + 1}, {m + 9e9 + 1, m + 9e9}}, y: []int{1, -1, 1, -1},
		},
		"without a bias": {x: [][]float64{{m, m + 1}, {m + 1, m}}, y: []int{1, -1}, noBias: true},
	} {
		assert.Equal(t, pb.Verdict_VERDICT_SEPARABLE, checkedVerdict(t, c, test.x, test.y, test.noBias).GetVerdict(), name)
	}
	r := checkedVerdict(t, c, [][]float64{{m}, {m + 1}}, []int{-1, 1}, false)
	requireFields(t, `{"margin":0.5,"widest":true}`, r)
	assert.Equal(t, -1700000000000000.5, r.GetBias()/r.GetWeights()[0])
}

func TestALineOfDecimalsIsNotSeparableAsTyped(t *testing.T) {
	r := checkedVerdict(t, start(t), [][]float64{{0.1, 1}, {0.2, 2}, {0.3, 3}}, []int{1, -1, 1}, false)
	requireFields(t, `{"verdict":"VERDICT_NOT_SEPARABLE","exact":false}`, r)
	requireFields(t, `{"coefficients":[0.5,1,0.5],"decimals":true}`, r.GetWitness())
}

func TestALargeWitnessIsProvedByAnErrorBound(t *testing.T) {
	x, y := cloud(1, 1100, 480, false)
	rng := rand.New(rand.NewPCG(1, 1))
	for i, row := range x {
		oneHot := make([]float64, 5)
		oneHot[rng.IntN(5)] = 0.3
		x[i] = slices.Concat([]float64{0.1, 0, row[7], -2 * row[9], row[1] + row[2]}, row, oneHot)
	}
	r, err := start(t).Separate(t.Context(), &pb.SeparateRequest{Dataset: rows(t, x, y)})
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_NOT_SEPARABLE","exact":false}`, r)
	assert.True(t, r.GetWitness().GetErrorBound())
	assert.False(t, r.GetWitness().GetDecimals())
	assert.Len(t, r.GetWitness().GetRows(), 480+1+4+2)
}

func TestARowWithBothLabelsIsAWitnessAmongManyFeatures(t *testing.T) {
	x, y := cloud(1, 100, 2000, false)
	x[70], y[70] = x[20], -y[20]
	r := checkedVerdict(t, start(t), x, y, false)
	assert.True(t, r.GetExact())
	assert.Equal(t, []int64{20, 70}, r.GetWitness().GetRows())
}

func TestARoundedTotalIsAFeatureLikeAnyOther(t *testing.T) {
	c := start(t)
	x, y := cloud(1, 300, 70, false)
	for i, row := range x {
		x[i] = append(row, row[0]+row[1]+row[2])
	}
	r, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: rows(t, x, y)})
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_NOT_SEPARABLE","exact":true}`, r)

	// Now the last bit of a copy gives the label away.
	for i, row := range x {
		row[70] = math.Nextafter(row[0], float64(100*y[i]))
	}
	assert.NotEqual(t, pb.Verdict_VERDICT_NOT_SEPARABLE, checkedVerdict(t, c, x, y, false).GetVerdict())
}

func TestACountOfCloseRowsEqualsBruteForce(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x, noBias := closeRows(t, 5, 2), rapid.Bool().Draw(t, "no bias")
		request := &pb.CapacityRequest{Dataset: rows[int](t, x, nil), NoBias: noBias}
		_, result, err := c.Capacity(context.Background(), request)
		require.NoError(t, err)
		want, y := 0, make([]int, len(x))
		for labeling := range 1 << len(x) {
			for i := range y {
				y[i] = labeling>>i&1*2 - 1
			}
			if separable(readRows(x, y, noBias, result.GetDecimals())) {
				want++
			}
		}
		require.Equal(t, strconv.Itoa(want), result.GetCount())
		require.True(t, result.GetExact())
	})
}

func TestCountsWorkedByHand(t *testing.T) {
	c := start(t)
	for want, x := range map[string][][]float64{
		`{"count":"6","general_position":true,"decimals":false}`: {{5}, {-5}, {math.Nextafter(5, 6)}},
		`{"count":"6","general_position":false,"decimals":true}`: {{0.1, 1}, {0.2, 2}, {0.3, 3}},
	} {
		_, result, err := c.Capacity(t.Context(), &pb.CapacityRequest{Dataset: rows[int](t, x, nil)})
		require.NoError(t, err)
		requireFields(t, want, result)
	}
}

func TestTheLowerBoundOfCloseRowsIsTrue(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x := closeRows(t, 6, 2)
		y, noBias := testenv.Signs[int](t, len(x)), rapid.Bool().Draw(t, "no bias")
		result := resultOf(refined(t, c, rows(t, x, y), 0.0001, noBias))
		require.LessOrEqual(t, result.GetLowerBound(), int64(fewestErrors(signedRows(x, y, noBias), y)))
	})
	data := rows(t, [][]float64{{microseconds}, {microseconds + 1}}, []int{1, -1})
	requireFields(t, `{"errors":0,"optimal":true}`, resultOf(refined(t, c, data, 0.001, false)))
}

// squaredHullDistance is for rows of two features whose classes are apart. The nearest points of two polygons are a
// corner of one and a point on a side of the other.
func squaredHullDistance(x [][]float64, y []int) float64 {
	towards := func(from, to []float64) vector {
		return vector{
			new(big.Rat).Sub(rational(to[0]), rational(from[0])), new(big.Rat).Sub(rational(to[1]), rational(from[1])),
		}
	}
	dot := func(a, b vector) *big.Rat {
		return new(big.Rat).Add(new(big.Rat).Mul(a[0], b[0]), new(big.Rat).Mul(a[1], b[1]))
	}
	least := math.Inf(1)
	for p := range x {
		for a := range x {
			for b := range x {
				if y[a] == y[p] || y[b] == y[p] {
					continue
				}
				side, corner := towards(x[a], x[b]), towards(x[a], x[p])
				squared, along := dot(corner, corner), dot(corner, side)
				if along.Sign() > 0 && along.Cmp(dot(side, side)) < 0 {
					squared.Sub(squared, along.Quo(along.Mul(along, along), dot(side, side)))
				}
				v, _ := squared.Float64()
				least = min(least, v)
			}
		}
	}
	return least
}

func TestTheWidestMarginIsHalfTheDistanceBetweenTheHulls(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		seed, noBias := rapid.Uint64().Draw(t, "seed"), rapid.Bool().Draw(t, "no bias")
		x, y := cloud(seed, 6, 2, true)
		x, y = append(x, []float64{3, 0}, []float64{-3, 0}), append(y, 1, -1)
		for j := range 2 {
			unit, shift := math.Pow10(rapid.IntRange(-12, 12).Draw(t, "unit")), pick(t, "shift", 0.0, 1e4)
			for _, row := range x {
				if !noBias {
					row[j] += shift
				}
				row[j] *= unit
			}
		}
		r := checkedVerdict(t, c, x, y, noBias)
		// Without a bias, the margin is that of the rows together with their mirror images.
		for i := 0; noBias && i < 8; i++ {
			x, y = append(x, []float64{-x[i][0], -x[i][1]}), append(y, -y[i])
		}
		widest := math.Sqrt(squaredHullDistance(x, y)) / 2
		require.True(t, r.GetWidest())
		require.InEpsilon(t, widest, r.GetMargin(), 1e-6)
		require.GreaterOrEqual(t, r.GetMarginBound(), widest*(1-1e-15))
	})
}

func TestWidestMarginsWorkedByHand(t *testing.T) {
	c := start(t)
	for request, margin := range map[string]float64{
		`{"dataset":{"example":"and"}}`:                                                    math.Sqrt2 / 4,
		`{"dataset":{"example":"xor"},"degree":2}`:                                         1 / math.Sqrt(20),
		`{"dataset":{"example":"iris","positive":"setosa"}}`:                               0.817556,
		`{"dataset":{"rows":[{"x":[1e200,1e200],"y":1},{"x":[1e200,-1e200],"y":-1}]}}`:     1e200,
		`{"dataset":{"rows":[{"x":[1800000000001],"y":1},{"x":[1800000000004],"y":-1}]}}`:  1.5,
		`{"dataset":{"rows":[{"x":[3e-170],"y":1},{"x":[-5e-170],"y":-1}]},"noBias":true}`: 3e-170,
	} {
		r, err := c.Separate(t.Context(), parse[pb.SeparateRequest](t, request))
		require.NoError(t, err)
		assert.True(t, r.GetWidest(), request)
		assert.InEpsilon(t, margin, r.GetMargin(), 1e-6, request)
	}
}

func TestTrainKeepsEveryBoundThatIsPromised(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x := gridRows(t, 4, 3)
		unit := pick(t, "unit", 0.1, 1.0/3, 1e-120, 1e-155, 1e-162, 1e-170, 1e120, 1e154)
		for _, row := range x {
			for j := range row {
				row[j] *= unit
			}
		}
		settings := &pb.Settings{
			NoBias: rapid.Bool().Draw(t, "no bias"), Rate: new(pick(t, "rate", 1, 0.1, 1e-100, 1e-320, 1e100)),
			MaxUpdates: new(int64(200)),
		}
		events, err := collect(c.TrainEvents(context.Background(), &pb.TrainRequest{
			Dataset: rows(t, x, testenv.Signs[int](t, len(x))), Settings: settings, Stream: &pb.StreamOptions{Bounds: true},
		}))
		if bound := events[0].GetStarted().GetBounds().UpdateBound; bound != nil {
			require.NoError(t, err)
			require.LessOrEqual(t, float64(resultOf(events).GetUpdates()), *bound)
		}
		for _, u := range only(events, (*pb.Event).GetUpdate) {
			norm := u.GetNorm()
			require.True(t, norm.Value == nil || norm.GetLower() <= norm.GetValue(), "%v", norm)
			require.True(t, norm.Upper == nil || norm.Value != nil && norm.GetValue() <= norm.GetUpper(), "%v", norm)
		}
	})
}

func TestNoUpdateBoundIsPromisedWhereFloat64CouldBreakIt(t *testing.T) {
	c := start(t)
	for _, x := range [][][]float64{{{-3e-170}, {1e-170}}, {{-3e200}, {1e200}}, {{1, -1e-9}, {1, 1e-9}}} {
		r := checkedVerdict(t, c, x, []int{-1, 1}, true)
		assert.Equal(t, pb.Verdict_VERDICT_SEPARABLE, r.GetVerdict())
		assert.Nil(t, r.UpdateBound)
	}
}

func TestProofsOnCentredMonomials(t *testing.T) {
	c := start(t)
	settings := &pb.Settings{
		Degree: new(int32(2)), Standardize: true, Refine: true, Effort: new(0.001), MaxUpdates: new(int64(1)),
	}
	x := [][]float64{{1.7e9}, {1.7e9 + 1}, {1.7e9 + 2}, {1.7e9 + 3}}
	for fewest, y := range [][]int{{1, 0, 0, 1}, {1, 0, 1, 0}} {
		result, err := c.Pocket(t.Context(), &pb.PocketRequest{Dataset: rows(t, x, y), Settings: settings})
		require.NoError(t, err)
		assert.EqualValues(t, fewest, result.GetErrors())
		assert.EqualValues(t, fewest, result.GetLowerBound())
	}
}

func TestProofsHoldAtTheEndsOfTheRange(t *testing.T) {
	c := start(t)
	values := rapid.SampledFrom([]float64{
		0, 1, -1, 0.1, 5e-324, -1e-323, 3e-308, 1e-200, 1e200, -1e200, 1e308, math.MaxFloat64, -math.MaxFloat64,
	})
	rapid.Check(t, func(t *rapid.T) {
		features := rapid.IntRange(1, 3).Draw(t, "features")
		x := rapid.SliceOfN(rapid.SliceOfN(values, features, features), 1, 6).Draw(t, "rows")
		y, noBias := testenv.Signs[int](t, len(x)), rapid.Bool().Draw(t, "no bias")
		r, err := c.Separate(context.Background(), &pb.SeparateRequest{Dataset: rows(t, x, y), NoBias: noBias})
		require.NoError(t, err)
		truth := separable(readRows(x, y, noBias, r.GetWitness().GetDecimals()))
		require.Equal(t, truth, r.GetVerdict() != pb.Verdict_VERDICT_NOT_SEPARABLE)
		require.True(t, r.MarginBound == nil || r.GetMargin() <= r.GetMarginBound())
	})
}
