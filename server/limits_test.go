package server_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func connect(t *testing.T, address string, options ...client.Option) *client.Client {
	c, err := client.New(address, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func requireIdle(t *testing.T, s *server.Server) {
	t.Helper()
	require.Eventually(t, func() bool { return s.Runs() == 0 && s.Held() == 0 }, patience, time.Millisecond)
}

func TestEachLimitNamesItsValueAndItsFlag(t *testing.T) {
	x, y := cloud(1, 1000, 20, false)
	data := rows(t, x, y)
	train := func(s *pb.Settings) func(*client.Client) error {
		return func(c *client.Client) error {
			_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: s})
			return err
		}
	}
	enoughToTrain := func(c *server.Config) { c.MaxMemory = 300_000 }
	const memory = "the limit is 300000 (perceptrond --max-memory)"
	require.NoError(t, train(nil)(start(t, enoughToTrain)))
	for _, tc := range []struct {
		limit   func(*server.Config)
		call    func(*client.Client) error
		message string
	}{
		{func(c *server.Config) { c.MaxFeatures = 19 }, train(nil), "20 features; the limit is 19 (perceptrond --max-features)"},
		{func(c *server.Config) { c.MaxDataset = 1000 }, train(nil), "take 160000 bytes; the limit is 1000 (perceptrond --max-dataset)"},
		{func(*server.Config) {}, train(&pb.Settings{Degree: new(int32(1000))}), "(perceptrond --max-features)"},
		{enoughToTrain, train(&pb.Settings{Degree: new(int32(2))}), memory},
		{enoughToTrain, func(c *client.Client) error {
			_, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
			return err
		}, memory},
		{func(c *server.Config) { c.MaxRunTime = time.Millisecond }, train(&pb.Settings{MaxEpochs: new(int64(9e18))}), "limit of 1ms (perceptrond --max-run-time)"},
		{func(*server.Config) {}, train(&pb.Settings{TimeLimit: durationpb.New(25 * time.Hour)}), "25h0m0s is past the limit of 24h0m0s"},
		{func(*server.Config) {}, func(c *client.Client) error {
			_, _, err := c.Capacity(t.Context(), parse[pb.CapacityRequest](t, `{"points":[2000],"dimensions":[1000],"trials":1e9}`))
			return err
		}, "the limit is 1e+12 (perceptrond --max-capacity-work)"},
	} {
		s, address := serve(t, tc.limit)
		assert.Equal(t, "TOO_LARGE", requireRefusal(t, tc.call(connect(t, address)), codes.ResourceExhausted, tc.message).GetReason())
		requireIdle(t, s)
	}
}

func TestARunWithNoRoomForCopiesOfItsRowsHasTheSameEvents(t *testing.T) {
	x, y := cloud(1, 1000, 20, false)
	roomy, tight := start(t), start(t, func(c *server.Config) { c.MaxMemory = 300_000 })
	for _, settings := range []string{`"standardize":true`, `"rule":"RULE_BATCH"`} {
		text := `{"settings":{"max_epochs":6,` + settings + `},"stream":{"curve":true,"every":100}}`
		for _, run := range []func(*client.Client) ([]*pb.Event, error){
			func(c *client.Client) ([]*pb.Event, error) {
				request := parse[pb.TrainRequest](t, text)
				request.Dataset = rows(t, x, y)
				return collect(c.TrainEvents(t.Context(), request))
			},
			func(c *client.Client) ([]*pb.Event, error) {
				request := parse[pb.PocketRequest](t, text)
				request.Dataset = rows(t, x, y)
				return collect(c.PocketEvents(t.Context(), request))
			},
		} {
			want, err := run(roomy)
			require.NoError(t, err)
			got, err := run(tight)
			require.NoError(t, err)
			require.True(t, proto.Equal(&pb.TrainResponse{Events: want}, &pb.TrainResponse{Events: got}), settings)
		}
	}
}

func TestThePairsOfClassesCountAgainstTheMemory(t *testing.T) {
	x, y := make([][]float64, 2000), make([]float64, 2000)
	for i := range x {
		x[i], y[i] = []float64{float64(i)}, float64(i%500)
	}
	data, err := client.FromRows(x, y)
	require.NoError(t, err)
	request := &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(1))}}
	_, err = start(t, func(c *server.Config) { c.MaxMemory = 5 << 20 }).Train(t.Context(), request)
	requireRefusal(t, err, codes.ResourceExhausted, "more bytes")
	_, err = start(t, func(c *server.Config) { c.MaxMemory = 7 << 20 }).Train(t.Context(), request)
	require.NoError(t, err)
}

func TestTheTimeLimitEndsTheDrawingOfAModelsEarlierOrders(t *testing.T) {
	c := start(t)
	request := parse[pb.TrainRequest](t, `{"dataset":{"example":"xor"},"settings":{"order":"ORDER_SHUFFLE","max_epochs":3}}`)
	result, err := c.Train(t.Context(), request)
	require.NoError(t, err)
	request.Model, request.Settings.TimeLimit = result.GetModel(), durationpb.New(20*time.Millisecond)
	request.Model.Training.DrawnEpochs = 1 << 61
	result, err = c.Train(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, pb.Stop_STOP_TIME_LIMIT, result.GetStop())
}

// stall starts an endless run on data, and reads only its first batch.
func stall(ctx context.Context, t *testing.T, address string, data *pb.Dataset) pb.PerceptronService_TrainClient {
	call, err := pb.NewPerceptronServiceClient(dial(t, address)).Train(ctx, &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(9e18))}})
	require.NoError(t, err)
	_, err = call.Recv()
	require.NoError(t, err)
	return call
}

// drain reads a stream to its end.
func drain[M any](call grpc.ServerStreamingClient[M]) (err error) {
	for err == nil {
		_, err = call.Recv()
	}
	return err
}

func TestAFullServerIsBusyUntilARunEnds(t *testing.T) {
	s, address := serve(t, func(c *server.Config) { c.MaxRuns = 1 })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stall(ctx, t, address, &pb.Dataset{Example: "xor"})
	c, request := connect(t, address), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}}
	_, err := c.Train(t.Context(), request)
	assert.Equal(t, "BUSY", requireRefusal(t, err, codes.ResourceExhausted, "the limit is 1 (perceptrond --max-runs)").GetReason())
	cancel()
	requireIdle(t, s)
	_, err = c.Train(t.Context(), request)
	require.NoError(t, err)
}

func TestStreamIsBoundedForAReaderThatStalls(t *testing.T) {
	s, address := serve(t)
	stall(t.Context(), t, address, &pb.Dataset{Example: "xor"})
	var made int64
	require.Eventually(t, func() bool {
		before := made
		made = s.Updates()
		return made > 0 && made == before && isRunning("stream.(*Batcher).handOver")
	}, patience, 50*time.Millisecond)
	const updateBytes = 36
	assert.Less(t, made*updateBytes, int64(2<<20))
	requireFields(t, `{"updates":18}`, resultOf(trainEvents(t, connect(t, address), `{"dataset":{"example":"and"}}`)))
}

func TestAClientThatStallsIsCutOff(t *testing.T) {
	s, address := serve(t, func(c *server.Config) { c.StallTimeout = 50 * time.Millisecond })
	call := stall(t.Context(), t, address, &pb.Dataset{Example: "xor"})
	requireIdle(t, s)
	assert.Equal(t, "STALLED", requireRefusal(t, drain(call), codes.DeadlineExceeded, "--stall-timeout").GetReason())

	upload, err := pb.NewPerceptronServiceClient(dial(t, address)).UploadDataset(t.Context())
	require.NoError(t, err)
	require.NoError(t, upload.Send(parse[pb.UploadDatasetRequest](t, `{"part":{"rows":[{"x":[1],"y":1}]},"total_rows":1000}`)))
	requireRefusal(t, upload.RecvMsg(&pb.UploadDatasetResponse{}), codes.DeadlineExceeded, "no part has come")

	lesson, err := pb.NewPerceptronServiceClient(dial(t, address)).Learn(t.Context())
	require.NoError(t, err)
	requireRefusal(t, lesson.RecvMsg(&pb.LearnResponse{}), codes.DeadlineExceeded, "no setup has come")
	requireIdle(t, s)
}

func TestAnUploadExpiresOnlyWhileNoRunUsesIt(t *testing.T) {
	const idle = 300 * time.Millisecond
	s, address := serve(t, func(c *server.Config) { c.UploadIdle = idle })
	c := connect(t, address)
	data, err := c.Upload(t.Context(), rows(t, [][]float64{{1}, {1}}, []int{0, 1}))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stall(ctx, t, address, data)
	time.Sleep(2 * idle)
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data})
	require.NoError(t, err)
	cancel()
	requireIdle(t, s)
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data})
	requireRefusal(t, err, codes.NotFound, "upload it again")
}

func TestStreamIsBoundedInTheSizeOfAMessage(t *testing.T) {
	// The client, like any other, would refuse a message past 4 MiB.
	c := start(t)
	for _, shape := range []struct{ classes, features int }{{2, 65_536}, {3, 33_332}, {199, 501}} {
		var x [][]float64
		var y []string
		for i := range 2 * shape.classes {
			x, y = append(x, slices.Repeat([]float64{0.1 * float64(i)}, shape.features)), append(y, fmt.Sprintf("c%0255d", i/2))
		}
		data := rows(t, x, y)
		for j := range shape.features {
			data.FeatureNames = append(data.FeatureNames, fmt.Sprintf("%0*d", 1<<20/shape.features, j))
		}
		settings := &pb.Settings{MaxUpdates: new(int64(2)), Average: true, Standardize: true}
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings, Holdout: &pb.Holdout{Test: data}})
		require.NoError(t, err)
		require.NotEmpty(t, result.GetModel().GetTraining().GetSums())
		_, err = collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings, Model: result.GetModel()}))
		require.NoError(t, err)
		assert.Len(t, predictedLabels(t, c, result.GetModel(), data), len(x))
		if shape.classes > 2 {
			_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{Degree: new(int32(2))}})
			assert.Equal(t, codes.ResourceExhausted, status.Code(err))
		}
	}
	model := parse[pb.Model](t, strings.Replace(andModel, "yes", strings.Repeat("y", 256), 1))
	assert.Len(t, predictedLabels(t, c, model, rows[int](t, slices.Repeat([][]float64{{1, 1}}, 20_000), nil)), 20_000)
}

func TestRequestsThatAreCostlyToDecodeAreRefused(t *testing.T) {
	field := func(number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
	}
	rpc := pb.NewPerceptronServiceClient(listen(t))
	for message, data := range map[string][]byte{
		"once decoded":   bytes.Repeat(field(2, nil), 1<<20),
		"further pieces": field(2, bytes.Repeat(field(1, make([]byte, 80)), 40_000)),
	} {
		train, separate := &pb.TrainRequest{}, &pb.SeparateRequest{}
		train.ProtoReflect().SetUnknown(field(1, data))
		separate.ProtoReflect().SetUnknown(field(1, data))
		call, err := rpc.Train(t.Context(), train)
		require.NoError(t, err)
		requireRefusal(t, drain(call), codes.ResourceExhausted, message)
		_, err = rpc.Separate(t.Context(), separate)
		requireRefusal(t, err, codes.ResourceExhausted, message)
	}
}

func TestADecodedRequestCountsAgainstTheMemory(t *testing.T) {
	s, address := serve(t, func(c *server.Config) { c.MaxMemory = 10 << 20 })
	rpc := pb.NewPerceptronServiceClient(dial(t, address))
	data := &pb.Dataset{Rows: slices.Repeat([]*pb.Row{{X: []float64{1}, Class: &pb.Row_Y{Y: 1}}}, 100_000)}
	call, err := rpc.Learn(t.Context())
	require.NoError(t, err)
	_ = call.Send(&pb.LearnRequest{Setup: &pb.LearnSetup{Positive: "1"}, Part: data}) // A refusal comes with the response.
	_, err = call.Recv()
	requireRefusal(t, err, codes.ResourceExhausted, "--max-memory")
	_, err = rpc.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
	requireRefusal(t, err, codes.ResourceExhausted, "--max-memory")

	broken := &pb.SeparateRequest{}
	broken.ProtoReflect().SetUnknown([]byte{0x0a, 0x7f})
	_, err = rpc.Separate(t.Context(), broken)
	requireRefusal(t, err, codes.InvalidArgument, "cannot be decoded")
	requireIdle(t, s)
}

func TestTheLimitOnARunsTimeFreesOneThatHasStalled(t *testing.T) {
	s, address := serve(t, func(c *server.Config) { c.MaxRunTime = 500 * time.Millisecond })
	stall(t.Context(), t, address, &pb.Dataset{Example: "xor"})
	requireIdle(t, s)
}

func TestEveryKindOfWorkIsCancellable(t *testing.T) {
	s, address := serve(t, func(c *server.Config) { c.MaxCapacityWork = math.MaxFloat64 })
	c := connect(t, address)
	x, y := cloud(1, 2000, 1000, false)
	small, labels := cloud(1, 500, 10, false)
	capacity := func(request *pb.CapacityRequest) func(context.Context) error {
		return func(ctx context.Context) error {
			_, _, err := c.Capacity(ctx, request)
			return err
		}
	}
	for function, call := range map[string]func(context.Context) error{
		"fewest.(*Search).Step": func(ctx context.Context) error {
			_, err := c.Pocket(ctx, &pb.PocketRequest{Dataset: rows(t, small, labels), Settings: &pb.Settings{MaxEpochs: new(int64(1)), Refine: true, Effort: new(1e9)}})
			return err
		},
		"separate.Decide": func(ctx context.Context) error {
			_, err := c.Separate(ctx, &pb.SeparateRequest{Dataset: rows(t, x, y)})
			return err
		},
		"capacity.Experiment.Run": capacity(parse[pb.CapacityRequest](t, `{"points":[20],"dimensions":[10],"trials":1e15}`)),
		"capacity.(*Census).Run":  capacity(&pb.CapacityRequest{Dataset: cube(t, 7)}),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- call(ctx) }()
		assert.Eventually(t, func() bool { return isRunning(function) }, patience, time.Millisecond, function)
		cancel()
		assert.Equal(t, codes.Canceled, status.Code(<-ended), function)
		requireIdle(t, s)
	}
}
