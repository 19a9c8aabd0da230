package server_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestTrialsAgreeWithCoverOnAnyThreads(t *testing.T) {
	c := start(t)
	events := onThreads(t, func() *pb.CapacityResponse {
		events, err := collect(c.CapacityEvents(t.Context(), parse[pb.CapacityRequest](t, `{"points":[5,10,14],"dimensions":[5],"trials":400,"epochs":20,"each_trial":true}`)))
		require.NoError(t, err)
		return &pb.CapacityResponse{Events: events}
	}).GetEvents()
	var points, trials, separable, learned int64
	for _, event := range events {
		if trial := event.GetTrial(); trial != nil {
			trials++
			require.Equal(t, trials, trial.GetTrial())
			if trial.GetVerdict() == pb.Verdict_VERDICT_SEPARABLE {
				require.Len(t, trial.GetWeights(), 5)
				separable++
			}
			if trial.Updates != nil {
				learned++
			}
		} else if point := event.GetPoint(); point != nil {
			e := point.GetExperiment()
			requireFields(t, fmt.Sprintf(`{"trials":%d,"separable":%d,"learned":%d,"undecided":0}`, trials, separable, learned), e)
			assert.InDelta(t, point.GetFraction(), float64(separable)/400, 0.08)
			assert.Less(t, learned, separable)
			if point.GetPoints() == 5 {
				assert.InDeltaSlice(t, []float64{400 / (400 + 1.96*1.96), 1}, []float64{e.GetLow(), e.GetHigh()}, 1e-6)
			}
			points, trials, separable, learned = points+1, 0, 0, 0
		}
	}
	assert.EqualValues(t, 3, points)
}

func cube(t *testing.T, n int) *pb.Dataset {
	x := slices.Collect(slices.Chunk(make([]float64, n<<n), n))
	for i, corner := range x {
		for j := range corner {
			corner[j] = float64(i >> j & 1)
		}
	}
	return rows[int](t, x, nil)
}

func TestTheCornersOfCubesGiveTheThresholdFunctions(t *testing.T) {
	c := start(t)
	for i, count := range []string{"4", "14", "104", "1882"} {
		_, result, err := c.Capacity(t.Context(), &pb.CapacityRequest{Dataset: cube(t, i+1)})
		require.NoError(t, err)
		requireFields(t, fmt.Sprintf(`{"count":%q,"exact":true,"general_position":%v}`, count, i < 2), result)
	}
}

func TestACountTooLargeIsRefusedAndTrialsEstimateIt(t *testing.T) {
	c := start(t)
	_, _, err := c.Capacity(t.Context(), &pb.CapacityRequest{Dataset: cube(t, 7)})
	requireRefusal(t, err, codes.ResourceExhausted, "estimate their share with trials")
	points, _, err := c.Capacity(t.Context(), &pb.CapacityRequest{Dataset: cube(t, 3), Trials: new(int64(1000))})
	require.NoError(t, err)
	assert.InDelta(t, 104.0/256, float64(points[0].GetExperiment().GetSeparable())/1000, 0.05)
}

func TestACountEqualsBruteForce(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x, noBias := gridRows(t, 6, 2), rapid.Bool().Draw(t, "no bias")
		want, y := 0, make([]int, len(x))
		for labeling := range 1 << len(x) {
			for i := range y {
				y[i] = labeling>>i&1*2 - 1
			}
			if separable(signedRows(x, y, noBias)) {
				want++
			}
		}
		_, result, err := c.Capacity(context.Background(), &pb.CapacityRequest{Dataset: rows[int](t, x, nil), NoBias: noBias})
		require.NoError(t, err)
		require.Equal(t, strconv.Itoa(want), result.GetCount())
	})
}
