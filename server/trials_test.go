package server_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func TestEachRepeatIsTheRunOfItsSeed(t *testing.T) {
	c := start(t)
	const request = `{"dataset":{"example":"iris","positive":"virginica"},"holdout":{"fraction":0.3},"settings":{"seed":%d,"max_epochs":3,"radial":9}%s}`
	events := onThreads(t, func() *pb.PocketResponse {
		events, err := collect(c.PocketEvents(t.Context(), parse[pb.PocketRequest](t, fmt.Sprintf(request, 7, `,"repeat":25`))))
		require.NoError(t, err)
		return &pb.PocketResponse{Events: events}
	}).GetEvents()
	trials := only(events, (*pb.Event).GetTrial)
	require.Len(t, trials, 25)
	var updates, heldOut int64
	for i, trial := range trials {
		own, err := c.Pocket(t.Context(), parse[pb.PocketRequest](t, fmt.Sprintf(request, 7+i, "")))
		require.NoError(t, err)
		assert.Equal(t, []int64{int64(7 + i), own.GetUpdates(), own.GetErrors(), own.GetHeldOut().GetErrors()},
			[]int64{int64(trial.GetSeed()), trial.GetUpdates(), trial.GetErrors(), trial.GetHeldOutErrors()})
		updates, heldOut = updates+own.GetUpdates(), heldOut+own.GetHeldOut().GetErrors()
	}
	summary, counted := resultOf(events).GetTrials(), int64(0)
	assert.Equal(t, []float64{float64(updates) / 25, float64(heldOut) / 25}, []float64{summary.GetMeanUpdates(), summary.GetMeanHeldOutErrors()})
	for _, n := range summary.GetUpdates().GetHistogram() {
		counted += n
	}
	assert.EqualValues(t, 25, counted)
}

func TestFoldsAreStratifiedAndHoldEachRowOutOnce(t *testing.T) {
	events := trainEvents(t, start(t), `{"dataset":{"example":"iris"},"settings":{"max_epochs":5},"folds":5,"repeat":2}`)
	for i, trial := range only(events, (*pb.Event).GetTrial) {
		requireFields(t, fmt.Sprintf(`{"seed":%d,"fold":%d,"rows":120,"held_out_rows":30}`, i/5, i%5+1), trial)
	}
	summary := resultOf(events).GetTrials()
	requireFields(t, `{"runs":10,"folds":5,"held_out_rows":300}`, summary)
	assert.InDelta(t, summary.GetMeanHeldOutErrors()*10, summary.GetCrossValidated().GetErrors(), 1e-9)
}

// Each row has a twin, and a category that only the two share. The labels can be known from nothing else.
func TestAFoldLearnsNothingOfTheGroupsThatItHoldsOut(t *testing.T) {
	var names, labels []string
	for i := range 80 {
		names, labels = append(names, fmt.Sprint("pair", i/2)), append(labels, []string{"no", "yes"}[i/2%2])
	}
	errors := func(grouped bool) int64 {
		data, err := client.FromColumns([]*pb.Column{client.Text("pair", names...)}, labels)
		require.NoError(t, err)
		if grouped {
			client.SetGroups(data, names)
		}
		result, err := start(t).Train(t.Context(), &pb.TrainRequest{Dataset: data, Folds: new(int32(10))})
		require.NoError(t, err)
		return result.GetTrials().GetCrossValidated().GetErrors()
	}
	assert.Less(t, errors(false), int64(12))
	assert.EqualValues(t, 40, errors(true))
}

func TestARareClassGetsFewerFolds(t *testing.T) {
	c := start(t)
	for rare, folds := range map[int]int32{1: 2, 3: 3, 5: 5} {
		x, y := cloud(1, 40, 2, true)
		for i := range rare {
			y[i] = 7
		}
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y), Folds: new(int32(5))})
		require.NoError(t, err)
		assert.Equal(t, folds, result.GetTrials().GetFolds())
		assert.Equal(t, rare < 5, result.GetTrials().GetRarestClass() == "7")
		_, err = c.Fit(t.Context(), &pb.FitRequest{Dataset: rows(t, x, y)})
		require.NoError(t, err)
	}
}

func TestTrialsNeedMemoryForOnlyOneAtATime(t *testing.T) {
	x, y := cloud(1, 2000, 2, true)
	const lifted = 8 * 2000 * 200
	c := start(t, func(c *server.Config) { c.MaxMemory = 2.8 * lifted })
	_, err := c.Train(t.Context(), &pb.TrainRequest{
		Dataset: rows(t, x, y), Folds: new(int32(6)), Settings: &pb.Settings{Radial: new(int32(200)), MaxEpochs: new(int64(2))},
	})
	require.NoError(t, err)
}

func TestMoreMemoryNeverStopsFoldsThatLessAllowed(t *testing.T) {
	x, y := cloud(1, 4000, 20, false)
	request := parse[pb.TrainRequest](t, `{"folds":3,"settings":{"rule":"RULE_BATCH","max_epochs":1}}`)
	request.Dataset = rows(t, x, y)
	for limit := int64(1_600_000); limit < 4_000_000; limit += 100_000 {
		_, err := start(t, func(c *server.Config) { c.MaxMemory = limit }).Train(t.Context(), request)
		require.NoError(t, err, limit)
	}
}

func TestTrialsThatCannotBeComparedAreRefused(t *testing.T) {
	c := start(t)
	for fields, message := range map[string]string{
		`"folds":1`: "folds: 1 is less than 2", `"repeat":0`: "repeat: 0 is less than 1",
		`"repeat":2,"settings":{"time_limit":"1s"}`: "cannot be compared",
		`"folds":2,"model":{"version":1,"feature_names":["x1","x2"],"classes":["-1","1"],"degree":1,"weights":[1,1],"bias":0}`: "may have been trained",
	} {
		_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"rows":[{"x":[0,0],"y":-1},{"x":[1,1],"y":1}]},`+fields+`}`))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
	_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"repeat":100001}`))
	requireRefusal(t, err, codes.ResourceExhausted, "the limit is 100000")
}
