package server_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

type workedCase struct{ name, request, result string }

func checkWorkedCases(t *testing.T, cases []workedCase) {
	c := start(t)
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) { requireFields(t, tc.result, resultOf(trainEvents(t, c, tc.request))) })
	}
}

func TestTrainMatchesReferenceCasesWorkedByHand(t *testing.T) {
	const slow = `{"rows":[{"x":[20],"y":-1},{"x":[21],"y":-1},{"x":[22],"y":1},{"x":[23],"y":1}]}`
	checkWorkedCases(t, []workedCase{
		{"and", `{"dataset":{"example":"and"}}`,
			`{"stop":"STOP_CONVERGED","epochs":9,"updates":18,"errors":0,"weights":[3,2],"bias":-4,"loss":0,"margin":0.2773500981126146}`},
		{"or", `{"dataset":{"example":"or"}}`, `{"stop":"STOP_CONVERGED","epochs":6,"updates":9,"weights":[2,2],"bias":-1}`},
		{"xor", `{"dataset":{"example":"xor"}}`, `{"stop":"STOP_MAX_EPOCHS","epochs":1000,"updates":4000,"errors":2}`},
		{"and without a bias", `{"dataset":{"example":"and"},"settings":{"no_bias":true}}`, `{"stop":"STOP_MAX_EPOCHS","bias":0}`},
		{"iris", `{"dataset":{"example":"iris","positive":"setosa"}}`,
			`{"epochs":4,"updates":5,"weights":[1.299999999999999,4.1,-5.200000000000001,-2.1999999999999997],"bias":1}`},
		{"a score of zero updates",
			`{"dataset":{"rows":[{"x":[1,2],"y":1}]},"settings":{"rate":0.1,"weights":[0.5,-0.5],"bias":0.5}}`,
			`{"updates":1,"weights":[0.6,-0.3],"bias":0.6}`},
		{"no errors is not yet convergence", `{"dataset":{"example":"and"},"settings":{"max_epochs":8}}`, `{"stop":"STOP_MAX_EPOCHS","errors":0}`},
		{"update limit", `{"dataset":{"example":"and"},"settings":{"max_updates":3}}`,
			`{"stop":"STOP_MAX_UPDATES","epochs":2,"updates":3,"weights":[1,1],"bias":-1,"errors":2,"loss":0,"margin":0}`},
		{"slow, cut short", `{"dataset":` + slow + `,"settings":{"max_epochs":100}}`, `{"stop":"STOP_MAX_EPOCHS"}`},
		{"slow", `{"dataset":` + slow + `}`, `{"epochs":454,"updates":947,"weights":[2],"bias":-43}`},
		{"time limit", `{"dataset":{"example":"xor"},"settings":{"max_epochs":9e18,"time_limit":"0.02s"},"stream":{"every":0}}`,
			`{"stop":"STOP_TIME_LIMIT"}`},
	})
}

func TestMarginIsUnsetForZeroWeightsAndNeverMinusZero(t *testing.T) {
	c := start(t)
	assert.Nil(t, resultOf(trainEvents(t, c, `{"dataset":{"example":"xor"}}`)).Margin)
	onBoundary := resultOf(trainEvents(t, c, `{"dataset":{"example":"and"},"settings":{"max_updates":3}}`))
	assert.False(t, math.Signbit(onBoundary.GetMargin()))
}

func TestLabelsMapToSigns(t *testing.T) {
	c := start(t)
	for _, tc := range []struct {
		labels, positive string
		classes          []string
		firstSign        float64
	}{
		{`"y":0|"y":1`, "", []string{"0", "1"}, -1},
		{`"y":10|"y":9`, "", []string{"9", "10"}, 1},
		{`"label":"10"|"label":"9"`, "", []string{"9", "10"}, 1},
		{`"label":"+1"|"y":1|"label":"1.0"|"label":"-1"`, "", []string{"-1", "1"}, 1},
		{`"label":"Yes"|"label":"no"`, "", []string{"no", "Yes"}, 1},
		{`"label":"cat"|"label":"dog"`, "CAT", []string{"dog", "cat"}, 1},
		{`"y":3|"y":4|"y":5`, "4.0", []string{"not 4", "4"}, -1},
		{`"y":-0.0|"y":0`, "", []string{"0", "1"}, -1},
		{`"y":-1`, "", []string{"-1", "1"}, -1},
		{`"y":1`, "", []string{"-1", "1"}, 1},
	} {
		rows := `{"x":[1],` + strings.ReplaceAll(tc.labels, "|", `},{"x":[1],`) + "}"
		events := trainEvents(t, c, fmt.Sprintf(`{"dataset":{"rows":[%s],"positive":%q},"settings":{"max_updates":1}}`, rows, tc.positive))
		assert.Equal(t, tc.classes, events[0].GetStarted().GetClasses(), tc.labels)
		assert.InDelta(t, tc.firstSign, resultOf(events).GetBias(), 0, tc.labels)
	}
}

func TestPocketFindsOneErrorOnXOR(t *testing.T) {
	c := start(t)
	for seed := range uint64(50) {
		result, err := c.Pocket(t.Context(), &pb.PocketRequest{Dataset: &pb.Dataset{Example: "xor"}, Settings: &pb.Settings{Seed: &seed}})
		require.NoError(t, err)
		require.EqualValues(t, 1, result.GetErrors(), "seed %d", seed)
	}
}

func TestOverflowIsOutOfRangeAfterTheEventsBeforeIt(t *testing.T) {
	c := start(t)
	events, err := collect(c.TrainEvents(t.Context(), parse[pb.TrainRequest](t,
		`{"dataset":{"rows":[{"x":[1e200,1e200],"y":1},{"x":[1e200,-1e200],"y":-1}]}}`)))
	info := requireRefusal(t, err, codes.OutOfRange, "row 1: the score is not finite")
	assert.Equal(t, "1", info.GetMetadata()["row"])
	assert.Len(t, only(events, (*pb.Event).GetUpdate), 1)

	_, err = c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"rows":[{"x":[1e200],"y":1}]},"settings":{"rate":1e200}}`))
	requireRefusal(t, err, codes.OutOfRange, "row 0: a weight is not finite")
}

func TestConvergenceThatRestsOnRoundingIsMarked(t *testing.T) {
	c := start(t)
	for request, row := range map[string]*int64{
		`"dataset":{"example":"and"},"settings":{"rate":0.1}`:                                                     new(int64(2)),
		`"dataset":{"example":"and"}`:                                                                             nil,
		`"dataset":{"example":"and"},"settings":{"rule":"RULE_ERROR_CORRECTION"}`:                                 nil,
		`"dataset":{"example":"iris","positive":"setosa"}`:                                                        nil,
		`"dataset":{"rows":[{"x":[0],"y":0},{"x":[1e9],"y":0}]}`:                                                  nil,
		`"dataset":{"rows":[{"x":[1,1],"y":1}]},"settings":{"no_bias":true,"weights":[0.30000000000000004,-0.3]}`: new(int64(0)),
	} {
		result := resultOf(trainEvents(t, c, "{"+request+"}"))
		assert.Equal(t, pb.Stop_STOP_CONVERGED, result.GetStop(), request)
		assert.Equal(t, row, result.RoundingRow, request)
	}
}
