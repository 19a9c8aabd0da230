package server_test

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// line is the rows 1 and 3, of the classes -1 and +1. Their y*z are (-1,-1) and (3,1).
const line = `"dataset":{"rows":[{"x":[1],"y":-1},{"x":[3],"y":1}]}`

func TestRulesAndOptionsWorkedByHand(t *testing.T) {
	checkWorkedCases(t, []workedCase{
		{"error correction", `{"dataset":{"example":"and"},"settings":{"rule":"RULE_ERROR_CORRECTION"}}`,
			`{"stop":"STOP_CONVERGED","epochs":6,"updates":11,"weights":[4,2],"bias":-6}`},
		// (2,0) (1,-1) (0,-2) (3,-1) (2,-2) (1,-3) (4,-2) (3,-3) (2,-4)
		{"batch", `{` + line + `,"settings":{"rule":"RULE_BATCH"}}`,
			`{"stop":"STOP_CONVERGED","epochs":10,"updates":9,"weights":[2],"bias":-4}`},
		// (-1,-1) (2,0), and then two steps at once, since one leaves the score at 0.
		{"absolute", `{` + line + `,"settings":{"rule":"RULE_ABSOLUTE","max_updates":3}}`, `{"weights":[0],"bias":-2}`},
		{"absolute, where z is zero", `{"dataset":{"rows":[{"x":[0],"y":1}]},"settings":{"rule":"RULE_ABSOLUTE","no_bias":true,"max_epochs":3}}`,
			`{"stop":"STOP_MAX_EPOCHS","updates":3,"weights":[0]}`},
		// (-1,-1) + (3,1)/2
		{"inverse schedule", `{` + line + `,"settings":{"schedule":"SCHEDULE_INVERSE","max_updates":2}}`, `{"weights":[0.5],"bias":-0.5}`},
		// The scores are 0, 2, 4 and 6.
		{"least score", `{"dataset":{"rows":[{"x":[1],"y":1}]},"settings":{"min_score":4}}`, `{"updates":3,"weights":[3],"bias":3}`},
		// The mean of (-1,-1) (2,0) (1,-1) (1,-1). The last has a score of 0 on the negative row.
		{"average", `{` + line + `,"settings":{"average":true,"max_epochs":2}}`,
			`{"weights":[0.75],"bias":-0.75,"errors":1,"running":{"weights":[1],"bias":-1,"errors":1}}`},
		// The rows become -1 and 1, on which the run ends at (2,0).
		{"standardize", `{` + line + `,"settings":{"standardize":true}}`, `{"updates":2,"weights":[2],"bias":-4}`},
		{"standardize without a bias", `{"dataset":{"rows":[{"x":[2],"y":1},{"x":[6],"y":1}]},"settings":{"standardize":true,"no_bias":true}}`,
			`{"updates":1,"weights":[0.5],"bias":0}`},
		{"standardize, where folding back rounds", `{"dataset":{"rows":[{"x":[3],"y":1},{"x":[2],"y":-1},{"x":[2],"y":-1}]},"settings":{"standardize":true}}`,
			`{"stop":"STOP_CONVERGED","errors":0}`},
		{"degree", `{"dataset":{"rows":[{"x":[2,3],"y":1}]},"settings":{"degree":2}}`, `{"weights":[2,3,4,6,9],"bias":1}`},
		{"xor at degree 2", `{"dataset":{"example":"xor"},"settings":{"degree":2}}`, `{"stop":"STOP_CONVERGED"}`},
		// All scores tie at first, so b gains (1,1) from a; then a gains (2,1) from b, which leads.
		{"three classes", `{"dataset":{"rows":[{"x":[1],"label":"b"},{"x":[2],"label":"a"},{"x":[3],"label":"c"}]},"settings":{"max_updates":2}}`,
			`{"class_weights":[{"label":"a","weights":[1],"bias":0},{"label":"b","weights":[-1],"bias":0},{"label":"c","weights":[0],"bias":0}]}`},
		{"iris", `{"dataset":{"example":"iris"}}`, `{"errors":4}`},
	})
}

func TestPocketsWorkedByHand(t *testing.T) {
	c := start(t)
	const fromZero = `"order":"ORDER_CYCLIC","init":"INIT_ZERO"`
	for request, want := range map[string]string{
		`{"dataset":{"example":"iris"},"settings":{` + fromZero + `}}`: `{"errors":3}`,
		// Update 1 gives (0,0,-1), with one error, and lasts two visits. No later weights last longer.
		`{"dataset":{"example":"and"},"settings":{"max_epochs":5,"ratchet":true,` + fromZero + `}}`: `{"errors":1,"pocket_update":1}`,
		// Update 1 gives (1,1), which errs once, but lasts no visit; so the ratchet keeps the start.
		`{"dataset":{"rows":[{"x":[1],"y":1},{"x":[1],"y":-1},{"x":[-3],"y":-1}]},"settings":{"max_updates":2,` + fromZero + `}}`:                `{"errors":1}`,
		`{"dataset":{"rows":[{"x":[1],"y":1},{"x":[1],"y":-1},{"x":[-3],"y":-1}]},"settings":{"max_updates":2,"ratchet":true,` + fromZero + `}}`: `{"errors":2,"pocket_update":0}`,
	} {
		result, err := c.Pocket(t.Context(), parse[pb.PocketRequest](t, request))
		require.NoError(t, err)
		requireFields(t, want, result)
	}
}

func TestEventsCarryTheLossAndTheCurve(t *testing.T) {
	c := start(t)
	batch := trainEvents(t, c, `{`+line+`,"settings":{"rule":"RULE_BATCH"}}`)
	requireSame(t, parse[pb.Update](t, `{"update":1,"epoch":1,"weights":[2],"bias":0,"loss":2}`), batch[1].GetUpdate())
	curve := trainEvents(t, c, `{`+line+`,"stream":{"curve":true}}`)
	requireFields(t, `{"epoch":1,"mistakes":2,"errors":1,"loss":2}`, curve[3].GetEpoch())
}

func TestParityOfThreeBitsNeedsDegreeThree(t *testing.T) {
	var x [][]float64
	var y []int
	for n := range 8 {
		x, y = append(x, []float64{float64(n & 1), float64(n >> 1 & 1), float64(n >> 2)}), append(y, bits.OnesCount(uint(n))%2)
	}
	c, data := start(t), rows(t, x, y)
	data.FeatureNames = []string{"a", "b", "c"}
	for degree, stop := range map[int32]pb.Stop{2: pb.Stop_STOP_MAX_EPOCHS, 3: pb.Stop_STOP_CONVERGED} {
		events, err := collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{Degree: &degree}}))
		require.NoError(t, err)
		assert.Equal(t, stop, resultOf(events).GetStop())
		assert.Equal(t, []string{"a", "b", "c", "a^2", "a*b", "a*c", "b^2", "b*c", "c^2"}, events[0].GetStarted().GetFeatureNames()[:9])
	}
}

func TestStandardizeCopesWithAnyScale(t *testing.T) {
	c := start(t)
	for _, column := range [][2]float64{{1e200, 0}, {1e-200, 0}, {1, 1.7e9}, {1e-3, 1.7e9}} {
		var x [][]float64
		for i := range 6 {
			x = append(x, []float64{float64(i)*column[0] + column[1], 7})
		}
		data := rows(t, x, []int{0, 0, 0, 0, 1, 1})
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{Standardize: true}})
		require.NoError(t, err)
		requireFields(t, `{"stop":"STOP_CONVERGED","errors":0}`, result)
		assert.Equal(t, []string{"0", "0", "0", "0", "1", "1"}, predictedLabels(t, c, result.GetModel(), data), column)
	}
}

func TestTheAverageEqualsScikitLearns(t *testing.T) {
	// SGDClassifier(loss="perceptron", learning_rate="constant", eta0=0.1, penalty=None, shuffle=False, tol=None,
	// average=True, max_iter=50)
	result := resultOf(trainEvents(t, start(t), `{"dataset":{"example":"iris","positive":"virginica"},"settings":{"average":true,"rate":0.1,"max_epochs":50}}`))
	assert.InDeltaSlice(t, []float64{-2.2572200000000016, -0.7776640000000016, 2.787398666666663, 2.2608479999999997, -0.13058666666666696}, append(result.GetWeights(), result.GetBias()), 1e-9)
}

func TestCombinationsWithNoMeaningAreRefused(t *testing.T) {
	checkRefusedSettings(t, map[string]string{
		`"settings":{"rule":"RULE_ERROR_CORRECTION","min_score":1}`: "settings.min_score: the error-correction rule adds nothing",
		`"settings":{"rule":"RULE_BATCH","order":"ORDER_SHUFFLE"}`:  "settings.order: the batch rule sums over all the rows",
		`"settings":{"rule":"RULE_BATCH","ratchet":true}`:           "settings.ratchet: under the batch rule",
		`"settings":{"effort":2}`:                                   "settings.effort: it is the effort of settings.refine",
		`"settings":{"min_score":-1}`:                               "settings.min_score: -1 is not",
		`"settings":{"degree":0}`:                                   "settings.degree: 0 is less than 1",
		`"stream":{"every":0,"curve":true}`:                         "stream.curve: it goes in the epoch events",
		`"settings":{"standardize":true},"stream":{"bounds":true}`:  "stream.bounds: the theorem is about the fixed rule",
	})
	c := start(t)
	refused := func(message string) func(*pb.Result, error) {
		return func(_ *pb.Result, err error) { requireRefusal(t, err, codes.InvalidArgument, message) }
	}
	request := func(example, setting string) string {
		return fmt.Sprintf(`{"dataset":{"example":%q},"settings":{%s}}`, example, setting)
	}
	refused("it goes with Train")(c.Pocket(t.Context(), parse[pb.PocketRequest](t, request("and", `"average":true`))))
	for _, setting := range []string{`"ratchet":true`, `"refine":true`} {
		refused("it goes with Pocket")(c.Train(t.Context(), parse[pb.TrainRequest](t, request("and", setting))))
	}
	for _, setting := range []string{`"rule":"RULE_ABSOLUTE"`, `"refine":true`, `"weights":[1,1,1,1]`} {
		refused("dataset.positive")(c.Pocket(t.Context(), parse[pb.PocketRequest](t, request("iris", setting))))
	}
}

func TestALabelThatLooksLikeAMeasurementOrAnIdIsRefused(t *testing.T) {
	c := start(t)
	for name, label := range map[string]func(i int) float64{
		"ids":          func(i int) float64 { return float64(i) },
		"grams":        func(i int) float64 { return float64(2500 + i%30*25) },
		"measurements": func(i int) float64 { return float64(i%30) / 4 },
	} {
		var x [][]float64
		var y []float64
		for i := range 100 {
			x, y = append(x, []float64{1}), append(y, label(i))
		}
		_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y)})
		assert.Equal(t, codes.InvalidArgument, status.Code(err), name)
		assert.ErrorContains(t, err, "dataset.label")
	}
}

// The numbers are those of amd64. Other CPUs, and later releases, must give the same.
func TestASeededRunKeepsItsBits(t *testing.T) {
	result, err := start(t).Pocket(t.Context(), parse[pb.PocketRequest](t,
		`{"dataset":{"example":"iris","positive":"virginica"},"settings":{"seed":7,"max_epochs":30,"standardize":true,"rate":0.1},"holdout":{"fraction":0.3}}`))
	require.NoError(t, err)
	requireFields(t, `{"updates":155,"weights":[0.02076343035979815,-0.09994058400996186,0.08832231170205963,0.32212188297882893],"bias":-0.8243333712397782,"margin":-0.11375701770015337}`, result)
}
