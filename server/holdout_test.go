package server_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// trainedRows returns a run, and the rows that it trained on. No score is ever enough, so each of them updates.
func trainedRows(t *testing.T, c *client.Client, data *pb.Dataset, seed uint64) (*pb.Result, []int) {
	events, err := collect(c.TrainEvents(t.Context(), &pb.TrainRequest{
		Dataset: data, Holdout: &pb.Holdout{Fraction: new(0.2)}, Settings: &pb.Settings{Seed: &seed, MinScore: 1e100, MaxEpochs: new(int64(1))},
	}))
	require.NoError(t, err)
	var trained []int
	for _, u := range only(events, (*pb.Event).GetUpdate) {
		trained = append(trained, int(u.GetRow()))
	}
	return resultOf(events), trained
}

func TestAHoldoutIsSeededAndStratified(t *testing.T) {
	c, iris := start(t), &pb.Dataset{Example: "iris", Positive: "setosa"}
	result, first := trainedRows(t, c, iris, 1)
	_, again := trainedRows(t, c, iris, 1)
	_, other := trainedRows(t, c, iris, 2)
	assert.Equal(t, first, again)
	assert.NotEqual(t, first, other)
	requireFields(t, `{"rows":120,"baseline_label":"not setosa","baseline_errors":40}`, result.GetTraining())
	requireFields(t, `{"rows":30,"baseline_label":"not setosa","baseline_errors":10}`, result.GetHeldOut())
}

func TestAGroupStaysOnOneSide(t *testing.T) {
	x, y := cloud(1, 100, 2, false)
	data, groups := rows(t, x, y), make([]int, len(x))
	for i := range groups {
		groups[i] = i % 25
	}
	client.SetGroups(data, groups)
	_, trained := trainedRows(t, start(t), data, 0)
	assert.InDelta(t, 80, len(trained), 4)
	for _, row := range trained {
		assert.Contains(t, trained, (row+25)%100)
	}
}

func TestHeldOutRowsTouchNothing(t *testing.T) {
	c := start(t)
	x, y := cloud(1, 100, 3, false)
	_, trained := trainedRows(t, c, rows(t, x, y), 0)
	var sides [2]struct {
		x [][]float64
		y []int
	}
	for i := range x {
		side := &sides[0]
		if !slices.Contains(trained, i) {
			side, x[i][0] = &sides[1], 1e6
		}
		side.x, side.y = append(side.x, x[i]), append(side.y, y[i])
	}
	run := func(data *pb.Dataset, holdout *pb.Holdout) *pb.Result {
		result, err := c.Pocket(t.Context(), &pb.PocketRequest{Dataset: data, Holdout: holdout, Settings: &pb.Settings{Standardize: true, MaxEpochs: new(int64(10))}})
		require.NoError(t, err)
		return result
	}
	training := rows(t, sides[0].x, sides[0].y)
	held := run(rows(t, x, y), &pb.Holdout{Fraction: new(0.2)})
	requireSame(t, held, run(training, &pb.Holdout{Test: rows(t, sides[1].x, sides[1].y)}))
	held.HeldOut = nil
	requireSame(t, held, run(training, nil))
}

func TestATestSetIsJudgedByClass(t *testing.T) {
	c := start(t)
	// The run ends with the boundary between 1 and 3. The classes tie in training, so the baseline is the first.
	result := resultOf(trainEvents(t, c, `{`+line+`,"holdout":{"test":{"rows":[{"x":[0],"y":1},{"x":[5],"y":1},{"x":[-1],"y":-1}]}}}`))
	requireSame(t, parse[pb.Evaluation](t, `{"rows":3,"errors":1,"baseline_label":"-1","baseline_errors":2,
		"by_class":[{"label":"-1","rows":1,"errors":0},{"label":"1","rows":2,"errors":1}]}`), result.GetHeldOut())
	checkRefusedSettings(t, map[string]string{
		`"holdout":{}`:             "holdout: set one of",
		`"holdout":{"fraction":1}`: "holdout.fraction: 1 is not above 0 and below 1",
		`"holdout":{"test":{"rows":[{"x":[0,0],"y":7}]}}`: `holdout.test: row 0: `,
	})
}
