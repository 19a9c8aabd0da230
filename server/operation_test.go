package server_test

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func TestAPanicFailsOneCall(t *testing.T) {
	s, address := serve(t)
	c, broken := connect(t, address), &pb.Dataset{Id: s.BrokenUpload()}
	_, trainErr := c.Train(t.Context(), &pb.TrainRequest{Dataset: broken})
	_, separateErr := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: broken})
	for _, err := range []error{trainErr, separateErr} {
		assert.Equal(t, "PANIC", requireRefusal(t, err, codes.Internal, "the server failed").GetReason())
	}
	requireIdle(t, s)
	requireFields(t, `{"updates":18}`, resultOf(trainEvents(t, c, `{"dataset":{"example":"and"}}`)))
}

func TestShutdownLetsRunsEndWithinTheGrace(t *testing.T) {
	s, address := serve(t)
	conn := dial(t, address)
	watch, err := grpc_health_v1.NewHealthClient(conn).Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	health := func() string {
		response, err := watch.Recv()
		require.NoError(t, err)
		return response.GetStatus().String()
	}
	require.Equal(t, "SERVING", health())
	call, err := pb.NewPerceptronServiceClient(conn).Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"xor"},"settings":{"max_epochs":20000}}`))
	require.NoError(t, err)
	_, err = call.Recv()
	require.NoError(t, err)

	var stopping sync.WaitGroup
	defer stopping.Wait() // The watch stays open, and must not keep it waiting.
	stopping.Go(func() { s.Shutdown(time.Hour) })
	require.Equal(t, "NOT_SERVING", health())
	require.ErrorIs(t, drain(call), io.EOF)
}

func TestShutdownEndsTheRestAsUnavailable(t *testing.T) {
	s, address := serve(t)
	stalled := stall(t.Context(), t, address, &pb.Dataset{Example: "xor"})
	var stopping sync.WaitGroup
	var last error
	for event, err := range connect(t, address, client.WithPatience(0)).TrainEvents(t.Context(), parse[pb.TrainRequest](t, `{`+endlessXOR+`,"stream":{"every":0}}`)) {
		if last = err; event != nil {
			stopping.Go(func() { s.Shutdown(time.Millisecond) })
		}
	}
	assert.Equal(t, "STOPPING", requireRefusal(t, last, codes.Unavailable, "shutting down").GetReason())
	stopping.Wait()
	assert.Equal(t, codes.Unavailable, status.Code(drain(stalled)))
}

func TestShutdownDoesNotWaitForASilentPeer(t *testing.T) {
	s, address := serve(t)
	silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	defer silent.Close()
	_, err = silent.Read(make([]byte, 1024)) // The server's half of the handshake.
	require.NoError(t, err)
	s.Shutdown(0)
	assert.True(t, isRunning("handleRawConn"), "the handshake should have outlasted the shutdown")
}

func TestEachCallIsLoggedAndCountedWithoutItsData(t *testing.T) {
	var log bytes.Buffer
	metrics := prometheus.NewRegistry()
	s, address := serve(t, func(c *server.Config) {
		c.Logger, c.Metrics, c.Token = slog.New(slog.NewTextHandler(&log, nil)), metrics, "private-token"
	})
	c := connect(t, address, client.WithToken("private-token"))
	trainEvents(t, c, `{"dataset":{"example":"and"}}`)
	_, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: &pb.Dataset{Example: "private-name"}})
	require.ErrorContains(t, err, "private-name")
	s.Stop()

	assert.Regexp(t, `^.* method=Train peer=127\S+ code=OK duration=\S+ received_bytes=7 sent_bytes=\d{3,}\n.* method=Separate .*code=InvalidArgument .*\n$`, log.String())
	assert.NotContains(t, log.String(), "private")
	families, err := metrics.Gather()
	require.NoError(t, err)
	totals := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			totals[family.GetName()] += m.GetCounter().GetValue() + m.GetGauge().GetValue()
		}
	}
	assert.Subset(t, totals, map[string]float64{"grpc_server_handled_total": 2, "perceptron_updates_total": 18, "perceptron_runs": 0, "perceptron_held_bytes": 0})
}

func TestATokenGuardsAllButHealth(t *testing.T) {
	_, address := serve(t, func(c *server.Config) { c.Token = "right" })
	for _, token := range []string{"", "wrong", "righter"} {
		c := connect(t, address, client.WithToken(token))
		_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
		assert.Equal(t, "BAD_TOKEN", requireRefusal(t, err, codes.Unauthenticated, "missing or wrong").GetReason())
		requireRefusal(t, c.Delete(t.Context(), &pb.Dataset{Id: "any"}), codes.Unauthenticated, "missing or wrong")
	}
	_, err := grpc_health_v1.NewHealthClient(dial(t, address)).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)

	// New connects to nothing, so no packet goes to this address, which is reserved for examples.
	_, err = client.New("192.0.2.1:50051", client.WithToken("right"))
	require.ErrorIs(t, err, client.ErrTokenInTheClear)
}
