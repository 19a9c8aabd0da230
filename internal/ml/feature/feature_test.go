package feature_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func newMap(t require.TestingT, degree int, inputs ...string) *feature.Map {
	m, err := feature.NewMap(inputs, degree)
	require.NoError(t, err)
	return m
}

func TestMonomialsWorkedByHand(t *testing.T) {
	m := newMap(t, 3, "a", "b")
	assert.Equal(t, strings.Fields("a b a^2 a*b b^2 a^3 a^2*b a*b^2 b^3"), m.Names)
	assert.InDelta(t, len(m.Names), feature.Size(2, 3), 0)
	assert.Equal(t, []float64{2, 3, 4, 6, 9, 8, 12, 18, 27}, m.Apply(nil, []float64{2, 3}))

	about, err := newMap(t, 2, "a", "b").About([]float64{-1.5, 0})
	require.NoError(t, err)
	assert.Equal(t, strings.Fields("(a+1.5) b (a+1.5)^2 (a+1.5)*b b^2"), about.Names)
	assert.Equal(t, []float64{2, 3, 4, 6, 9}, about.Apply(nil, []float64{0.5, 3}))
}

func TestColumnsArePickedByName(t *testing.T) {
	m, x := newMap(t, 2, "a", "b"), testenv.Problem([][]float64{{3, 7, 2}}, []int32{0}, 2).X
	selection, err := m.Select(&data.Set{X: x, Named: true, FeatureNames: []string{"b", "other", "a"}})
	require.NoError(t, err)
	mapped, err := m.Matrix(t.Context(), selection.Matrix(x))
	require.NoError(t, err)
	assert.Equal(t, []float64{2, 3, 4, 6, 9}, mapped.Values())

	_, err = m.Select(&data.Set{X: x, Named: true, FeatureNames: []string{"b", "other", "A"}})
	require.ErrorContains(t, err, `the model's feature "a" is missing`)
	_, err = m.Select(&data.Set{X: x, Features: 3})
	require.EqualError(t, err, "the rows have 3 features, but the model has 2")
}

func TestAMonomialThatOverflowsKeepsTheRowsBeforeIt(t *testing.T) {
	x := testenv.Problem([][]float64{{3}, {1e200}, {4}}, make([]int32, 3), 2).X
	mapped, err := newMap(t, 2, "a").Matrix(t.Context(), x)
	require.EqualError(t, err, `row 1: the monomial "a^2" is not finite; scale the features down or lower spec.degree`)
	assert.Equal(t, []float64{3, 9}, mapped.Values())
}

// Small whole numbers keep all the arithmetic exact.
func TestAShiftKeepsEveryScore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := func(n int, name string) []float64 {
			return rapid.SliceOfN(rapid.Map(rapid.IntRange(-5, 5), func(n int) float64 { return float64(n) }), n, n).Draw(t, name)
		}
		m := newMap(t, rapid.IntRange(2, 5).Draw(t, "degree"), data.DefaultNames(rapid.IntRange(1, 4).Draw(t, "inputs"))...)
		centre, x := whole(len(m.Inputs), "centre"), whole(len(m.Inputs), "x")
		about, err := m.About(centre)
		require.NoError(t, err)
		centred := linear.Hyperplane{W: whole(len(m.Names), "weights"), B: 2}
		plain := centred.Clone()
		m.Shift(centre).Expand(&plain)
		require.InDelta(t, centred.Score(about.Apply(nil, x)), plain.Score(m.Apply(nil, x)), 0)
		m.Shift(centre).Collect(&plain)
		require.True(t, centred.Equal(plain))
	})
}

func TestAScalerIsFittedToItsRowsAlone(t *testing.T) {
	x := testenv.Problem([][]float64{{1, 5}, {1e9, 0}, {5, 5}}, make([]int32, 3), 2).X
	scaler, err := feature.NewScaler(t.Context(), x, []int32{0, 2}, true)
	require.NoError(t, err)
	z := make([]float64, 2)
	scaler.Apply(z, []float64{7, 5})
	assert.Equal(t, []float64{2, 0}, z, "the first column has mean 3 and deviation 2, and the second is constant")
	scaled := linear.Hyperplane{W: []float64{4, 0}, B: 1}
	folded := scaler.Fold(make([]float64, 2), scaled)
	assert.Equal(t, linear.Hyperplane{W: []float64{2, 0}, B: -5}, folded)
	assert.Equal(t, scaled, scaler.Unfold(folded))
}

func TestSparseRowsAreScaledAsDenseOnes(t *testing.T) {
	const rows, features = 3000, 101 // enough for every core to have some features
	x, rng := linear.NewSparseMatrix(features), rand.New(rand.NewPCG(1, 2))
	for range rows {
		row := linear.Vector{Indices: linear.InOrder(features), Values: make([]float64, features)}
		for j := range row.Values {
			if rng.IntN(features-1) < j {
				row.Values[j] = math.Ldexp(1+rng.Float64(), 10*(j-50))
			}
		}
		x.AppendSparse(row)
	}
	some := linear.InOrder(rows)[100:]
	got, err := feature.NewScaler(t.Context(), x, some, true)
	require.NoError(t, err)
	want, err := feature.NewScaler(t.Context(), x.Dense(), some, false)
	require.NoError(t, err)
	assert.Equal(t, []any{want.Unit, want.Centre}, []any{got.Unit, got.Centre})
	assert.InEpsilonSlice(t, want.Spread, got.Spread, 1e-12)
}
