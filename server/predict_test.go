package server_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const andModel = `{"version":1,"feature_names":["a","b"],"classes":["no","yes"],"degree":1,"weights":[3,4],"bias":-4}`

func predictedLabels(t require.TestingT, c *client.Client, model *pb.Model, data *pb.Dataset) (labels []string) {
	predictions, err := c.Predict(context.Background(), model, data)
	require.NoError(t, err)
	for _, p := range predictions {
		labels = append(labels, p.GetLabel())
	}
	return labels
}

func TestPredictionsWorkedByHand(t *testing.T) {
	c := start(t)
	const three = `{"version":1,"feature_names":["a"],"classes":["p","q","r"],"degree":1,"class_weights":[
		{"label":"p","weights":[-1],"bias":0},{"label":"q","weights":[0],"bias":1},{"label":"r","weights":[1],"bias":0}]}`
	for _, tc := range []struct{ model, data, want string }{
		{andModel, `{"rows":[{"x":[0,0]},{"x":[0,1]},{"x":[2,2]}]}`,
			`{"label":"no","score":-4,"distance":-0.8},{"label":"yes","score":0,"distance":0},{"label":"yes","score":10,"distance":2}`},
		{andModel, `{"rows":[{"x":[1,9,0]}],"feature_names":["b","extra","a"]}`, `{"label":"yes","score":0,"distance":0}`},
		{strings.Replace(andModel, "[3,4]", "[0,0]", 1), `{"rows":[{"x":[1,1]}]}`, `{"label":"no","score":-4}`},
		{three, `{"rows":[{"x":[1]},{"x":[3]}]}`, `{"label":"q","score":1,"distance":0},{"label":"r","score":3,"distance":2}`},
	} {
		got, err := c.Predict(t.Context(), parse[pb.Model](t, tc.model), parse[pb.Dataset](t, tc.data))
		require.NoError(t, err)
		requireSame(t, parse[pb.PredictResponse](t, `{"predictions":[`+tc.want+`]}`), &pb.PredictResponse{Predictions: got})
	}
}

func TestPredictTakesAnyNumberOfRowsInOrder(t *testing.T) {
	c, model := start(t), parse[pb.Model](t, andModel)
	var x [][]float64
	for i := range 25_000 {
		x = append(x, []float64{0, float64(i)})
	}
	uploaded, err := c.Upload(t.Context(), rows[int](t, x, nil))
	require.NoError(t, err)
	for _, data := range []*pb.Dataset{rows[int](t, x, nil), uploaded} {
		predictions, err := c.Predict(t.Context(), model, data)
		require.NoError(t, err)
		require.Len(t, predictions, len(x))
		assert.Equal(t, -1, slices.IndexFunc(x, func(row []float64) bool { return predictions[int(row[1])].GetScore() != 4*row[1]-4 }))
	}
	x[24_000][0] = 1e308
	_, err = c.Predict(t.Context(), model, rows[int](t, x, nil))
	requireRefusal(t, err, codes.OutOfRange, "row 24000: the score is not finite")
}

func TestModelsThatDoNotFitAreRefused(t *testing.T) {
	c := start(t)
	for _, tc := range [][3]string{
		{`"version":1`, `"version":5`, "model.version: it is 5"},
		{`"version":1`, `"version":1,"centre":[1,2]`, "model.centre: it takes version 2"},
		{`[3,4]`, `[3]`, "model.weights: 1 weights for 2 features"},
		{`"degree":1`, `"degree":2`, "model.weights: 2 weights for 5 features"},
		{`,"bias":-4`, ``, "the bias is missing"},
		{`"yes"`, `"no"`, `model.classes: "no" is empty, too long or repeated`},
		{`"b"]`, `"a"]`, `model.feature_names: two features are called "a"`},
		{`"b"]`, `"c"]`, `"c"`},
	} {
		_, err := c.Predict(t.Context(), parse[pb.Model](t, strings.Replace(andModel, tc[0], tc[1], 1)), parse[pb.Dataset](t, `{"rows":[{"x":[0,0]}],"feature_names":["a","b"]}`))
		requireRefusal(t, err, codes.InvalidArgument, tc[2])
	}
}

func TestAModelPredictsAsItWasJudgedAndTrainsOnAsIfNeverStopped(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 3), pick(t, "number of classes", 2, 3))
		data, degree := rows(t, r.x, r.class), pick[int32](t, "degree", 1, 2)
		run := func(epochs int64, from *pb.Model) *pb.Result {
			result, err := c.Train(context.Background(), &pb.TrainRequest{Dataset: data, Model: from, Settings: &pb.Settings{MaxEpochs: &epochs, Degree: &degree}})
			require.NoError(t, err)
			return result
		}
		whole := run(5, nil)
		requireSame(t, whole.GetModel(), run(3, run(2, nil).GetModel()).GetModel())
		errors := whole.GetErrors()
		for i, label := range predictedLabels(t, c, whole.GetModel(), data) {
			if label != strconv.Itoa(r.class[i]) && (label != "-1" || r.class[i] != 0) {
				errors--
			}
		}
		require.Zero(t, errors)
	})
}
