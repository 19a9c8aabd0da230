package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func upload(t *testing.T, rpc pb.PerceptronServiceClient, parts ...string) (*pb.UploadDatasetResponse, error) {
	call, err := rpc.UploadDataset(t.Context())
	require.NoError(t, err)
	for _, part := range parts {
		_ = call.Send(parse[pb.UploadDatasetRequest](t, part)) // A refusal comes with the response.
	}
	return call.CloseAndRecv()
}

func TestAnUploadServesRunsUntilItIsDeleted(t *testing.T) {
	c := start(t)
	data, err := c.Upload(t.Context(), parse[pb.Dataset](t,
		`{"rows":[{"x":[0,0],"y":0},{"x":[0,1],"y":0},{"x":[1,0],"y":0},{"x":[1,1],"y":1}],"feature_names":["a","b"]}`))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(data.GetId()), 26)
	events := trainEvents(t, c, `{"dataset":{"id":"`+data.GetId()+`"}}`)
	assert.Equal(t, []string{"a", "b"}, events[0].GetStarted().GetFeatureNames())
	requireFields(t, `{"weights":[3,2],"bias":-4}`, resultOf(events))
	requireFields(t, `{"weights":[-3,-2],"bias":4}`, resultOf(trainEvents(t, c, `{"dataset":{"id":"`+data.GetId()+`","positive":"0"}}`)))

	require.NoError(t, c.Delete(t.Context(), data))
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data})
	assert.Equal(t, "UNKNOWN_DATASET", requireRefusal(t, err, codes.NotFound, "dataset.id").GetReason())
	requireRefusal(t, c.Delete(t.Context(), data), codes.NotFound, "no data set has this id")
}

func TestUploadsAreCheckedAcrossTheirParts(t *testing.T) {
	rpc := pb.NewPerceptronServiceClient(listen(t))
	const row = `"part":{"rows":[{"x":[1,2],"y":1}]}`
	response, err := upload(t, rpc, `{`+row+`}`, `{`+row+`}`, `{`+row+`}`)
	require.NoError(t, err)
	requireFields(t, `{"rows":3,"features":2}`, response)

	for message, parts := range map[string][]string{
		"there are no rows":                    {},
		"part: row 1: x has length 1":          {`{` + row + `}`, `{"part":{"rows":[{"x":[1],"y":1}]}}`},
		"3 rows were announced, but 1 arrived": {`{` + row + `,"total_rows":3}`},
		"part.example: an upload carries":      {`{"part":{"example":"and"}}`},
		"only the first part may name":         {`{` + row + `}`, `{"part":{"rows":[{"x":[1,2],"y":1}],"feature_names":["a","b"]}}`},
	} {
		_, err := upload(t, rpc, parts...)
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
	_, err = upload(t, rpc, `{`+row+`,"total_rows":9e18}`)
	assert.Equal(t, "TOO_LARGE", requireRefusal(t, err, codes.ResourceExhausted, "the limit is").GetReason())
}
