package server_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// ring returns points of a grid about a centre, with those near it in one class.
func ring(centre [2]float64, unit float64) (x [][]float64, y []int) {
	for i := range 81 {
		a, b := float64(i*4%9-4), float64(i/9-4)
		if r := a*a + b*b; r <= 4 || r >= 13 {
			x, y = append(x, []float64{centre[0] + a*unit, centre[1] + b*unit}), append(y, int(min(r/13, 1)))
		}
	}
	return x, y
}

func TestAStandardizedCurveIsLearnedAlikeWhereverTheRowsLie(t *testing.T) {
	c := start(t)
	for _, tc := range []struct {
		centre  [2]float64
		unit    float64
		degree  int32
		version int32
	}{
		{[2]float64{48.75, 2.25}, 1.0 / 32, 2, 1},
		{[2]float64{-300, 20}, 1, 3, 1},
		{[2]float64{1.7e9, 5}, 1, 2, 2},
		{[2]float64{4e6, -3e5}, 16, 4, 2},
	} {
		settings := &pb.Settings{Degree: &tc.degree, Standardize: true}
		x, y := ring([2]float64{}, tc.unit)
		want, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y), Settings: settings})
		require.NoError(t, err)
		x, y = ring(tc.centre, tc.unit)
		data := rows(t, x, y)
		got, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings})
		require.NoError(t, err)
		assert.Equal(t, pb.Stop_STOP_CONVERGED, got.GetStop(), tc)
		assert.Equal(t, want.GetUpdates(), got.GetUpdates(), tc)
		assert.Equal(t, tc.version, got.GetModel().GetVersion(), tc)
		for i, label := range predictedLabels(t, c, got.GetModel(), data) {
			require.Equal(t, strconv.Itoa(y[i]), label, tc)
		}
		assert.Zero(t, learnFrom(t, c, &pb.LearnSetup{Model: got.GetModel()}, x, y).GetUpdates(), tc)

		settings.Weights, settings.Bias = got.GetWeights(), got.Bias
		again, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings})
		require.NoError(t, err)
		assert.Zero(t, again.GetUpdates(), tc)
	}
}

func TestACentredLiftNamesItsCentre(t *testing.T) {
	started := trainEvents(t, start(t), `{"settings":{"degree":2,"standardize":true},"dataset":{"feature_names":["t"],
		"rows":[{"x":[1700000000],"y":1},{"x":[1700000001],"y":0},{"x":[1700000002],"y":1}]}}`)[0].GetStarted()
	requireFields(t, `{"centre":[1700000001],"input_names":["t"],"feature_names":["(t-1700000001)","(t-1700000001)^2"]}`, started)
}

// The square of a centred feature with two balanced values is constant but for its last bits.
func TestTwoLevelsFarFromZeroAreNotMagnifiedIntoNoise(t *testing.T) {
	x, y := [][]float64{{48.1, 7.3}, {48.1, 7.7}, {48.3, 7.3}, {48.3, 7.7}}, []int{0, 1, 1, 0}
	result, err := start(t).Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y), Settings: &pb.Settings{Degree: new(int32(2)), Standardize: true}})
	require.NoError(t, err)
	assert.Equal(t, pb.Stop_STOP_CONVERGED, result.GetStop())
	assert.Less(t, slices.Max(result.GetWeights()), 1e5)
}
