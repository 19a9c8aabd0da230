package server_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func fed(rows ...*pb.Row) <-chan *pb.Row {
	feed := make(chan *pb.Row, len(rows))
	for _, row := range rows {
		feed <- row
	}
	close(feed)
	return feed
}

func TestLearnEqualsOneCyclicEpochOfTheReference(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 4), pick(t, "number of classes", 2, 3))
		s := &pb.Settings{
			Rate: r.s.Rate, Init: r.s.GetInit(), Seed: r.s.Seed, NoBias: r.s.GetNoBias(), Average: rapid.Bool().Draw(t, "average"),
			Schedule: pb.Schedule(rapid.Int32Range(1, 2).Draw(t, "schedule")), Degree: new(pick[int32](t, "degree", 1, 2)),
		}
		if r.classes == 2 {
			s.Rule = pick(t, "rule", pb.Rule_RULE_FIXED, pb.Rule_RULE_ERROR_CORRECTION, pb.Rule_RULE_ABSOLUTE)
		}
		r.pocket, r.s = false, proto.CloneOf(s)
		r.s.MaxEpochs = new(int64(1))
		want, err := r.serverEvents(t, c, 1, false)
		require.NoError(t, err)

		var feed []*pb.Row
		for i, x := range r.x {
			feed = append(feed, &pb.Row{X: x, Class: &pb.Row_Y{Y: float64(r.class[i])}})
		}
		got, err := collect(c.LearnEvents(context.Background(), &pb.LearnSetup{Settings: s, Classes: want[0].GetStarted().GetClasses()}, fed(feed...)))
		require.NoError(t, err)
		requireSame(t, resultOf(want).GetModel(), resultOf(got).GetModel())
		updates := only(want, (*pb.Event).GetUpdate)
		require.Len(t, only(got, (*pb.Event).GetUpdate), len(updates))
		for i, u := range only(got, (*pb.Event).GetUpdate) {
			u.Tally = nil
			requireSame(t, updates[i], u)
		}
	})
}

func TestLearnAnswersEachRowBeforeTheNextComes(t *testing.T) {
	feed := make(chan *pb.Row, 1)
	// The first row scores 0: it is predicted rightly, and still updates.
	script := []struct{ row, update string }{
		{`{"x":[2],"label":"yes"}`, `{"row":0,"weights":[2],"bias":1,"tally":{"rows":1,"errors":0,"error_rate":0,"recent_error_rate":0}}`},
		{`{"x":[1],"label":"no"}`, `{"row":1,"weights":[1],"bias":0,"tally":{"rows":2,"errors":1,"error_rate":0.5,"recent_error_rate":0.5}}`},
	}
	step := 0
	for event, err := range start(t).LearnEvents(t.Context(), parse[pb.LearnSetup](t, `{"classes":["yes","no"],"feature_names":["a"]}`), feed) {
		require.NoError(t, err)
		if event.GetUpdate() != nil {
			requireFields(t, script[step-1].update, event.GetUpdate())
		}
		if event.GetCheckpoint() != nil || event.GetTally() != nil {
			continue
		}
		switch step++; {
		case step <= len(script):
			feed <- parse[pb.Row](t, script[step-1].row)
		case event.GetResult() == nil:
			close(feed)
		default:
			requireFields(t, `{"stop":"STOP_END_OF_INPUT","weights":[1],"bias":0}`, event.GetResult())
		}
	}
	assert.Equal(t, 4, step)
}

func TestABadRowEndsLearnButKeepsTheModel(t *testing.T) {
	c := start(t)
	for row, code := range map[string]codes.Code{
		`{"x":[1,2],"y":0}`: codes.InvalidArgument, `{"x":["NaN"],"y":0}`: codes.InvalidArgument, `{"x":[1],"y":7}`: codes.InvalidArgument,
		`{"x":[1e308],"y":0}`: codes.OutOfRange,
	} {
		good := parse[pb.Row](t, `{"x":[2],"y":1}`)
		result, err := c.Learn(t.Context(), &pb.LearnSetup{Classes: []string{"0", "1"}}, fed(good, good, parse[pb.Row](t, row), good))
		assert.Equal(t, "2", requireRefusal(t, err, code, "row 2").GetMetadata()["row"])
		requireFields(t, `{"stop":"STOP_FAILED","weights":[2],"bias":1}`, result)

		more, err := c.Learn(t.Context(), &pb.LearnSetup{Model: result.GetModel()}, fed(parse[pb.Row](t, `{"x":[1],"y":0}`)))
		require.NoError(t, err)
		requireFields(t, `{"weights":[1],"bias":0}`, more)
	}
}

func TestLearnRefusesWhatNeedsAllTheRows(t *testing.T) {
	c := start(t)
	for _, setting := range []string{`"max_epochs":2`, `"max_updates":2`, `"time_limit":"1s"`, `"order":"ORDER_SHUFFLE"`, `"rule":"RULE_BATCH"`} {
		_, err := c.Learn(t.Context(), parse[pb.LearnSetup](t, `{"classes":["0","1"],"feature_names":["a"],"settings":{`+setting+`}}`), fed())
		requireRefusal(t, err, codes.InvalidArgument, "Learn is one endless pass")
	}
}
