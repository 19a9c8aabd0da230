package client_test

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// startCutting returns a client that loses its stream just before each event for which cut is true, and the number of
// times that it has.
func startCutting(t *testing.T, cut func(*pb.Event) bool) (*client.Client, *int) {
	cuts, lost := new(int), false
	return startTapped(t, func(response any) error {
		var events *[]*pb.Event
		switch batch := response.(type) {
		case *pb.TrainResponse:
			events = &batch.Events
		case *pb.PocketResponse:
			events = &batch.Events
		default:
			return nil
		}
		if lost {
			lost = false
			return status.Error(codes.Unavailable, "cut")
		}
		if at := slices.IndexFunc(*events, cut); at >= 0 {
			*events, lost = (*events)[:at], true
			*cuts++
		}
		return nil
	}), cuts
}

func run(t *testing.T, c *client.Client, pocket bool, r *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	if pocket {
		return c.PocketEvents(t.Context(), &pb.PocketRequest{Dataset: r.Dataset, Settings: r.Settings, Stream: r.Stream})
	}
	return c.TrainEvents(t.Context(), r)
}

// modelsByUpdate returns what Latest has after each event that brings it new weights; for a pocket, once it has any.
func modelsByUpdate(t *testing.T, pocket bool, events iter.Seq2[*pb.Event, error]) map[int64]*pb.Model {
	var latest client.Latest
	models := map[int64]*pb.Model{}
	for event, err := range events {
		require.NoError(t, err)
		latest.Observe(event)
		if event.GetResult() == nil && pocket == (latest.Pocket() != nil) {
			models[latest.Update()] = latest.Model()
		}
	}
	return models
}

func TestChangesRebuildTheWholeWeights(t *testing.T) {
	for _, classes := range []int{2, 4} {
		for _, pocket := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d classes, pocket %v", classes, pocket), func(t *testing.T) {
				x := randomCSR(400, 60, 10, classes)
				for n, v := range x.values {
					x.values[n] = math.Copysign(1, v) // so that weights often come back to an earlier value
				}
				request := &pb.TrainRequest{Dataset: x.packed(t), Settings: epochs(8)}
				request.Settings.Init, request.Settings.Seed = pb.Init_INIT_ZERO, new(uint64(5))
				if classes > 2 && !pocket {
					request.Settings.Init = pb.Init_INIT_RANDOM
				}
				want := modelsByUpdate(t, pocket, run(t, start(t), pocket, request))
				for _, stream := range []*pb.StreamOptions{
					{Changes: true},
					{Changes: true, Every: new(int64(7))},
					{Changes: true, MaxEventsPerSecond: new(50.0)},
					{Changes: true, FromUpdate: new(int64(20))},
				} {
					nextCut := int64(10)
					c, cuts := startCutting(t, func(e *pb.Event) bool {
						due := e.GetUpdate().GetUpdate() > nextCut
						if due {
							nextCut = 3 * e.GetUpdate().GetUpdate()
						}
						return due
					})
					request.Stream = stream
					got := modelsByUpdate(t, pocket, run(t, c, pocket, request))
					require.Positive(t, *cuts)
					require.Greater(t, len(got), 1)
					for update, model := range got {
						require.True(t, proto.Equal(want[update], model), "%v, update %d", stream, update)
					}
				}
			})
		}
	}
}

func TestLatestMakesAWideModelThatTrainsOn(t *testing.T) {
	for classes, length := range map[int]int{2: 20, 3: 2000} { // The latter has more changes than are left to wait.
		x, c := randomCSR(200, 1<<24, length, classes), start(t)
		setup := &pb.LearnSetup{Classes: []string{"0", "1", "2"}[:classes]}
		x.features = 0 // so that Learn cannot know the width
		var latest client.Latest
		var result *pb.Result
		for event, err := range c.LearnParts(t.Context(), setup, partsOf(x.packed(t))) {
			require.NoError(t, err)
			if result = event.GetResult(); result == nil && event.GetCheckpoint() == nil {
				latest.Observe(event)
			}
		}
		model := latest.Model()
		assert.EqualValues(t, 3, model.GetVersion())
		assert.EqualValues(t, 1<<26, model.GetFeatures())

		want, err := c.Predict(t.Context(), result.GetModel(), x.packed(t))
		require.NoError(t, err)
		got, err := c.Predict(t.Context(), model, x.packed(t))
		require.NoError(t, err)
		for i := range want {
			require.True(t, proto.Equal(want[i], got[i]), "row %d", i)
		}
		_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: x.packed(t), Model: model, Settings: epochs(1)})
		require.NoError(t, err)
	}
}

func TestDenseWeights(t *testing.T) {
	sparse := &pb.Sparse{Indices: []int32{4, 1}, Values: []float64{7, -2}}
	model := &pb.Model{Version: 3, FeatureNames: []string{"a", "b"}, Degree: 2, Sparse: sparse, Bias: new(3.0)}
	weights, biases := denseWeights(t, model)
	assert.Equal(t, [][]float64{{0, -2, 0, 0, 7}}, weights, "a, b, a^2, a*b and b^2")
	assert.Equal(t, []float64{3}, biases)

	_, err := client.Dense(sparse, 4)
	require.EqualError(t, err, "the index 4 is outside a vector of length 4")
	_, _, err = client.DenseWeights(&pb.Model{Id: "x"})
	require.ErrorContains(t, err, "only the id")
}
