//go:build interop

package interop_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func dial(t *testing.T, address string) pb.PerceptronServiceClient {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return pb.NewPerceptronServiceClient(conn)
}

// routeTo returns a context whose calls the proxy sends to replica. It knows that replica by an upload.
func routeTo(ctx context.Context, t *testing.T, proxy pb.PerceptronServiceClient, replica *harness.Daemon) context.Context {
	uploaded, err := replica.Client.Upload(ctx, harness.NewData(4, 1, 0).Dataset())
	require.NoError(t, err)
	for key := range 100 {
		routed := metadata.AppendToOutgoingContext(ctx, "perceptron-affinity", strconv.Itoa(key))
		if _, err := proxy.DeleteDataset(routed, &pb.DeleteDatasetRequest{Id: uploaded.GetId()}); err == nil {
			return routed
		}
	}
	require.FailNow(t, "no key leads to the replica")
	return nil
}

// startLearning returns a run that has been admitted, and waits for rows.
func startLearning(ctx context.Context, rpc pb.PerceptronServiceClient) (pb.PerceptronService_LearnClient, error) {
	call, err := rpc.Learn(ctx)
	if err != nil {
		return nil, err
	}
	setup := &pb.LearnSetup{Positive: "1", FeatureNames: []string{"x"}}
	_ = call.Send(&pb.LearnRequest{Setup: setup}) // A refusal comes with the response.
	_, err = call.Recv()
	return call, err
}

func TestTheProxyCarriesAllThatTwoReplicasAdmit(t *testing.T) {
	admitted := server.DefaultConfig().MaxRuns
	for _, connections := range []int{1, 2 * admitted} {
		t.Run(fmt.Sprint(connections, " connections"), func(t *testing.T) {
			address, replicas := startProxy(t)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			clients := make([]pb.PerceptronServiceClient, connections)
			for i := range clients {
				clients[i] = dial(t, address)
			}
			routes := []context.Context{routeTo(ctx, t, clients[0], replicas[0]), routeTo(ctx, t, clients[0], replicas[1])}
			calls := make([]pb.PerceptronService_LearnClient, 2*admitted)
			for i := range calls {
				var err error
				calls[i], err = startLearning(routes[i%2], clients[i%connections])
				require.NoError(t, err, "run %d", i)
			}

			// Only a replica that passes its health checks, one a second, gets a call to refuse.
			for range 6 {
				time.Sleep(500 * time.Millisecond)
				for _, route := range routes {
					_, err := startLearning(route, clients[0])
					require.ErrorContains(t, err, "perceptrond --max-runs")
				}
			}

			for i, call := range calls {
				row := &pb.Row{X: []float64{float64(i)}, Class: &pb.Row_Y{Y: 1}}
				require.NoError(t, call.Send(&pb.LearnRequest{Part: &pb.Dataset{Rows: []*pb.Row{row}}}))
			}
			for i, call := range calls {
				response, err := call.Recv()
				require.NoError(t, err)
				require.Equal(t, []float64{float64(i)}, response.GetEvents()[0].GetUpdate().GetWeights())
			}
		})
	}
}
