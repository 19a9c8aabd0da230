package server_test

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const endlessXOR = `"dataset":{"example":"xor"},"settings":{"max_epochs":9e18}`

// patience bounds a wait for something that should happen at once. It is there to
// end a failing test, not to measure speed.
const patience = 30 * time.Second

func isRunning(function string) bool {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
	return strings.Contains(stacks.String(), function)
}

func TestStreamIsWholeAndOrdered(t *testing.T) {
	events := trainEvents(t, start(t), `{"dataset":{"example":"xor"},"settings":{"max_epochs":20000}}`)
	require.Len(t, events, 2+5*20000)
	require.NotNil(t, events[0].GetStarted())
	for i, event := range events[1 : len(events)-1] {
		epoch, visit := int64(i/5+1), int64(i%5)
		if visit == 4 {
			require.Equal(t, epoch, event.GetEpoch().GetEpoch())
		} else {
			require.Equal(t, 4*(epoch-1)+visit+1, event.GetUpdate().GetUpdate())
		}
	}
}

func TestStreamIsBatchedBySize(t *testing.T) {
	call, err := pb.NewPerceptronServiceClient(listen(t)).Train(t.Context(), parse[pb.TrainRequest](t, `{`+endlessXOR+`}`))
	require.NoError(t, err)
	events := 0
	for range 30 {
		response, err := call.Recv()
		require.NoError(t, err)
		require.Less(t, proto.Size(response), 257<<10)
		events += len(response.GetEvents())
	}
	assert.Greater(t, events, 60)
}

func TestStreamIsPromptAndCancellable(t *testing.T) {
	c := start(t)
	// With every update thinned away, only the batch's age can send `started`.
	for _, every := range []int{0, 1} {
		for event, err := range c.TrainEvents(t.Context(), parse[pb.TrainRequest](t, fmt.Sprintf(`{%s,"stream":{"every":%d}}`, endlessXOR, every))) {
			require.NoError(t, err)
			require.NotNil(t, event.GetStarted())
			require.True(t, isRunning("stream.(*Sender).Follow"))
			break
		}
		require.Eventually(t, func() bool { return !isRunning("stream.(*Sender).Follow") }, patience, time.Millisecond)
	}
}

func TestStreamIsRepeatableFromItsEchoedSettings(t *testing.T) {
	c, data := start(t), &pb.Dataset{Example: "iris", Positive: "virginica"}
	run := func(s *pb.Settings) []*pb.Event {
		events, err := collect(c.PocketEvents(t.Context(), &pb.PocketRequest{Dataset: data, Settings: s}))
		require.NoError(t, err)
		return events
	}
	first := run(&pb.Settings{MaxEpochs: new(int64(20))})
	echo := first[0].GetStarted().GetSettings()
	requireFields(t, `{"rate":1,"max_epochs":20,"seed":0,"order":"ORDER_RANDOM","init":"INIT_RANDOM"}`, echo)
	requireSame(t, &pb.PocketResponse{Events: first}, &pb.PocketResponse{Events: run(echo)})
	echo.Seed = new(uint64(1))
	assert.NotEqual(t, resultOf(first).GetWeights(), resultOf(run(echo)).GetWeights())
}

func TestThinningDropsOnlyUpdatesAndEpochs(t *testing.T) {
	c := start(t)
	run := func(stream string) *pb.PocketResponse {
		events, err := collect(c.PocketEvents(t.Context(), parse[pb.PocketRequest](t,
			`{"dataset":{"example":"iris","positive":"versicolor"},"settings":{"max_epochs":30},"stream":`+stream+`}`)))
		require.NoError(t, err)
		return &pb.PocketResponse{Events: events}
	}
	for stream, dropped := range map[string]func(*pb.Event) bool{
		`{"every":0}`: func(e *pb.Event) bool { return e.GetUpdate() != nil || e.GetEpoch() != nil },
		`{"every":7}`: func(e *pb.Event) bool { return e.GetUpdate().GetUpdate()%7 != 0 },
		`{"max_events_per_second":1e-300}`: func(e *pb.Event) bool {
			return e.GetUpdate().GetUpdate() > 200 || e.GetEpoch().GetUpdates() > 200
		},
	} {
		whole := run(`{}`).GetEvents()
		want := slices.DeleteFunc(slices.Clone(whole), dropped)
		require.Less(t, len(want), len(whole))
		requireSame(t, &pb.PocketResponse{Events: want}, run(stream))
	}
}

func TestThinningByRateKeepsBothKindsComing(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	began, updates, epochs := time.Now(), 0, 0
	for event, err := range start(t).TrainEvents(ctx, parse[pb.TrainRequest](t, `{`+endlessXOR+`,"stream":{"max_events_per_second":200}}`)) {
		require.NoError(t, err)
		if event.GetUpdate().GetUpdate() > 200 {
			updates++
		} else if event.GetEpoch().GetUpdates() > 200 {
			epochs++
		}
		if min(updates, epochs) == 5 {
			break
		}
	}
	assert.LessOrEqual(t, float64(updates+epochs), 200*time.Since(began).Seconds())
}

func TestHealthAndReflection(t *testing.T) {
	conn := listen(t)
	for _, service := range []string{"", "perceptron.v1.PerceptronService"} {
		health, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service})
		require.NoError(t, err)
		assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())
	}
	call, err := reflection.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, call.Send(parse[reflection.ServerReflectionRequest](t, `{"list_services":""}`)))
	services, err := call.Recv()
	require.NoError(t, err)
	assert.Contains(t, services.String(), "perceptron.v1.PerceptronService")
}

func TestThinningALongRunKeepsItsCurveInOrder(t *testing.T) {
	x, y := cloud(1, 8000, 20, false)
	c := start(t)
	epochs := func(every string) (all []*pb.Event) {
		request := parse[pb.TrainRequest](t, `{"settings":{"max_epochs":5},"stream":{"curve":true,"every":`+every+`}}`)
		request.Dataset = rows(t, x, y)
		events, err := collect(c.TrainEvents(t.Context(), request))
		require.NoError(t, err)
		return slices.DeleteFunc(events, func(e *pb.Event) bool { return e.GetUpdate().GetUpdate()%700 != 0 })[1:]
	}
	want, got := epochs("1"), epochs("700")
	require.Greater(t, len(want), 7)
	require.True(t, proto.Equal(&pb.TrainResponse{Events: want}, &pb.TrainResponse{Events: got}))
}
