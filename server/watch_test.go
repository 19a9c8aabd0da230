package server_test

import (
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestAWatcherHasEveryEventOfARunEvenAfterARestart(t *testing.T) {
	shared := withStore(t)
	c, later := start(t, shared), start(t, shared)
	from := `{"version":1,"feature_names":["x1"],"classes":["0","1"],"degree":1,"weights":[3],"bias":1}`
	for i, fields := range []string{
		`"dataset":{"example":"iris"},"settings":{"max_epochs":3,"radial":9,"order":"ORDER_SHUFFLE"},"holdout":{"fraction":0.2},"folds":2`,
		`"dataset":{"rows":[{"x":[1],"y":0},{"x":[2],"y":1}]},"holdout":{"test":{"rows":[{"x":[5],"y":0}]}},"model":` + from,
		`"dataset":{"rows":[{"sparse":{"indices":[70000,90000],"values":[1,0]},"y":0},{"sparse":{"indices":[3,99999],"values":[1,1]},"y":5,"weight":0},
			{"sparse":{"indices":[3],"values":[2]},"y":1,"weight":3}]}`,
		`"dataset":{"table":{"columns":[{"name":"a","text":["x","y","","x","y","x"]},{"name":"b","numbers":[1,"NaN",3,4,5,6],"kind":"COLUMN_KIND_NUMBERS"}],
			"labels":["p","q","","q","p","P"],"groups":["g","g","h","i","j","k"]},"label_case":"LABEL_CASE_FOLD"},"holdout":{"fraction":0.4},"settings":{"max_epochs":4}`,
	} {
		request := fmt.Sprintf(`{%s,"name":"run%d"}`, fields, i)
		want := trainEvents(t, c, request)
		requireSame(t, &pb.TrainResponse{Events: trainEvents(t, c, "{"+fields+"}")}, &pb.TrainResponse{Events: want})
		got, err := collect(later.WatchEvents(t.Context(), &pb.WatchRequest{Name: fmt.Sprint("run", i)}))
		require.NoError(t, err)
		requireSame(t, &pb.TrainResponse{Events: want}, &pb.TrainResponse{Events: got[1:]})
	}
	want, err := collect(c.FitEvents(t.Context(), parse[pb.FitRequest](t, `{"dataset":{"example":"iris"},"name":"fit"}`)))
	require.NoError(t, err)
	got, err := collect(later.WatchEvents(t.Context(), parse[pb.WatchRequest](t, `{"name":"fit","stream":{"every":0}}`)))
	require.NoError(t, err)
	requireSame(t, &pb.TrainResponse{Events: want}, &pb.TrainResponse{Events: got[1:]})
}

func TestAReplayEndsWhereItsRunHas(t *testing.T) {
	c := start(t, withStore(t))
	want, err := c.Pocket(t.Context(), parse[pb.PocketRequest](t, `{"dataset":{"example":"xor"},"settings":{"max_epochs":9e18,"time_limit":"0.01s"},"name":"timed"}`))
	require.NoError(t, err)
	events, err := collect(c.WatchEvents(t.Context(), parse[pb.WatchRequest](t, `{"name":"timed","stream":{"every":1}}`)))
	require.NoError(t, err)
	requireSame(t, want, resultOf(events))
	assert.Len(t, only(events, (*pb.Event).GetUpdate), int(want.GetUpdates()))

	trainEvents(t, c, `{`+endlessXOR+`,"name":"endless","detach":true}`)
	var cancelled *pb.NamedModel
	for event, failure := range c.WatchEvents(t.Context(), parse[pb.WatchRequest](t, `{"name":"endless","stream":{"max_events_per_second":20}}`)) {
		if err = failure; event.GetUpdate() != nil && cancelled == nil {
			cancelled, failure = c.CancelRun(t.Context(), "endless")
			require.NoError(t, failure)
		}
	}
	requireRefusal(t, err, codes.Aborted, "its run was cancelled")
	assert.Equal(t, pb.State_STATE_CANCELLED, cancelled.GetState())
}

// watch returns a function that gives the events up to an update, once the current weights have come.
func watch(t *testing.T, c *client.Client, request string) func(update int64) []*pb.Event {
	next, stop := iter.Pull2(c.WatchEvents(t.Context(), parse[pb.WatchRequest](t, request)))
	t.Cleanup(stop)
	var events []*pb.Event
	until := func(update int64) []*pb.Event {
		for {
			event, err, _ := next()
			require.NoError(t, err)
			events = append(events, event)
			if max(event.GetUpdate().GetUpdate(), event.GetStarted().GetUpdates()) >= update && event.GetNamed() == nil {
				return events
			}
		}
	}
	until(0)
	return until
}

func TestAWatcherOfALiveModelHasItsUpdates(t *testing.T) {
	c := start(t, withStore(t))
	for kind := range streamKinds {
		setup, parts := streamOf(t, kind, `,"name":"`+kind+`"`, 600)
		before := learnAll(t, c, setup, parts[0])
		whole, thinned := watch(t, c, `{"name":"`+kind+`"}`), watch(t, c, `{"name":"`+kind+`","stream":{"every":3,"changes":true}}`)
		after := learnAll(t, c, &pb.LearnSetup{Name: kind, NewClasses: setup.GetNewClasses()}, parts[1:]...)
		want, last := runningWeights(after), resultOf(after).GetUpdates()
		got := whole(last)
		assert.Equal(t, resultOf(before).GetUpdates(), got[1].GetStarted().GetUpdates())
		assert.Empty(t, only(got, (*pb.Event).GetGap))
		assert.Len(t, runningWeights(got), len(want), kind)
		requireSameWeights(t, want, runningWeights(got))
		requireSameWeights(t, want, runningWeights(thinned(last/3*3)))
	}
}

func TestAWatcherThatFallsBehindIsToldAndHoldsNothingUp(t *testing.T) {
	const features, updates = 2000, 2000
	_, address := serve(t, withStore(t))
	c := connect(t, address)
	part := rows(t, slices.Repeat([][]float64{slices.Repeat([]float64{1}, features)}, 20), slices.Repeat([]int{0, 1}, 10))
	setup := parse[pb.LearnSetup](t, `{"classes":["0","1"],"name":"m","stream":{"every":0}}`)
	learnAll(t, c, setup, part)
	until := watch(t, connect(t, address, client.WithDialOptions(grpc.WithStaticStreamWindowSize(1<<16))), `{"name":"m"}`)
	want := resultOf(learnAll(t, c, setup, slices.Repeat([]*pb.Dataset{part}, updates/20)...))
	var latest client.Latest
	next := int64(21)
	events := until(want.GetUpdates())
	for i, event := range events {
		if latest.Observe(event); event.GetGap() != nil {
			require.Equal(t, next, event.GetGap().GetFirstUpdate())
			require.Equal(t, event.GetGap().GetLastUpdate(), events[i+1].GetStarted().GetUpdates())
			next = event.GetGap().GetLastUpdate() + 1
		} else if event.GetUpdate() != nil {
			require.Equal(t, next, event.GetUpdate().GetUpdate())
			next++
		}
	}
	assert.NotEmpty(t, only(events, (*pb.Event).GetGap))
	assert.Equal(t, want.GetWeights(), latest.Model().GetWeights())
}

func TestAWatcherOnAnotherReplicaFollowsTheStoreUntilTheNameIsDeleted(t *testing.T) {
	shared := withStore(t)
	c, other := start(t, shared), start(t, shared)
	setup, parts := streamOf(t, "plain", `,"name":"m"`, 100)
	learnAll(t, c, setup, parts[0])
	var want *pb.Result
	var err error
	for event, failure := range other.WatchEvents(t.Context(), &pb.WatchRequest{Name: "m"}) {
		switch err = failure; {
		case event.GetStarted() == nil:
		case want == nil:
			want = resultOf(learnAll(t, c, &pb.LearnSetup{Name: "m"}, parts[1]))
		case event.GetStarted().GetUpdates() == want.GetUpdates():
			assert.Equal(t, want.GetWeights(), event.GetStarted().GetWeights())
			require.NoError(t, c.DeleteName(t.Context(), "m"))
		}
	}
	requireRefusal(t, err, codes.Aborted, "it has been deleted")
}

func TestAWatcherHasTheLastUpdateThatARateHasKeptBack(t *testing.T) {
	c := start(t, withStore(t))
	setup, parts := streamOf(t, "plain", `,"name":"m"`, 2000)
	learnAll(t, c, setup, parts[0])
	until := watch(t, c, `{"name":"m","stream":{"max_events_per_second":4}}`)
	want := resultOf(learnAll(t, c, &pb.LearnSetup{Name: "m"}, parts[1:]...))
	require.Greater(t, want.GetUpdates(), int64(200), "the rate spares so many")
	assert.Equal(t, want.GetWeights(), runningWeights(until(want.GetUpdates()))[want.GetUpdates()].GetWeights())
}

// Without averaging a stream goes on from the mean, which no update has told.
func TestAWatcherStartsAgainWhenTheSettingsChange(t *testing.T) {
	c := start(t, withStore(t))
	setup, parts := streamOf(t, "wide", `,"name":"m"`, 200)
	learnAll(t, c, setup, parts[0])
	until := watch(t, c, `{"name":"m"}`)
	learnAll(t, c, setup, parts[1])
	after := learnAll(t, c, parse[pb.LearnSetup](t, `{"name":"m","new_classes":true,"settings":{"average":false}}`), parts[1])
	requireSameWeights(t, runningWeights(until(resultOf(after).GetUpdates())), runningWeights(after))
}

func TestAWatcherOfFitEndsWithItsContest(t *testing.T) {
	c := start(t, withStore(t))
	x, y := cloud(1, 20_000, 50, false)
	_, err := collect(c.FitEvents(t.Context(), &pb.FitRequest{Dataset: rows(t, x, y), Name: "m", Detach: true}))
	require.NoError(t, err)
	_, err = c.CancelRun(t.Context(), "m")
	require.NoError(t, err)
	events, err := collect(c.WatchEvents(t.Context(), &pb.WatchRequest{Name: "m"}))
	requireRefusal(t, err, codes.Aborted, "cancelled after 0 updates")
	assert.Empty(t, only(events, (*pb.Event).GetStarted))
}

func TestAWatcherHasTheMeanOfAModelAtRest(t *testing.T) {
	c := start(t, withStore(t))
	want, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"settings":{"average":true}}`))
	require.NoError(t, err)
	_, err = c.PutModel(t.Context(), &pb.PutModelRequest{Name: "m", Model: want.GetModel()})
	require.NoError(t, err)
	for event, err := range c.WatchEvents(t.Context(), &pb.WatchRequest{Name: "m"}) {
		require.NoError(t, err)
		if event.GetCheckpoint() != nil {
			requireSame(t, want.GetModel(), event.GetCheckpoint().GetModel())
			break
		}
	}
}
