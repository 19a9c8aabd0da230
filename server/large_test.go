package server_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

// manyClasses returns two rows for each of 300 classes, which only their first feature tells apart.
func manyClasses(t *testing.T) *pb.Dataset {
	const classes, features, length = 300, 2000, 20
	starts, rng := []int64{0}, rand.New(rand.NewPCG(1, 2))
	var indices []int32
	var values []float64
	var y []int
	for row := range 2 * classes {
		indices, values, y = append(indices, int32(row%classes)), append(values, 5), append(y, row%classes)
		for _, j := range rng.Perm(features - classes)[:length] {
			indices, values = append(indices, int32(classes+j)), append(values, rng.NormFloat64()/10)
		}
		starts = append(starts, int64(len(values)))
	}
	data, err := client.FromCSR(starts, indices, values, features, y)
	require.NoError(t, err)
	return data
}

func TestALargeEventComesInPartsThatFitAMessage(t *testing.T) {
	request := &pb.TrainRequest{Dataset: manyClasses(t), Settings: &pb.Settings{Init: pb.Init_INIT_RANDOM}, Stream: &pb.StreamOptions{Every: new(int64(0))}}
	call, err := pb.NewPerceptronServiceClient(listen(t)).Train(t.Context(), request)
	require.NoError(t, err)
	var joined []byte
	var events []*pb.Event
	for {
		batch, err := call.Recv() // It refuses a message past 4 MiB.
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		for _, event := range batch.GetEvents() {
			require.NotNil(t, event.GetPart())
			if joined = append(joined, event.GetPart().GetData()...); int64(len(joined)) == event.GetPart().GetTotalBytes() {
				require.NoError(t, proto.Unmarshal(joined, event))
				joined, events = nil, append(events, event)
			}
		}
	}
	require.Len(t, events, 2)
	requireFields(t, `{"large":true,"changes":true,"features":2000}`, events[0].GetStarted())
	requireFields(t, `{"stop":"STOP_CONVERGED","errors":0}`, resultOf(events))
	requireFields(t, `{"version":3}`, resultOf(events).GetModel())
	assert.Len(t, resultOf(events).GetModel().GetClassWeights()[299].GetSparse().GetValues(), 2000)
}

func TestAnUploadedModelServesManyCallsUntilItIsDeleted(t *testing.T) {
	s, address := serve(t)
	c, data := connect(t, address), manyClasses(t)
	settings := &pb.Settings{Average: true, MaxEpochs: new(int64(1))}
	first, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings})
	require.NoError(t, err)
	settings.MaxEpochs = new(int64(2))
	both, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings})
	require.NoError(t, err)
	want, err := c.Predict(t.Context(), first.GetModel(), data)
	require.NoError(t, err)

	uploaded, err := c.UploadModel(t.Context(), first.GetModel())
	require.NoError(t, err)
	for range 2 {
		second, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Model: uploaded, Settings: &pb.Settings{MaxEpochs: new(int64(1))}})
		require.NoError(t, err)
		assert.True(t, proto.Equal(both.GetModel(), second.GetModel()))
		got, err := c.Predict(t.Context(), uploaded, data)
		require.NoError(t, err)
		requireSame(t, &pb.PredictResponse{Predictions: want}, &pb.PredictResponse{Predictions: got})
	}
	_, err = c.Predict(t.Context(), &pb.Model{Id: uploaded.GetId(), Degree: 1}, data)
	requireRefusal(t, err, codes.InvalidArgument, "set no other field")
	requireRefusal(t, c.Delete(t.Context(), &pb.Dataset{Id: uploaded.GetId()}), codes.NotFound, "no data set")
	require.NoError(t, c.DeleteModel(t.Context(), uploaded))
	_, err = c.Predict(t.Context(), uploaded, data)
	assert.Equal(t, "UNKNOWN_MODEL", requireRefusal(t, err, codes.NotFound, "model.id").GetReason())
	requireIdle(t, s)
}

func TestLargeModelsStayWithinTheLimits(t *testing.T) {
	c := start(t, func(config *server.Config) { config.MaxMemory = 16 << 20 })
	_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: manyClasses(t)})
	requireRefusal(t, err, codes.ResourceExhausted, "--max-memory")

	// Learn grows with the features that occur, and keeps what it has when it can grow no more.
	rows := make([]*pb.Row, 100)
	for i := range rows {
		rows[i] = &pb.Row{Sparse: &pb.Sparse{}, Class: &pb.Row_Y{Y: float64(i % 2)}}
		for j := range int32(5000) {
			rows[i].Sparse.Indices, rows[i].Sparse.Values = append(rows[i].Sparse.Indices, int32(i)*5000+j), append(rows[i].Sparse.Values, 1)
		}
	}
	result, err := c.Learn(t.Context(), &pb.LearnSetup{Positive: "1"}, fed(rows...))
	requireRefusal(t, err, codes.ResourceExhausted, "--max-memory")
	assert.Positive(t, result.GetUpdates())
	assert.Len(t, result.GetModel().GetSparse().GetValues(), 5000*int(result.GetUpdates()))

	for model, message := range map[string]string{
		`"features":70000,"sparse":{"indices":[70000],"values":[1]}`: "the index 70000 is not from 0 to 69999",
		`"features":70000,"sparse":{"indices":[1,1],"values":[1,1]}`: "the index 1 is repeated",
		`"features":70000,"weights":[1]`:                             "in a wide model only sparse",
		`"features":7,"sparse":{}`:                                   "model.features: it is 7",
		`"features":70000,"sparse":{}`:                               "the rows have 9 features, but the model has 70000",
	} {
		_, err := c.Predict(t.Context(), parse[pb.Model](t, `{"version":3,"degree":1,"classes":["a","b"],"bias":0,`+model+`}`),
			parse[pb.Dataset](t, `{"rows":[{"sparse":{}}],"features":9}`))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}
