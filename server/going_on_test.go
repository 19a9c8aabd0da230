package server_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func learnFrom(t require.TestingT, c *client.Client, setup *pb.LearnSetup, x [][]float64, class []int) *pb.Result {
	var feed []*pb.Row
	for i := range x {
		feed = append(feed, &pb.Row{X: x[i], Class: &pb.Row_Y{Y: float64(class[i])}})
	}
	result, err := c.Learn(context.Background(), setup, fed(feed...))
	require.NoError(t, err)
	return result
}

// drawOptions draws every setting that Learn takes from a model.
func drawOptions(t *rapid.T, classes int) *pb.Settings {
	s := &pb.Settings{
		Rate: new(pick(t, "rate", 1, 0.1)), NoBias: rapid.Bool().Draw(t, "no bias"), Average: rapid.Bool().Draw(t, "average"),
		Schedule: pb.Schedule(rapid.Int32Range(1, 2).Draw(t, "schedule")), Degree: new(pick[int32](t, "degree", 1, 2)),
		Init: pick(t, "init", pb.Init_INIT_ZERO, pb.Init_INIT_RANDOM), Standardize: rapid.Bool().Draw(t, "standardize"),
	}
	if classes == 2 {
		s.Rule = pick(t, "rule", pb.Rule_RULE_FIXED, pb.Rule_RULE_ERROR_CORRECTION, pb.Rule_RULE_ABSOLUTE)
	}
	if s.GetRule() != pb.Rule_RULE_ERROR_CORRECTION {
		s.MinScore = pick(t, "min score", 0, 0.5)
	}
	return s
}

// everyClass returns some rows among which each of 2 or 3 classes occurs.
func everyClass(t *rapid.T) (x [][]float64, class []int, classes int) {
	x, classes = slices.Repeat(ordinaryRows(t, 3), 3), pick(t, "number of classes", 2, 3)
	class = rapid.SliceOfN(rapid.IntRange(0, classes-1), len(x), len(x)).Draw(t, "classes")
	copy(class, []int{0, 1, classes - 1})
	return x, class, classes
}

func TestLearningInTwoPartsEqualsOnePass(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x, class, classes := everyClass(t)
		s := drawOptions(t, classes)
		setup := &pb.LearnSetup{Settings: s, Classes: []string{"0", "1", "2"}[:classes], FeatureNames: []string{"a", "b", "c"}[:len(x[0])]}
		if s.GetStandardize() { // Only a model can bring Learn its scaling.
			s.MaxEpochs = new(int64(1))
			train := c.Train
			if !s.GetAverage() && rapid.Bool().Draw(t, "pocket") {
				train = func(ctx context.Context, r *pb.TrainRequest) (*pb.Result, error) {
					return c.Pocket(ctx, &pb.PocketRequest{Dataset: r.GetDataset(), Settings: r.GetSettings()})
				}
			}
			trained, err := train(context.Background(), &pb.TrainRequest{Dataset: rows(t, x, class), Settings: s})
			require.NoError(t, err)
			setup = &pb.LearnSetup{Model: trained.GetModel()}
		}
		cut := rapid.IntRange(0, len(x)).Draw(t, "cut")
		first := learnFrom(t, c, setup, x[:cut], class[:cut])
		second := learnFrom(t, c, &pb.LearnSetup{Model: first.GetModel()}, x[cut:], class[cut:])
		requireSame(t, learnFrom(t, c, setup, x, class).GetModel(), second.GetModel())
	})
}

func TestTrainingOnEqualsALongerRun(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		x, class, classes := everyClass(t)
		s := drawOptions(t, classes)
		s.Order, s.Seed = pb.Order(rapid.Int32Range(1, 3).Draw(t, "order")), new(pick[uint64](t, "seed", 0, 7))
		if classes == 2 && s.GetOrder() == pb.Order_ORDER_CYCLIC && rapid.Bool().Draw(t, "batch") {
			s.Rule = pb.Rule_RULE_BATCH
		}
		run := func(s *pb.Settings, epochs int64, from *pb.Model) *pb.Result {
			s.MaxEpochs = &epochs
			result, err := c.Train(context.Background(), &pb.TrainRequest{Dataset: rows(t, x, class), Settings: s, Model: from})
			require.NoError(t, err)
			return result
		}
		if first := run(s, 2, nil); first.GetStop() != pb.Stop_STOP_CONVERGED {
			requireSame(t, run(s, 5, nil).GetModel(), run(&pb.Settings{}, 3, first.GetModel()).GetModel())
		}
	})
}

func TestGivenSettingsOverrideTheModels(t *testing.T) {
	c := start(t)
	trained := func(settings string) *pb.Model {
		return resultOf(trainEvents(t, c, `{"dataset":{"example":"xor"},"settings":{"max_epochs":3,`+settings+`}}`)).GetModel()
	}
	goOn := func(model *pb.Model, settings string) ([]*pb.Event, error) {
		request := parse[pb.TrainRequest](t, `{"dataset":{"example":"xor"},"settings":{"max_epochs":1,`+settings+`}}`)
		request.Model = model
		return collect(c.TrainEvents(t.Context(), request))
	}
	model := trained(`"rate":0.5,"no_bias":true,"average":true,"min_score":2,"order":"ORDER_SHUFFLE","seed":4`)
	events, err := goOn(model, `"rate":2,"overrides":["average","min_score"]`)
	require.NoError(t, err)
	started := events[0].GetStarted()
	requireFields(t, `{"rate":2,"no_bias":true,"order":"ORDER_SHUFFLE","seed":4,"max_epochs":1}`, started.GetSettings())
	assert.False(t, started.GetSettings().GetAverage())
	assert.Zero(t, started.GetSettings().GetMinScore())
	assert.Equal(t, model.GetWeights(), started.GetWeights(), "without the average, the run starts from the mean")

	// The mean goes on across a change of scaling: 12 visits from the model, and 4 more.
	model = trained(`"average":true,"standardize":true,"rate":0.5`)
	events, err = goOn(model, `"overrides":["standardize"],"rate":1e-300`)
	require.NoError(t, err)
	running, result := events[0].GetStarted(), resultOf(events)
	assert.InDelta(t, (12*model.GetBias()+4*running.GetBias())/16, result.GetBias(), 1e-12)
	assert.Nil(t, result.GetModel().GetTraining().GetScaling())

	_, err = goOn(trained(`"min_score":1`), `"rule":"RULE_ERROR_CORRECTION"`)
	requireRefusal(t, err, codes.InvalidArgument, "this setting is the model's")
	_, err = goOn(model, `"no_bias":true`)
	requireRefusal(t, err, codes.InvalidArgument, "the model has a bias")
	_, err = goOn(model, `"overrides":["degree"]`)
	requireRefusal(t, err, codes.InvalidArgument, `"degree" is not a setting that a model carries`)
}

func TestEachRPCKeepsItsOwnDefaultOrder(t *testing.T) {
	c, xor := start(t), &pb.Dataset{Example: "xor"}
	trained, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: xor, Settings: &pb.Settings{Average: true}})
	require.NoError(t, err)
	events, err := collect(c.PocketEvents(t.Context(), &pb.PocketRequest{Dataset: xor, Model: trained.GetModel(), Settings: &pb.Settings{Ratchet: true}}))
	require.NoError(t, err)
	assert.Equal(t, pb.Order_ORDER_RANDOM, events[0].GetStarted().GetSettings().GetOrder())
	events, err = collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: xor, Model: resultOf(events).GetModel()}))
	require.NoError(t, err)
	assert.Equal(t, pb.Order_ORDER_CYCLIC, events[0].GetStarted().GetSettings().GetOrder())
}

func TestADamagedStateIsRefusedByTrainingAndIgnoredByPredict(t *testing.T) {
	c, iris := start(t), &pb.Dataset{Example: "iris"}
	good := resultOf(trainEvents(t, c, `{"dataset":{"example":"iris"},"settings":{"max_epochs":2,"average":true,"standardize":true,"degree":2}}`)).GetModel()
	for message, damage := range map[string]func(*pb.Model){
		"changed by hand":     func(m *pb.Model) { m.ClassWeights[1].Weights[0]++ },
		"out of range":        func(m *pb.Model) { m.Training.Updates = -1 },
		"2 running weights":   func(m *pb.Model) { m.Training.Running = m.Training.Running[1:] },
		"0 weights for 14":    func(m *pb.Model) { m.Training.Sums[0].Sum = nil },
		"a sum covers 301 of": func(m *pb.Model) { m.Training.Sums[0].Visits = 301 },
		"a positive spread":   func(m *pb.Model) { m.Training.Scaling.Spread[2] = 0 },
		"1 weights for 4":     func(m *pb.Model) { m.Training.Scaling.FeatureMeans = []float64{1} },
		"needs an exponent":   func(m *pb.Model) { m.Training.Scaling.Exponent = nil },
	} {
		model := proto.CloneOf(good)
		damage(model)
		_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: iris, Model: model})
		requireRefusal(t, err, codes.InvalidArgument, message)
		_, err = pb.NewPerceptronServiceClient(listen(t)).Predict(t.Context(), &pb.PredictRequest{Model: model, Dataset: iris})
		require.NoError(t, err)
	}
}

func TestRowsThatAModelWasTrainedOnAreNotHeldOut(t *testing.T) {
	c, iris := start(t), &pb.Dataset{Example: "iris"}
	fifth, fresh := &pb.Holdout{Fraction: new(0.2)}, parse[pb.Dataset](t, `{"rows":[{"x":[5,3,1,0],"label":"setosa"}]}`)
	run := func(from *pb.Model, holdout *pb.Holdout, seed *uint64) (*pb.Model, error) {
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: iris, Model: from, Holdout: holdout, Settings: &pb.Settings{MaxEpochs: new(int64(2)), Seed: seed}})
		return result.GetModel(), err
	}
	must := func(model *pb.Model, err error) *pb.Model {
		require.NoError(t, err)
		return model
	}
	whole, split := must(run(nil, nil, nil)), must(run(nil, fifth, new(uint64(3))))
	again := must(run(must(run(split, fifth, nil)), fifth, nil)) // The seed is the model's, and so is the split.
	must(run(whole, &pb.Holdout{Test: fresh}, nil))

	unknown := proto.CloneOf(split)
	unknown.Training = nil
	learned, err := c.Learn(t.Context(), &pb.LearnSetup{Model: again}, fed(fresh.GetRows()...))
	require.NoError(t, err)
	for _, model := range []*pb.Model{whole, unknown, learned.GetModel(), must(run(again, nil, nil))} {
		_, err := run(model, fifth, new(uint64(3)))
		requireRefusal(t, err, codes.InvalidArgument, "holdout.fraction: the model may have been trained on")
	}
	_, err = run(split, fifth, new(uint64(4)))
	requireRefusal(t, err, codes.InvalidArgument, "holdout.fraction: the model may have been trained on")
	xor := &pb.Dataset{Example: "xor"}
	separated, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: xor, Degree: new(int32(2))})
	require.NoError(t, err)
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: xor, Model: separated.GetModel(), Holdout: &pb.Holdout{Test: xor}})
	requireRefusal(t, err, codes.InvalidArgument, "holdout.test: these are the rows that the model was trained on")
	_, err = run(whole, &pb.Holdout{Test: iris}, nil)
	requireRefusal(t, err, codes.InvalidArgument, "holdout.test: these are the rows that the model was trained on")
}

func TestTheEndOfABurstReachesTheClientOfAThinnedLearn(t *testing.T) {
	c := start(t)
	for _, options := range []string{`"stream":{"every":0}`, `"stream":{"every":7}`, `"stream":{"max_events_per_second":20}`, `"settings":{"average":true}`} {
		setup := parse[pb.LearnSetup](t, `{"classes":["0","1"],"feature_names":["a"],`+options+`}`)
		const burst = 320
		x, class, feed := slices.Repeat([][]float64{{1}}, burst), slices.Repeat([]int{0, 1}, burst/2), make(chan *pb.Row, burst)
		for i := range burst {
			feed <- &pb.Row{X: x[i], Class: &pb.Row_Y{Y: float64(class[i])}}
		}
		var latest client.Latest
		var checkpointed, updated bool
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		for event, err := range c.LearnEvents(ctx, setup, feed) { // The input stays open.
			require.NoError(t, err, options)
			latest.Observe(event)
			checkpointed = checkpointed || event.GetCheckpoint().GetTally().GetRows() == burst
			updated = updated || event.GetUpdate().GetUpdate() == burst || setup.GetStream().GetMaxEventsPerSecond() == 0
			if checkpointed && updated {
				break
			}
		}
		cancel()
		want := learnFrom(t, c, setup, x, class).GetModel()
		assert.EqualValues(t, burst, latest.Update())
		requireSame(t, want, latest.Model())
	}
}

func TestARunThatIsCutShortLeavesAModelWithItsSettings(t *testing.T) {
	c := start(t)
	const request = `{"dataset":{"example":"iris"},"settings":{"standardize":true,"schedule":"SCHEDULE_INVERSE","max_updates":9}}`
	events := trainEvents(t, c, request)
	var latest client.Latest
	for _, event := range events[:len(events)-1] {
		latest.Observe(event)
	}
	want := resultOf(events).GetModel()
	want.Training.Running = nil
	requireSame(t, want, latest.Model())
}
