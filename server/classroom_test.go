package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestVisitsWorkedByHand(t *testing.T) {
	c := start(t)
	events := trainEvents(t, c, `{"dataset":{"example":"xor"},"settings":{"degree":2},"stream":{"visits":true,"from_update":3,"max_visits":2,"every":0}}`)
	require.Len(t, events, 4)
	requireSame(t, parse[pb.Visit](t, `{"visit":4,"epoch":1,"row":3,"label":"-1","score":5,"mistake":true,"prediction":"1","x":[1,1,1,1,1]}`), events[2].GetVisit())
	requireFields(t, `{"visit":3,"row":2,"score":0,"x":[1,0,1,0,0]}`, events[1].GetVisit())

	_, err := collect(c.TrainEvents(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"stream":{"max_visits":2}}`)))
	requireRefusal(t, err, codes.InvalidArgument, "it limits stream.visits")
	_, err = collect(c.LearnEvents(t.Context(), parse[pb.LearnSetup](t, `{"classes":["a","b"],"features":1,"stream":{"visits":true}}`), fed()))
	requireRefusal(t, err, codes.InvalidArgument, "apply to Learn")
}

func TestSparseRowsHaveTheVisitsOfDenseOnes(t *testing.T) {
	c := start(t)
	const rest = `]},"settings":{"max_epochs":9,"order":"ORDER_SHUFFLE_ONCE"},"stream":{"visits":true,"changes":true}}`
	dense := trainEvents(t, c, `{"dataset":{"rows":[{"x":[0.1,0],"y":0},{"x":[0,0.3],"y":1},{"x":[0.7,0],"y":2}`+rest)
	sparse := trainEvents(t, c, `{"dataset":{"features":90000,"rows":[{"sparse":{"indices":[0],"values":[0.1]},"y":0},
		{"sparse":{"indices":[70000],"values":[0.3]},"y":1},{"sparse":{"indices":[0],"values":[0.7]},"y":2}`+rest)
	want, got := only(dense, (*pb.Event).GetVisit), only(sparse, (*pb.Event).GetVisit)
	require.Len(t, got, 27)
	for i, visit := range want {
		visit.X = nil
		requireSame(t, visit, got[i])
	}
}

func TestARunThatGoesOnKeepsItsShuffledOrder(t *testing.T) {
	c := start(t)
	request := parse[pb.TrainRequest](t, `{"dataset":{"example":"iris"},"settings":{"order":"ORDER_SHUFFLE_ONCE","max_epochs":6}}`)
	whole, err := c.Train(t.Context(), request)
	require.NoError(t, err)
	request.Settings.MaxEpochs = new(int64(3))
	half, err := c.Train(t.Context(), request)
	require.NoError(t, err)
	rest, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: request.Dataset, Model: half.GetModel(), Settings: &pb.Settings{MaxEpochs: new(int64(3))}})
	require.NoError(t, err)
	requireSame(t, whole.GetModel(), rest.GetModel())
}

func TestACycleIsReportedOnlyWhereItProvesSomething(t *testing.T) {
	c := start(t)
	cycle := func(settings string) *pb.Cycle {
		return resultOf(trainEvents(t, c, `{"dataset":{"example":"xor"},"stream":{"every":0},"settings":`+settings+`}`)).GetCycle()
	}
	requireSame(t, &pb.Cycle{FromEpoch: 1, ToEpoch: 2}, cycle(`{"max_epochs":2}`))
	for _, settings := range []string{`{"max_epochs":1}`, `{"degree":2}`, `{"order":"ORDER_SHUFFLE"}`, `{"order":"ORDER_RANDOM"}`, `{"schedule":"SCHEDULE_INVERSE"}`} {
		assert.Nil(t, cycle(settings), settings)
	}

	// From far away it takes more epochs to get there than are remembered.
	const far = `{"dataset":{"example":"xor"},"settings":{"weights":[9000,9000],"bias":0,"max_epochs":30000}}`
	events := trainEvents(t, c, far)
	found, epochs := resultOf(events).GetCycle(), only(events, (*pb.Event).GetEpoch)
	require.Greater(t, found.GetFromEpoch(), int64(2048))
	assert.Equal(t, epochs[found.GetFromEpoch()-1].GetDigest(), epochs[found.GetToEpoch()-1].GetDigest())
}
