package client_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// tapped is a real stream whose responses pass through tap. At its end tap gets an empty one.
type tapped struct {
	grpc.ClientStream
	tap func(response any) error
}

func (s tapped) RecvMsg(response any) error {
	err := s.ClientStream.RecvMsg(response)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return cmp.Or(s.tap(response), err)
}

func startTapped(t *testing.T, tap func(response any) error) *client.Client {
	return start(t, client.WithDialOptions(grpc.WithStreamInterceptor(
		func(
			ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer,
			opts ...grpc.CallOption,
		) (grpc.ClientStream, error) {
			stream, err := open(ctx, desc, conn, method, opts...)
			return tapped{stream, tap}, err
		})))
}

// startWatchingUploads also returns the ids of the uploads so far.
func startWatchingUploads(t *testing.T) (*client.Client, *[]string) {
	ids := new([]string)
	return startTapped(t, func(response any) error {
		if uploaded, ok := response.(*pb.UploadDatasetResponse); ok {
			*ids = append(*ids, uploaded.GetId())
		}
		return nil
	}), ids
}

// largeRows is 4.8 MB of features, which no one message can carry.
func largeRows() (x [][]float64, y []int) {
	rng := rand.New(rand.NewPCG(1, 2))
	x = slices.Collect(slices.Chunk(make([]float64, 6000*100), 100))
	for _, row := range x {
		for j := range row {
			row[j] = rng.Float64() - 0.5
		}
		y = append(y, rng.IntN(2))
	}
	return x, y
}

func TestLargeDataIsUploadedAndDeletedUnseen(t *testing.T) {
	x, y := largeRows()
	want, bias := make([]float64, 100), 0.0
	readable := &pb.Dataset{}
	for i, row := range x {
		readable.Rows = append(readable.Rows, &pb.Row{X: row, Class: &pb.Row_Y{Y: float64(y[i])}})
		sign, s := float64(2*y[i]-1), 0.0
		for j := range row {
			s += float64(want[j] * row[j])
		}
		if sign*(s+bias) <= 0 {
			for j := range row {
				want[j] += sign * row[j]
			}
			bias += sign
		}
	}
	packed, err := client.FromRows(x, y)
	require.NoError(t, err)
	flat, err := client.FromMatrix(slices.Concat(x...), 100, y)
	require.NoError(t, err)

	c, ids := startWatchingUploads(t)
	for _, data := range []*pb.Dataset{packed, flat, readable} {
		request := &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(1))}}
		result, err := c.Train(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, want, result.GetWeights())
		assert.Same(t, data, request.GetDataset(), "the request is left as it was")
		assert.Nil(t, request.GetStream())
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, err := range c.PocketEvents(ctx, &pb.PocketRequest{Dataset: packed}) {
		require.NoError(t, err)
		cancel()
		break
	}
	require.Len(t, *ids, 4)
	for _, id := range *ids {
		assert.Equal(t, codes.NotFound, status.Code(c.Delete(t.Context(), &pb.Dataset{Id: id})))
	}
}

func TestABadRowOfAnUploadKeepsItsNumber(t *testing.T) {
	x, y := largeRows()
	x[5000][7] = math.Inf(1)
	data, err := client.FromRows(x, y)
	require.NoError(t, err)
	c, ids := startWatchingUploads(t)
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data})
	require.ErrorContains(t, err, "row 5000: x[7] is +Inf")
	assert.Empty(t, *ids)
}

func TestAStreamWithoutAResultIsAnError(t *testing.T) {
	c := startTapped(t, func(any) error { return io.EOF })
	_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
	require.ErrorIs(t, err, client.ErrNoResult)
	_, _, err = c.Capacity(t.Context(), &pb.CapacityRequest{Points: []int64{4}, Dimensions: []int64{3}})
	require.ErrorIs(t, err, client.ErrNoResult)
}

func TestSlicesOfTheWrongShapeAreRefused(t *testing.T) {
	refused := func(_ *pb.Dataset, err error) string {
		require.Equal(t, codes.InvalidArgument, status.Code(err))
		return status.Convert(err).Message()
	}
	assert.Equal(t, "x: there are no rows", refused(client.FromRows(nil, []int{})))
	assert.Equal(t, "x: row 1 has length 1, but row 0 has length 2", refused(client.FromRows([][]float64{{1, 2}, {3}}, []int{0, 1})))
	assert.Equal(t, "y: 1 labels for 2 rows", refused(client.FromRows([][]float64{{1}, {3}}, []string{"a"})))
	assert.Equal(t, "x: 3 values are not whole rows of 2 features", refused(client.FromMatrix([]float64{1, 2, 3}, 2, []int{0})))
}
