package wire

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// answerBytes is the share of a message that an answer's numbers may take, which leaves room for its labels and notes.
const answerBytes = 2 << 20

// Query is a request to Predict that has been checked.
type Query struct {
	Model      *Model
	Data       *data.Set
	First, End int    // of the rows to answer for
	update     *int64 // of a named model
	packed     bool
	distances  bool
	scores     int // of each row, in a packed answer
}

// Predict checks a request. named is the model under its name, if it has one.
func (c Checker) Predict(request *pb.PredictRequest, named *Snapshot) (q Query, err error) {
	if named != nil {
		q.Model, q.update = named.Model, &named.Progress.Updates
	} else if q.Model, err = c.model(request.GetModel(), false); err != nil {
		return q, err
	}
	if request.GetDataset().GetClasses() != nil {
		return Query{}, fault.Invalid("dataset.classes", "every row gets an answer; leave it out")
	} else if request.GetDataset().GetPositive() != "" {
		return q, fault.Invalid("dataset.positive", "the model has its own classes; leave it out")
	}
	if q.Data, err = c.dataset("dataset", request.GetDataset()); err != nil {
		return q, err
	}
	switch q.packed, q.distances = request.GetPacked(), request.GetDistances(); {
	case request.GetScores() && !q.packed:
		return q, fault.Invalid("scores", "it goes with %v, which is not set", fault.Place("packed"))
	case q.distances && !q.packed:
		return q, fault.Invalid("distances", "it goes with %v, which is not set", fault.Place("packed"))
	case request.GetScores():
		q.scores = len(q.Model.Weights)
	}
	mostRows := 10_000 // that fit one response, with the longest labels
	if q.distances {
		mostRows = answerBytes / (4 + 8*q.scores + 16)
	} else if q.packed {
		mostRows = answerBytes / (4 + 8*q.scores)
	}
	rows, first := q.Data.X.Rows(), int(request.GetSkipRows())
	if rows > mostRows && !q.packed && request.GetDataset().GetId() == "" {
		return q, fault.TooLarge("dataset", "%d rows; the limit is %d a call", rows, mostRows)
	} else if first < 0 || first >= rows {
		return q, fault.Invalid("skip_rows", "%d is not from 0 to %d", first, rows-1)
	}
	q.First, q.End = first, min(rows, first+mostRows)
	return q, nil
}

// Answer makes the predictions.
func (q Query) Answer(ctx context.Context) (*pb.PredictResponse, error) {
	response, predictor := &pb.PredictResponse{RowsLeft: int64(q.Data.X.Rows() - q.First)}, q.Model.predictor.Copy()
	add := q.messages(response, predictor)
	if q.packed {
		add = q.records(response, predictor)
	}
	return response, q.Model.Predict(ctx, predictor, q.Data, q.First, q.End, add)
}

// messages returns a function that adds a prediction to a response, and reports whether there was room.
func (q Query) messages(response *pb.PredictResponse, predictor *evaluate.Predictor) func(*run.Prediction) bool {
	notes := 0
	return func(made *run.Prediction) bool {
		// The notes on a table's columns could pass the limit on a message.
		const mostNotes = 1 << 18
		if notes += len(made.Unseen) + len(made.Filled); notes > mostNotes {
			return false
		}
		p := predictor.Predict()
		response.Predictions = append(response.Predictions, &pb.Prediction{
			Label: q.Model.Classes[p.Class], Score: new(p.Score), Distance: ifFinite(p.Distance),
			Unseen: slices.Clone(made.Unseen), NewGaps: slices.Clone(made.Filled), Update: q.update,
		})
		response.RowsLeft--
		return true
	}
}

// records is like messages, for a packed answer.
func (q Query) records(response *pb.PredictResponse, predictor *evaluate.Predictor) func(*run.Prediction) bool {
	rows := q.End - q.First
	p := &pb.PackedPredictions{
		Labels: q.Model.Classes, Classes: make([]byte, 0, 4*rows), Scores: make([]byte, 0, 8*q.scores*rows),
		Unseen: map[int32]int64{}, NewGaps: map[int32]int64{}, Update: q.update,
	}
	if response.Packed = p; q.distances {
		p.Distances = make([]byte, 0, 16*rows)
	}
	return func(made *run.Prediction) bool {
		p.Classes = binary.LittleEndian.AppendUint32(p.Classes, uint32(scan.Predict(made.Scores)))
		if q.distances {
			prediction := predictor.Predict()
			if !linear.Finite(prediction.Distance) {
				prediction.Distance = math.NaN()
			}
			p.Distances = appendFloat64s(p.Distances, prediction.Score, prediction.Distance)
		}
		p.Scores = appendFloat64s(p.Scores, made.Scores[len(made.Scores)-q.scores:]...)
		for _, column := range made.Unseen {
			p.Unseen[column]++
		}
		for _, column := range made.Filled {
			p.NewGaps[column]++
		}
		response.RowsLeft--
		return true
	}
}
