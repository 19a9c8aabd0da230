package server_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

func TestFitGivesTheBitsOfTrainAndTheScoresOfItsFolds(t *testing.T) {
	c := start(t)
	x, y := moons(1, 120)
	request := &pb.FitRequest{
		Dataset: rows(t, x, y), Seed: new(uint64(3)), Holdout: &pb.Holdout{Fraction: new(0.25)},
		ClassWeight: &pb.ClassWeighting{ByLabel: []*pb.LabelWeight{{Label: "1", Weight: new(2.0)}}},
	}
	events := onThreads(t, func() *pb.FitResponse {
		events, err := collect(c.FitEvents(t.Context(), request))
		require.NoError(t, err)
		return &pb.FitResponse{Events: events}
	}).GetEvents()
	candidates, result, scores := events[0].GetPlan().GetCandidates(), resultOf(events), only(events, (*pb.Event).GetScore)
	require.Len(t, scores, len(candidates))
	for _, score := range scores {
		settings := proto.CloneOf(candidates[score.GetCandidate()])
		settings.Seed, settings.ClassWeight = request.Seed, request.GetClassWeight()
		own, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: request.GetDataset(), Holdout: request.GetHoldout(), Settings: settings, Folds: new(int32(5))})
		require.NoError(t, err)
		assert.Equal(t, own.GetTrials().GetCrossValidated().GetErrors(), score.GetErrors())
		if score.GetCandidate() == result.GetChoice().GetCandidate() {
			requireSame(t, own.GetModel(), result.GetModel())
		}
	}
	assert.NotNil(t, result.GetModel().GetRadial())
	assert.LessOrEqual(t, result.GetHeldOut().GetErrors(), int64(1))
}

func TestFitPrefersThePlainerModelOnATie(t *testing.T) {
	result, err := start(t).Fit(t.Context(), parse[pb.FitRequest](t, `{"dataset":{"example":"iris","positive":"setosa"}}`))
	require.NoError(t, err)
	requireFields(t, `{"candidate":0,"expected_error":0,"expected_error_low":0}`, result.GetChoice())
	assert.InDelta(t, 0.025, result.GetChoice().GetExpectedErrorHigh(), 0.001, "Wilson's interval for 0 of 150")
	assert.InDelta(t, 1.0/3, result.GetChoice().GetBaselineError(), 1e-12)
}

func TestTheExpectedErrorOnRandomLabelsIsOneHalf(t *testing.T) {
	const sets, n = 200, 40
	c := start(t)
	var expected, winning, covered float64
	for seed := range uint64(sets) {
		x, y := cloud(seed, n, 5, false)
		for i, k := range rand.New(rand.NewPCG(sets+seed, 1)).Perm(n) {
			y[i] = k % 2
		}
		events, err := collect(c.FitEvents(t.Context(), &pb.FitRequest{Dataset: rows(t, x, y)}))
		require.NoError(t, err)
		choice := resultOf(events).GetChoice()
		for _, score := range only(events, (*pb.Event).GetScore) {
			if score.GetCandidate() == choice.GetCandidate() {
				winning += float64(score.GetErrors()) / n / sets
			}
		}
		if expected += choice.GetExpectedError() / sets; choice.GetExpectedErrorLow() <= 0.5 && 0.5 <= choice.GetExpectedErrorHigh() {
			covered++
		}
	}
	assert.InDelta(t, 0.5, expected, 0.025)
	assert.Less(t, winning, expected-0.025, "the winner's own score flatters it")
	assert.GreaterOrEqual(t, covered/sets, 0.93)
}

func TestACallersCandidatesAreCheckedAndMayFail(t *testing.T) {
	c := start(t)
	fit := func(candidates string) ([]*pb.Event, error) {
		return collect(c.FitEvents(t.Context(), parse[pb.FitRequest](t, `{"dataset":{"example":"iris"},"candidates":[`+candidates+`]}`)))
	}
	events, err := fit(`{"rate":1e308},{"max_epochs":9,"degree":2,"standardize":true}`)
	require.NoError(t, err)
	assert.Contains(t, events[1].GetScore().GetFailure(), "not finite")
	requireFields(t, `{"degree":2}`, resultOf(events).GetModel())
	_, err = fit(`{"rate":1e308}`)
	requireRefusal(t, err, codes.OutOfRange, "not finite")
	for candidates, message := range map[string]string{
		`{},{"rate":-1}`: "candidates[1].rate", `{"seed":1}`: "candidates[0].seed: it is the same for all",
		`{"bias":1}`: "candidates[0].bias", `{"time_limit":"1s"}`: "candidates[0].time_limit",
		`{"refine":true}`: "candidates[0].refine",
	} {
		_, err = fit(candidates)
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}

func TestACandidateThatIsTooLargeForTheMemoryDropsOut(t *testing.T) {
	c := start(t, func(c *server.Config) { c.MaxMemory = 6 << 20 })
	x, y := moons(1, 1000)
	// 500 bumps take 4 MB. They fit, and do without a standardized copy.
	request := parse[pb.FitRequest](t, `{"candidates":[{"max_epochs":1},{"max_epochs":1,"radial":800},{"max_epochs":1,"radial":500,"standardize":true}]}`)
	request.Dataset = rows(t, x, y)
	events, err := collect(c.FitEvents(t.Context(), request))
	require.NoError(t, err)
	assert.Contains(t, events[2].GetScore().GetFailure(), "--max-memory")
	requireFields(t, `{"candidate":2}`, resultOf(events).GetChoice())
}

func TestFitAndTrialsSurviveALostServer(t *testing.T) {
	c, replace := replaceable(t)
	x, y := cloud(1, 600, 5, false)
	fit := &pb.FitRequest{Dataset: rows(t, x, y)}
	whole, err := collect(c.FitEvents(t.Context(), fit))
	require.NoError(t, err)
	requireSame(t, &pb.FitResponse{Events: whole}, &pb.FitResponse{Events: disturbed(t, c.FitEvents(t.Context(), fit), len(whole), replace)})

	repeats := parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"settings":{"order":"ORDER_SHUFFLE"},"repeat":20000}`)
	whole, err = collect(c.TrainEvents(t.Context(), repeats))
	require.NoError(t, err)
	requireSame(t, &pb.TrainResponse{Events: whole}, &pb.TrainResponse{Events: disturbed(t, c.TrainEvents(t.Context(), repeats), len(whole), replace)})
}
