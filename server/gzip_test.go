package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// gzipped names the compressor and does not import it, since that would register it for the server too.
var gzipped = grpc.UseCompressor("gzip")

func TestCallsMayBeCompressed(t *testing.T) {
	_, address := serve(t)
	c, err := client.New(address, client.WithDialOptions(grpc.WithDefaultCallOptions(gzipped)))
	require.NoError(t, err)
	defer c.Close()
	result := resultOf(trainEvents(t, c, `{"dataset":{"example":"and"}}`))
	requireFields(t, `{"updates":18,"weights":[3,2],"bias":-4}`, result)
	predictions, err := c.Predict(t.Context(), result.GetModel(), rows[int](t, [][]float64{{1, 1}}, nil))
	require.NoError(t, err)
	requireFields(t, `{"label":"1","score":1}`, predictions[0])
}

func TestTheLimitOnAMessageHoldsAfterDecompression(t *testing.T) {
	rpc := pb.NewPerceptronServiceClient(listen(t))
	zeros := &pb.Dataset{Packed: &pb.Packed{Features: 1, X: make([]byte, 4<<20)}}
	_, unaryErr := rpc.Separate(t.Context(), &pb.SeparateRequest{Dataset: zeros}, gzipped)
	call, err := rpc.Train(t.Context(), &pb.TrainRequest{Dataset: zeros}, gzipped)
	require.NoError(t, err)
	for _, err := range []error{unaryErr, drain(call)} {
		assert.Equal(t, codes.ResourceExhausted, status.Code(err))
		assert.ErrorContains(t, err, "after decompression larger than max")
	}
}
