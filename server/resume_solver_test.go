package server_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// otherCPU is a Train stream from a server whose solver rounds differently, and which is lost after five events.
type otherCPU struct {
	grpc.ClientStream
	lost bool
}

func (s *otherCPU) RecvMsg(message any) error {
	if s.lost {
		return status.Error(codes.Unavailable, "lost")
	}
	response := message.(*pb.TrainResponse)
	for len(response.GetEvents()) < 5 {
		var batch pb.TrainResponse
		if err := s.ClientStream.RecvMsg(&batch); err != nil {
			return err
		}
		response.Events = append(response.Events, batch.GetEvents()...)
	}
	s.lost, response.Events = true, response.GetEvents()[:5]
	bounds := response.GetEvents()[0].GetStarted().GetBounds()
	*bounds.Margin = math.Nextafter(bounds.GetMargin(), 0)
	for _, u := range only(response.GetEvents(), (*pb.Event).GetUpdate) {
		*u.Norm.Lower = math.Nextafter(u.GetNorm().GetLower(), 0)
	}
	return nil
}

func TestBoundsThatDifferInTheirLastBitsDoNotStopAResume(t *testing.T) {
	request := parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"stream":{"bounds":true}}`)
	whole, err := collect(start(t).TrainEvents(t.Context(), request))
	require.NoError(t, err)

	_, address := serve(t)
	calls := 0
	c := connect(t, address, client.WithDialOptions(grpc.WithChainStreamInterceptor(func(
		ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
		open grpc.Streamer, options ...grpc.CallOption,
	) (grpc.ClientStream, error) {
		stream, err := open(ctx, desc, conn, method, options...)
		calls++
		if calls == 1 {
			stream = &otherCPU{ClientStream: stream}
		}
		return stream, err
	})))
	events, err := collect(c.TrainEvents(t.Context(), request))
	require.NoError(t, err)
	require.Equal(t, 2, calls)
	require.False(t, proto.Equal(whole[0], events[0]))
	requireSame(t, &pb.TrainResponse{Events: whole[5:]}, &pb.TrainResponse{Events: events[5:]})
}

func TestRefinedWeightsThatDifferInTheirLastBitAreAnotherRun(t *testing.T) {
	c := start(t)
	x, y := cloud(1, 150, 5, false)
	events := refined(t, c, rows(t, x, y), 0.001, false)
	seen := events[slices.IndexFunc(events, func(e *pb.Event) bool { return e.GetPocket().GetRefined() })]
	*seen.GetPocket().Bias = math.Nextafter(seen.GetPocket().GetBias(), 0)
	rest, err := collect(c.PocketEvents(t.Context(), &pb.PocketRequest{
		Dataset: rows(t, x, y), Settings: events[0].GetStarted().GetSettings(), Resume: &pb.Resume{LastWeights: seen},
	}))
	requireRefusal(t, err, codes.FailedPrecondition, "settings.refine repeats only on the same build and kind of CPU")
	require.Len(t, rest, 1)
}
