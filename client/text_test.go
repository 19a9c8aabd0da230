package client_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const latin1 = "caf\xe9"

func startWithoutRetries(t *testing.T) *client.Client {
	return start(t, client.OnRetry(func(err error) { t.Errorf("tried again after %v", err) }))
}

// rowsWithBadLabel returns some good rows, and then one whose label is not UTF-8.
func rowsWithBadLabel(good int) []*pb.Row {
	rows := slices.Repeat([]*pb.Row{{X: []float64{1}, Class: &pb.Row_Label{Label: "tea"}}}, good)
	return append(rows, &pb.Row{X: []float64{2}, Class: &pb.Row_Label{Label: latin1}})
}

func assertInvalid(t *testing.T, err error, message string) {
	t.Helper()
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	assert.Equal(t, message, status.Convert(err).Message())
}

func TestTextThatIsNotUTF8IsRefusedWithItsPlace(t *testing.T) {
	c, ctx := startWithoutRetries(t), t.Context()
	_, err := c.Train(ctx, &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and", Positive: latin1}})
	assertInvalid(t, err, `dataset.positive: "caf\xe9" is not UTF-8`)

	packed, err := client.FromRows([][]float64{{1}, {2}}, []string{"tea", latin1})
	require.NoError(t, err)
	_, err = c.Pocket(ctx, &pb.PocketRequest{Dataset: packed})
	assertInvalid(t, err, `dataset.packed.labels: "caf\xe9" is not UTF-8`)

	_, err = c.Separate(ctx, &pb.SeparateRequest{Dataset: &pb.Dataset{Rows: rowsWithBadLabel(2)}})
	assertInvalid(t, err, `dataset.rows: row 2: the label "caf\xe9" is not UTF-8`)

	_, _, err = c.Capacity(ctx, &pb.CapacityRequest{Dataset: &pb.Dataset{FeatureNames: []string{latin1}}})
	assertInvalid(t, err, `dataset.feature_names: "caf\xe9" is not UTF-8`)

	_, err = c.Learn(ctx, &pb.LearnSetup{Classes: []string{"tea", latin1}}, nil)
	assertInvalid(t, err, `setup.classes: "caf\xe9" is not UTF-8`)

	_, err = client.New("127.0.0.1:1", client.WithToken(latin1))
	assertInvalid(t, err, "the token has a character that is not printable ASCII")
}

func TestARowThatIsNotUTF8KeepsItsNumberAcrossMessages(t *testing.T) {
	c, data := startWithoutRetries(t), &pb.Dataset{Rows: rowsWithBadLabel(45_000)}
	_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data})
	assertInvalid(t, err, `part.rows: row 45000: the label "caf\xe9" is not UTF-8`)

	model := &pb.Model{
		Version: 1, FeatureNames: []string{"x"}, Classes: []string{"a", "b"},
		Degree: 1, Weights: []float64{1}, Bias: new(0.0),
	}
	_, err = c.Predict(t.Context(), model, data)
	assertInvalid(t, err, `dataset.rows: row 45000: the label "caf\xe9" is not UTF-8`)
}

func TestLearnGivesItsResultBeforeARowThatIsNotUTF8(t *testing.T) {
	c := startWithoutRetries(t)
	learn := func(good int) (*pb.Result, error) {
		rows := make(chan *pb.Row, good+1)
		for _, row := range rowsWithBadLabel(good) {
			rows <- row
		}
		return c.Learn(t.Context(), &pb.LearnSetup{Positive: "tea"}, rows)
	}
	result, err := learn(20_000)
	assertInvalid(t, err, `part.rows: row 20000: the label "caf\xe9" is not UTF-8`)
	assert.Equal(t, []float64{1}, result.GetModel().GetWeights())

	result, err = learn(0)
	assertInvalid(t, err, `part.rows: row 0: the label "caf\xe9" is not UTF-8`)
	assert.Nil(t, result)
}
