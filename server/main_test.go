package server_test

import (
	"iter"
	"net"
	"runtime"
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
	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
	"github.com/perceptron/perceptron/server/local"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// start returns a client of a server that lasts as long as the test.
func start(t testing.TB, changes ...func(*server.Config)) *client.Client {
	c, err := local.NewWithConfig(configured(changes))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c.Client
}

func configured(changes []func(*server.Config)) server.Config {
	config := server.DefaultConfig()
	for _, change := range changes {
		change(&config)
	}
	return config
}

// serve starts a server on loopback, and returns it with its address.
func serve(t testing.TB, changes ...func(*server.Config)) (*server.Server, string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := server.New(configured(changes))
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(s.Stop)
	return s, listener.Addr().String()
}

// dial returns a bare connection. Its window is fixed, so a stream that is not read soon stalls.
func dial(t testing.TB, address string) *grpc.ClientConn {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// listen returns a bare connection to a new server.
func listen(t testing.TB) *grpc.ClientConn {
	_, address := serve(t)
	return dial(t, address)
}

func rows[L client.Label](t require.TestingT, x [][]float64, y []L) *pb.Dataset {
	data, err := client.FromRows(x, y)
	require.NoError(t, err)
	return data
}

// onThreads returns what work does with one thread, having checked that it does the same with five.
func onThreads[M proto.Message](t *testing.T, work func() M) M {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := work()
	runtime.GOMAXPROCS(5)
	requireSame(t, one, work())
	return one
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
