package client

import (
	"context"
	"strconv"

	"google.golang.org/grpc/status"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// predictRows is the most that the server takes in one call.
const predictRows = 10_000

// Predict returns model's prediction for each row of data, in order, making as many calls as the rows need.
// On an error it also returns the predictions received so far.
func (c *Client) Predict(ctx context.Context, model *pb.Model, data *pb.Dataset) ([]*pb.Prediction, error) {
	if model.GetTraining() != nil {
		model = shallowCopy(model)
		model.Training = nil // Prediction ignores it, and it can be several times the size of the rest.
	}
	var predictions []*pb.Prediction
	for part := range parts(data, predictRows) {
		part.FeatureNames = data.GetFeatureNames()
		first := len(predictions)
		for more := true; more; {
			request := &pb.PredictRequest{Model: model, Dataset: part, SkipRows: int64(len(predictions) - first)}
			if err := c.retry(ctx, func(ctx context.Context, _ *attempts) error {
				response, err := c.rpc.Predict(ctx, request)
				predictions, more = append(predictions, response.GetPredictions()...), response.GetRowsLeft() > 0
				return err
			}); err != nil {
				return predictions, renumber(err, first)
			}
		}
	}
	return predictions, nil
}

// renumber restates a refusal of a part's row, for a part that starts at row first.
func renumber(err error, first int) error {
	info := errorInfo(err)
	row, missing := strconv.Atoi(info.GetMetadata()["row"])
	if missing != nil || info.GetMetadata()["cause"] == "" {
		return err
	}
	info.Metadata["row"] = strconv.Itoa(first + row)
	return refusal(status.Code(err), info)
}
