package server

import (
	"context"

	"github.com/perceptron/perceptron/internal/evaluate"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/pace"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// maxPredictRows keeps a response in one message, with the longest labels.
const maxPredictRows = 10_000

func (s *service) Predict(ctx context.Context, request *pb.PredictRequest) (*pb.PredictResponse, error) {
	c, err := s.admitRun(ctx)
	if err != nil {
		return nil, err
	}
	defer c.end()
	sh, weights, err := c.checkModel(request.GetModel())
	if err != nil {
		return nil, err
	}
	if request.GetDataset().GetPositive() != "" {
		return nil, fault.Invalid("dataset.positive", "the model has its own classes; leave it out")
	}
	set, err := c.dataset("dataset", request.GetDataset())
	if err != nil {
		return nil, err
	}
	rows, first := set.X.Rows(), int(request.GetSkipRows())
	if rows > maxPredictRows && request.GetDataset().GetId() == "" {
		return nil, fault.TooLarge("dataset", "%d rows; the limit is %d a call", rows, maxPredictRows)
	} else if first < 0 || first >= rows {
		return nil, fault.Invalid("skip_rows", "%d is not from 0 to %d", first, rows-1)
	}
	columns, err := set.Columns("dataset", sh.lift.Inputs)
	if err != nil {
		return nil, err
	}
	end := min(rows, first+maxPredictRows)
	response, predictor := &pb.PredictResponse{RowsLeft: int64(rows - end)}, evaluate.NewPredictor(weights)
	var inputs, x []float64
	var pacer pace.Pacer
	for row := first; row < end; row++ {
		if err := pacer.Step(c.ctx, len(weights)*len(sh.lift.Names)); err != nil {
			return nil, err
		}
		inputs = set.Gather(inputs, row, columns)
		x = sh.lift.Row(x, inputs)
		p, finite := predictor.Predict(x)
		if !finite {
			return nil, fault.Overflow(row, "the score is not finite")
		}
		response.Predictions = append(response.Predictions, &pb.Prediction{Label: sh.Classes[p.Class], Score: &p.Score, Distance: ifFinite(p.Distance)})
	}
	return response, nil
}
