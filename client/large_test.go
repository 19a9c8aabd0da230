package client_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// trainLarge returns rows, and the model of more than 4 MiB that one epoch makes of them.
func trainLarge(t *testing.T, c *client.Client) (*pb.Dataset, *pb.Model) {
	data := randomCSR(2000, 1<<20, 400, 3).packed(t)
	result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: epochs(1)})
	require.NoError(t, err)
	require.Greater(t, proto.Size(result.GetModel()), 4<<20)
	return data, result.GetModel()
}

func TestAModelPastOneMessageIsSavedLoadedAndUsed(t *testing.T) {
	var ids []string
	c := startTapped(t, func(response any) error {
		if uploaded, ok := response.(*pb.UploadModelResponse); ok {
			ids = append(ids, uploaded.GetId())
		}
		return nil
	})
	data, trained := trainLarge(t, c)
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, client.SaveModel(path, trained))
	model, err := client.LoadModel(path)
	require.NoError(t, err)
	require.True(t, proto.Equal(trained, model))

	predictions, err := c.Predict(t.Context(), model, data)
	require.NoError(t, err)
	assert.Len(t, predictions, 2000)
	assert.Len(t, ids, 1, "one upload serves all the parts")

	want, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: epochs(2)})
	require.NoError(t, err)
	more, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: epochs(1), Model: model})
	require.NoError(t, err)
	setup := &pb.LearnSetup{Model: model}
	learned, err := lastResult(c.LearnParts(t.Context(), setup, partsOf(data)))
	require.NoError(t, err)
	assert.Same(t, model, setup.GetModel(), "the setup is left as it was")
	for k, class := range want.GetModel().GetClassWeights() {
		assert.True(t, proto.Equal(class, more.GetModel().GetClassWeights()[k]))
		assert.True(t, proto.Equal(class, learned.GetModel().GetClassWeights()[k]))
	}
	_, err = c.Pocket(t.Context(), &pb.PocketRequest{Dataset: data, Settings: &pb.Settings{MaxUpdates: new(int64(5))}, Model: model})
	require.NoError(t, err)

	require.Len(t, ids, 4)
	for _, id := range ids {
		assert.Equal(t, codes.NotFound, status.Code(c.DeleteModel(t.Context(), &pb.Model{Id: id})))
	}
}

func TestAStreamCutBetweenPartsGoesOn(t *testing.T) {
	data, model := trainLarge(t, start(t))
	request := &pb.TrainRequest{Dataset: data, Settings: epochs(1), Model: model}
	want, err := start(t).Train(t.Context(), request)
	require.NoError(t, err)
	// The first cut is in the started event, and the second in the result.
	var wholes, received int64
	c, cuts := startCutting(t, func(e *pb.Event) bool {
		part := e.GetPart()
		received += int64(len(part.GetData()))
		if part == nil || received < part.GetTotalBytes() {
			return false
		}
		wholes, received = wholes+1, 0
		return wholes == 1 || wholes == 3
	})
	var latest client.Latest
	starts := 0
	request.Stream = &pb.StreamOptions{Every: new(int64(0))}
	for event, err := range c.TrainEvents(t.Context(), request) {
		require.NoError(t, err)
		require.Nil(t, event.GetPart())
		if event.GetStarted() != nil {
			starts++
		}
		latest.Observe(event)
	}
	assert.Equal(t, 2, *cuts)
	assert.Equal(t, 1, starts)
	assert.True(t, proto.Equal(want.GetModel(), latest.Model()))
}

func TestALostModelIsUploadedAgain(t *testing.T) {
	var c *client.Client
	uploads := 0
	c = startTapped(t, func(response any) error {
		uploaded, ok := response.(*pb.UploadModelResponse)
		if !ok {
			return nil
		}
		uploads++
		if uploads%2 == 0 {
			return nil
		}
		return c.DeleteModel(t.Context(), &pb.Model{Id: uploaded.GetId()})
	})
	data, model := trainLarge(t, c)
	_, err := c.Predict(t.Context(), model, data)
	require.NoError(t, err)
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: epochs(1), Model: model})
	require.NoError(t, err)
	assert.Equal(t, 4, uploads)

	uploads = 1
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: &pb.Dataset{Id: "gone"}, Model: model})
	assert.Equal(t, codes.NotFound, status.Code(err))
	assert.Equal(t, 2, uploads, "the caller's own lost data is no reason to send the model again")
}

func TestRowsWithManyNamesAreAllPredicted(t *testing.T) {
	const features = 600
	model := &pb.Model{Version: 1, Classes: []string{"a", "b"}, Degree: 1, Weights: make([]float64, features), Bias: new(1.0)}
	for j := range features {
		model.FeatureNames = append(model.FeatureNames, "f"+strconv.Itoa(j))
	}
	var c *client.Client
	uploads := 0
	c = startTapped(t, func(response any) error {
		uploaded, ok := response.(*pb.UploadDatasetResponse)
		if !ok {
			return nil
		} else if uploads++; uploads == 1 {
			return c.Delete(t.Context(), &pb.Dataset{Id: uploaded.GetId()})
		} else if uploads == 2 {
			return status.Error(codes.ResourceExhausted, "no room")
		}
		return nil
	})
	// The first set fits a message. The second is lost and then refused, and the third is uploaded.
	for _, rows := range []int{20_001, 60_000, 60_000} {
		x := randomCSR(rows, features, 2, 2)
		x.y = nil
		data := x.packed(t)
		data.FeatureNames = model.GetFeatureNames()
		predictions, err := c.Predict(t.Context(), model, data)
		require.NoError(t, err)
		require.Len(t, predictions, rows)
	}
	assert.Equal(t, 3, uploads)
}
