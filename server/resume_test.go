package server_test

import (
	"context"
	"iter"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func TestStreamIsResumableFromAnyEvent(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 2), pick(t, "number of classes", 2, 3))
		if r.s.Ratchet = rapid.Bool().Draw(t, "ratchet"); r.classes == 2 && rapid.Bool().Draw(t, "refine") {
			r.s.Refine, r.s.Effort = true, new(1e-4)
		}
		request := &pb.PocketRequest{Dataset: rows(t, r.x, r.class), Settings: r.s, Stream: &pb.StreamOptions{Every: new(pick[int64](t, "every", 1, 3, 0))}}
		request.Stream.FromUpdate = pick(t, "from update", nil, nil, new(int64(3)))
		if request.Stream.Visits = rapid.Bool().Draw(t, "visits"); request.Stream.Visits {
			request.Stream.MaxVisits = pick(t, "most visits", nil, new(int64(9)))
		}
		whole, err := collect(c.PocketEvents(context.Background(), request))
		require.NoError(t, err)
		seen := rapid.IntRange(1, len(whole)-1).Draw(t, "seen")
		request.Resume = &pb.Resume{}
		for _, event := range whole[1:seen] {
			switch {
			case event.GetEpoch() != nil:
				request.Resume.LastEpoch = event.GetEpoch()
			case event.GetBound() != nil:
				request.Resume.LowerBound = event.GetBound().GetLowerBound()
			case event.GetVisit() != nil:
				request.Resume.LastVisit = event.GetVisit().GetVisit()
			default:
				request.Resume.LastWeights = event
			}
		}
		rest, err := collect(c.PocketEvents(context.Background(), request))
		require.NoError(t, err)
		requireSame(t, &pb.PocketResponse{Events: slices.Concat(whole[:1], whole[seen:])}, &pb.PocketResponse{Events: rest})
	})
}

func TestTwoRunsAreNeverSpliced(t *testing.T) {
	c := start(t)
	for _, update := range []string{
		`{"update":2,"epoch":1,"row":3,"weights":[1,1.5],"bias":0}`,
		`{"update":19,"epoch":9,"row":3,"weights":[3,2],"bias":-4}`,
	} {
		events, err := collect(c.TrainEvents(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"resume":{"last_weights":{"update":`+update+`}}}`)))
		assert.Equal(t, "DIVERGED", requireRefusal(t, err, codes.FailedPrecondition, "another run").GetReason())
		assert.Len(t, events, 1)
	}
}

func TestAnEventWithoutAllTheWeightsStillTellsRunsApart(t *testing.T) {
	c := start(t)
	first := trainEvents(t, c, `{"dataset":{"example":"and"},"stream":{"every":5}}`)[1].GetEpoch()
	_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}, Settings: &pb.Settings{Rate: new(7.0)}, Resume: &pb.Resume{LastEpoch: first}})
	requireRefusal(t, err, codes.FailedPrecondition, "another run")

	x, y := [][]float64{{1, 0}, {0, 1}, {5, 5}, {-9, -9}, {3, -8}, {2, 2}}, []string{"a", "b", "d", "a", "c", "b"}
	events, err := collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y), Settings: &pb.Settings{MaxUpdates: new(int64(8))}}))
	require.NoError(t, err)
	x[2][0] = 5.5
	_, err = collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y), Resume: &pb.Resume{LastWeights: events[len(events)-2]}}))
	requireRefusal(t, err, codes.FailedPrecondition, "another run")
}

func TestAReplayIsOutsideTheTimeLimit(t *testing.T) {
	events := trainEvents(t, start(t), `{"dataset":{"example":"xor"},"settings":{"max_epochs":9e18,"time_limit":"0.000001s"},"stream":{"from_update":400000}}`)
	requireFields(t, `{"update":400000,"epoch":100000}`, events[1].GetUpdate())
	requireFields(t, `{"stop":"STOP_TIME_LIMIT"}`, resultOf(events))
}

// replaceable returns a client, and a function that replaces its server with one that knows only what is stored.
func replaceable(t *testing.T, changes ...func(*server.Config)) (c *client.Client, replace func()) {
	s, address := serve(t, changes...)
	var current atomic.Pointer[string]
	current.Store(&address)
	c = connect(t, address, client.WithDialOptions(grpc.WithStaticStreamWindowSize(1<<16),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", *current.Load())
		})))
	return c, func() {
		s.Stop()
		var next string
		s, next = serve(t, changes...)
		current.Store(&next)
	}
}

// disturbed collects events, and loses the server twice on the way.
func disturbed[E any](t *testing.T, events iter.Seq2[E, error], total int, replace func()) (all []E) {
	for event, err := range events {
		require.NoError(t, err)
		if all = append(all, event); len(all) == 1 || len(all) == total/2 {
			replace()
		}
	}
	return all
}

func TestTheClientResumesAndUploadsAgain(t *testing.T) {
	c, replace := replaceable(t)
	x, y := cloud(1, 2000, 50, false)
	request := &pb.TrainRequest{Dataset: rows(t, x, y), Settings: &pb.Settings{MaxEpochs: new(int64(8)), Order: pb.Order_ORDER_SHUFFLE}}
	request.Stream = &pb.StreamOptions{Visits: true, MaxVisits: new(int64(9000))}
	whole, err := collect(c.TrainEvents(t.Context(), request))
	require.NoError(t, err)
	requireSame(t, &pb.TrainResponse{Events: whole}, &pb.TrainResponse{Events: disturbed(t, c.TrainEvents(t.Context(), request), len(whole), replace)})

	experiment := parse[pb.CapacityRequest](t, `{"points":[4,5,6],"dimensions":[60],"trials":1200,"each_trial":true}`)
	trials, err := collect(c.CapacityEvents(t.Context(), experiment))
	require.NoError(t, err)
	requireSame(t, &pb.CapacityResponse{Events: trials}, &pb.CapacityResponse{Events: disturbed(t, c.CapacityEvents(t.Context(), experiment), len(trials), replace)})
}

func TestTheClientGivesUpOnAServerThatStaysAway(t *testing.T) {
	s, address := serve(t)
	var last error
	for _, last = range connect(t, address, client.WithPatience(100*time.Millisecond)).TrainEvents(t.Context(), parse[pb.TrainRequest](t, `{`+endlessXOR+`}`)) {
		s.Stop()
	}
	assert.Equal(t, codes.Unavailable, status.Code(last))
}

func TestAWindowIsPartOfTheWholeRun(t *testing.T) {
	c := start(t)
	const run = `"dataset":{"example":"iris","positive":"versicolor"},"settings":{"max_updates":300}`
	whole := trainEvents(t, c, `{`+run+`}`)
	first := slices.IndexFunc(whole, func(e *pb.Event) bool { return e.GetUpdate().GetUpdate() == 250 })
	want := &pb.TrainResponse{Events: slices.Concat(whole[:1], whole[first:])}
	requireSame(t, want, &pb.TrainResponse{Events: trainEvents(t, c, `{`+run+`,"stream":{"from_update":250}}`)})
}
