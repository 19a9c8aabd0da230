package local

import (
	"iter"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestCloseEndsARunAndStopsTheServer(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	c, err := New()
	require.NoError(t, err)
	endless := &pb.TrainRequest{
		Dataset:  &pb.Dataset{Example: "xor"},
		Settings: &pb.Settings{MaxEpochs: new(int64(math.MaxInt64))},
	}
	next, stop := iter.Pull2(c.TrainEvents(t.Context(), endless))
	defer stop()
	_, err, _ = next()
	require.NoError(t, err)

	require.NoError(t, c.Close())

	for more := true; more && err == nil; {
		_, err, more = next()
	}
	assert.Contains(t, []codes.Code{codes.Canceled, codes.Unavailable}, status.Code(err))
	closed := bufconn.Listen(1) // on which a server that still ran would fail, and not block
	require.NoError(t, closed.Close())
	assert.ErrorIs(t, c.server.Serve(closed), grpc.ErrServerStopped)
}
