package server_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func pick[T any](t *rapid.T, name string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, name)
}

func drawSettings(t *rapid.T, features int) *pb.Settings {
	s := &pb.Settings{
		Rate:       new(pick(t, "rate", 1, 0.1, 0.37)),
		MaxEpochs:  new(pick[int64](t, "epochs", 25, 1, 4)),
		MaxUpdates: pick(t, "updates", nil, nil, new(int64(7))),
		Order:      pick(t, "order", pb.Order_ORDER_CYCLIC, pb.Order_ORDER_SHUFFLE, pb.Order_ORDER_RANDOM),
		Init:       pick(t, "init", pb.Init_INIT_ZERO, pb.Init_INIT_RANDOM, pb.Init_INIT_GIVEN),
		Seed:       new(rapid.Uint64().Draw(t, "seed")),
		NoBias:     rapid.Bool().Draw(t, "no bias"),
	}
	if s.GetInit() == pb.Init_INIT_GIVEN {
		s.Weights = rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.1, -0.3, 2}), features, features).Draw(t, "weights")
		if !s.GetNoBias() {
			s.Bias = new(pick(t, "bias", 0, 0.2, -1))
		}
	}
	return s
}

// checkAgainstReference holds a whole stream equal to the reference's.
func checkAgainstReference(t *rapid.T, c *client.Client, r *reference) {
	data, err := client.FromRows(r.x, r.y)
	require.NoError(t, err)
	events := c.TrainEvents(context.Background(), &pb.TrainRequest{Dataset: data, Settings: r.s})
	if r.pocket {
		events = c.PocketEvents(context.Background(), &pb.PocketRequest{Dataset: data, Settings: r.s})
	}
	got, err := collect(events)
	want, failure := r.run()
	if failure != "" {
		require.Equal(t, codes.OutOfRange, status.Code(err), "%v", err)
		require.ErrorContains(t, err, failure)
	} else {
		require.NoError(t, err)
		resultOf(got).Margin = nil
	}
	require.NotNil(t, got[0].GetStarted())
	for i := range min(len(want), len(got)-1) {
		requireSame(t, want[i], got[i+1])
	}
	require.Len(t, got[1:], len(want))
}

func TestStreamsEqualTheReferenceLoop(t *testing.T) {
	c := start(t)
	for name, pocket := range map[string]bool{"train": false, "pocket": true} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			x := testenv.Rows(t, 14, 40)
			checkAgainstReference(t, c, &reference{x: x, y: testenv.Signs[float64](t, len(x)), s: drawSettings(t, len(x[0])), pocket: pocket})
		}))
	}
}
