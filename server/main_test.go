package server_test

import (
	"iter"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/local"
	"github.com/perceptron/perceptron/internal/table"
	"github.com/perceptron/perceptron/internal/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// start returns a client of a server that lasts as long as the test.
func start(t testing.TB) *client.Client {
	c, stop, err := local.Start(server.DefaultConfig())
	require.NoError(t, err)
	t.Cleanup(stop)
	return c
}

// listen returns a bare connection to a server on loopback.
func listen(t testing.TB) *grpc.ClientConn {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := server.New(server.DefaultConfig())
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(s.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// parse reads a request as grpcurl would.
func parse[M any, P interface {
	*M
	proto.Message
}](t require.TestingT, json string) P {
	message := P(new(M))
	require.NoError(t, protojson.Unmarshal([]byte(json), message))
	return message
}

func collect[E any](events iter.Seq2[E, error]) ([]E, error) {
	var all []E
	for event, err := range events {
		if err != nil {
			return all, err
		}
		all = append(all, event)
	}
	return all, nil
}

// trainEvents returns the whole stream of a Train request that must succeed.
func trainEvents(t *testing.T, c *client.Client, json string) []*pb.Event {
	t.Helper()
	events, err := collect(c.TrainEvents(t.Context(), parse[pb.TrainRequest](t, json)))
	require.NoError(t, err)
	return events
}

func resultOf(events []*pb.Event) *pb.Result { return events[len(events)-1].GetResult() }

// only returns the events of one kind.
func only[K any](events []*pb.Event, kind func(*pb.Event) *K) []*K {
	var found []*K
	for _, event := range events {
		if k := kind(event); k != nil {
			found = append(found, k)
		}
	}
	return found
}

// requireFields checks that got has every field that json sets, with that value.
func requireFields(t *testing.T, json string, got proto.Message) {
	t.Helper()
	want, kept := got.ProtoReflect().New(), got.ProtoReflect().New()
	require.NoError(t, protojson.Unmarshal([]byte(json), want.Interface()))
	for field := range want.Range {
		if got.ProtoReflect().Has(field) {
			kept.Set(field, got.ProtoReflect().Get(field))
		}
	}
	requireSame(t, want.Interface(), kept.Interface())
}

func requireSame(t require.TestingT, want, got proto.Message) {
	require.True(t, proto.Equal(want, got), "want %v\n got %v", want, got)
}

// requireRefusal checks a status and returns its details.
func requireRefusal(t *testing.T, err error, code codes.Code, message string) *errdetails.ErrorInfo {
	t.Helper()
	s := status.Convert(err)
	require.Equal(t, code, s.Code(), "%v", err)
	require.Contains(t, s.Message(), message)
	require.Len(t, s.Details(), 1)
	return s.Details()[0].(*errdetails.ErrorInfo)
}

// published loads one of the published data files.
func published(t testing.TB, name string, options table.Options) *pb.Dataset {
	file, err := os.Open(testenv.DataFile(t, name))
	require.NoError(t, err)
	defer file.Close()
	loaded, err := table.Load(name, file, options)
	require.NoError(t, err)
	data, err := client.FromRows(loaded.X, loaded.Labels())
	require.NoError(t, err)
	return data
}
