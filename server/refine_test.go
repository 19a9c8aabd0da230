package server_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func refined(t require.TestingT, c *client.Client, data *pb.Dataset, effort float64, noBias bool) []*pb.Event {
	events, err := collect(c.PocketEvents(context.Background(), &pb.PocketRequest{
		Dataset: data, Settings: &pb.Settings{Refine: true, Effort: &effort, NoBias: noBias, MaxEpochs: new(int64(1))},
	}))
	require.NoError(t, err)
	return events
}

func TestOptimalEqualsBruteForce(t *testing.T) {
	c := start(t)
	cases, proved := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		x := gridRows(t, 8, 2)
		y, noBias := testenv.Signs[int](t, len(x)), rapid.Bool().Draw(t, "no bias")
		data, fewest := rows(t, x, y), int64(fewestErrors(signedRows(x, y, noBias), y))
		result := resultOf(refined(t, c, data, 0.001, noBias))
		var errors int64
		for i, label := range predictedLabels(t, c, result.GetModel(), data) {
			if label != strconv.Itoa(y[i]) {
				errors++
			}
		}
		require.Equal(t, errors, result.GetErrors())
		require.LessOrEqual(t, result.GetLowerBound(), fewest)
		if cases++; result.GetOptimal() {
			require.Equal(t, fewest, errors)
			proved++
		}
	})
	assert.Greater(t, proved, cases*98/100)
}

func TestRefineProvesTheFewestErrors(t *testing.T) {
	c := start(t)
	proves := func(data *pb.Dataset, errors int) {
		requireFields(t, fmt.Sprintf(`{"errors":%d,"lower_bound":%[1]d,"optimal":true}`, errors), resultOf(refined(t, c, data, 1, false)))
	}
	proves(&pb.Dataset{Example: "xor"}, 1)
	proves(&pb.Dataset{Example: "iris", Positive: "virginica"}, 1)
}

func TestRefineStreamsEachImprovementTheSameOnAnyThreads(t *testing.T) {
	c := start(t)
	x, y := cloud(1, 150, 12, false)
	events := onThreads(t, func() *pb.PocketResponse {
		return &pb.PocketResponse{Events: refined(t, c, rows(t, x, y), 0.005, false)}
	}).GetEvents()
	pockets := only(events, (*pb.Event).GetPocket)
	for i, p := range pockets[1:] {
		assert.Less(t, p.GetErrors(), pockets[i].GetErrors())
	}
	last := pockets[len(pockets)-1]
	assert.True(t, last.GetRefined())
	assert.Equal(t, last.GetWeights(), resultOf(events).GetWeights())
	assert.False(t, resultOf(events).GetOptimal())
}

func TestTheBoundRisesUntilItMeetsTheCount(t *testing.T) {
	c := start(t)
	x, y := cloud(2, 300, 3, false)
	events := onThreads(t, func() *pb.PocketResponse {
		return &pb.PocketResponse{Events: refined(t, c, rows(t, x, y), 1, false)}
	}).GetEvents()
	bounds := only(events, (*pb.Event).GetBound)
	require.Greater(t, len(bounds), 2)
	for i, b := range bounds[1:] {
		assert.Greater(t, b.GetLowerBound(), bounds[i].GetLowerBound())
	}
	requireFields(t, fmt.Sprintf(`{"errors":%d,"lower_bound":%[1]d,"optimal":true}`, bounds[len(bounds)-1].GetLowerBound()), resultOf(events))
}

func TestAWholeWeightCountsAsSoManyRows(t *testing.T) {
	c := start(t)
	x, y := cloud(3, 80, 2, false)
	weighted, weights := rows(t, x, y), make([]float64, len(x))
	for i := range weights {
		for weights[i] = 1; int(weights[i]) <= i%4; weights[i]++ {
			x, y = append(x, x[i]), append(y, y[i])
		}
	}
	client.SetWeights(weighted, weights)
	repeated := resultOf(refined(t, c, rows(t, x, y), 1, false))
	require.True(t, repeated.GetOptimal())
	requireFields(t, fmt.Sprintf(`{"weighted_errors":%d,"lower_bound":%[1]d,"optimal":true}`, repeated.GetErrors()), resultOf(refined(t, c, weighted, 1, false)))
}

func TestTheBoundIsAboutDecimalsAsTyped(t *testing.T) {
	// As float64 values these just miss a line, and weights between their last bits would part them.
	data := rows(t, [][]float64{{0.1, 1}, {0.2, 2}, {0.3, 3}, {0.4, 4}, {0.5, 5}, {0.6, 6}, {0.7, 7}}, []int{1, 0, 1, 0, 1, 0, 1})
	result := resultOf(refined(t, start(t), data, 0.01, false))
	assert.True(t, result.GetDecimals())
	assert.True(t, result.GetOptimal())
}

func TestWithoutABiasTheBestBoundaryMayPassThroughPositiveRows(t *testing.T) {
	data := rows(t, [][]float64{{2, 1, -1}, {0, 0, 1}, {-2, -2, 0}, {-2, 1, 0}, {2, -1, 0}}, []int{1, -1, -1, 1, 1})
	requireFields(t, `{"errors":0,"optimal":true}`, resultOf(refined(t, start(t), data, 0.01, true)))
}
