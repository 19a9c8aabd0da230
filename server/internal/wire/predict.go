package wire

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Query is a request to Predict that has been checked.
type Query struct {
	Model      *Model
	Data       *data.Set
	First, End int    // of the rows to answer for
	update     *int64 // of a named model
}

// Predict checks a request. named is the model under its name, if it has one.
func (c Checker) Predict(request *pb.PredictRequest, named *Snapshot) (q Query, err error) {
	const mostRows = 10_000 // that fit one response, with the longest labels
	if named != nil {
		q.Model, q.update = named.Model, &named.Progress.Updates
	} else if q.Model, err = c.model(request.GetModel(), false); err != nil {
		return q, err
	}
	if request.GetDataset().GetPositive() != "" {
		return q, fault.Invalid("dataset.positive", "the model has its own classes; leave it out")
	}
	if q.Data, err = c.dataset("dataset", request.GetDataset()); err != nil {
		return q, err
	}
	rows, first := q.Data.X.Rows(), int(request.GetSkipRows())
	if rows > mostRows && request.GetDataset().GetId() == "" {
		return q, fault.TooLarge("dataset", "%d rows; the limit is %d a call", rows, mostRows)
	} else if first < 0 || first >= rows {
		return q, fault.Invalid("skip_rows", "%d is not from 0 to %d", first, rows-1)
	}
	q.First, q.End = first, min(rows, first+mostRows)
	return q, nil
}

// Answer makes the predictions.
func (q Query) Answer(ctx context.Context) (*pb.PredictResponse, error) {
	predictions, err := q.Model.Predict(ctx, q.Model.predictor.Copy(), q.Data, q.First, q.End)
	response := &pb.PredictResponse{RowsLeft: int64(q.Data.X.Rows() - q.End)}
	size := 0
	for i, p := range predictions {
		// The notes on a table's columns could pass the limit on a message.
		const mostNotes = 1 << 18
		if size += len(p.Unseen) + len(p.Filled); size > mostNotes {
			response.RowsLeft += int64(len(predictions) - i)
			break
		}
		response.Predictions = append(response.Predictions, &pb.Prediction{
			Label: q.Model.Classes[p.Class], Score: &p.Score, Distance: ifFinite(p.Distance), Unseen: p.Unseen, NewGaps: p.Filled,
			Update: q.update,
		})
	}
	return response, err
}
