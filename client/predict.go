package client

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	// predictRows is the most that the server takes in one call, unless the answer is packed.
	predictRows = 10_000
	// resentModelBytes is the size up to which a model costs less to send with every call than to upload and delete.
	resentModelBytes = 64 << 10
	// uploadedNames is the columns from which rows cost less to upload than to send call by call.
	uploadedNames = 500
)

// Predict returns model's prediction for each row of data, in order, making as many calls as the rows need.
// On an error it also returns the predictions received so far.
//
// A big model is uploaded once for all those calls. To predict with it many times, pass what [Client.UploadModel]
// returns.
func (c *Client) Predict(ctx context.Context, model *pb.Model, data *pb.Dataset) ([]*pb.Prediction, error) {
	if model.GetTraining() != nil {
		model = shallowCopy(model)
		model.Training = nil // Prediction ignores it, and it can be several times the size of the rest.
	}
	return c.predict(ctx, model, "", data)
}

// PredictNamed is like [Client.Predict] with the latest weights under a name, which may be learning. Each prediction says
// which update has answered.
func (c *Client) PredictNamed(ctx context.Context, name string, data *pb.Dataset) ([]*pb.Prediction, error) {
	if data.GetId() == "" {
		ctx = atName(ctx, name)
	}
	return c.predict(ctx, nil, name, data)
}

func (c *Client) predict(ctx context.Context, model *pb.Model, name string, data *pb.Dataset) ([]*pb.Prediction, error) {
	var predictions []*pb.Prediction
	pending, first := slices.Collect(parts(data, predictRows)), 0 // first is the number of pending's first row
	worthUploading, packed := proto.Size(model) > resentModelBytes, true
	for _, part := range pending {
		part.FeatureNames, part.Classes = data.GetFeatureNames(), data.GetClasses()
	}
	// Every call would repeat the names of the columns, which in wide rows cost far more than their values.
	inParts, whole := pending, len(pending) > 2 && len(data.GetFeatureNames())+len(data.GetPacked().GetColumns()) >= uploadedNames
	err := c.retry(ctx, func(ctx context.Context, a *attempts) (err error) {
		if whole {
			switch uploaded, err := a.stage(ctx, data); {
			case uploaded.GetId() != "":
				pending = []*pb.Dataset{{Id: uploaded.GetId(), Classes: data.GetClasses()}}
			case len(predictions) > 0:
				return err
			default: // The rows are few, or there is no room for them all.
				pending, whole = inParts, false
			}
		}
		for len(pending) > 0 {
			request := &pb.PredictRequest{Dataset: pending[0], SkipRows: int64(len(predictions) - first), Model: model, Name: name}
			request.Packed, request.Distances = packed, packed
			if err := checkSize(request.Dataset, "dataset", 0); err != nil {
				return err
			}
			if worthUploading && (len(pending) > 1 || request.SkipRows > 0) {
				// It only saves time, so a server that has no room for it still answers.
				_, err := a.uploadModel(ctx, model)
				worthUploading = err == nil
			}
			if request.Model, err = a.stageModel(ctx, request, model); err != nil {
				return err
			}
			response, err := c.rpc.Predict(ctx, request)
			if err != nil {
				return err
			}
			if answer := response.GetPacked(); len(answer.GetUnseen())+len(answer.GetNewGaps()) > 0 {
				packed = false // It does not say which rows those are in.
				continue
			}
			predictions, a.waited = append(unpack(predictions, response.GetPacked()), response.GetPredictions()...), 0
			if response.GetRowsLeft() == 0 {
				pending, first = pending[1:], len(predictions)
			}
		}
		return nil
	})
	return predictions, renumber(err, first)
}

// unpack appends the predictions of a packed answer, which is several times as quick as decoding a message for each.
func unpack(to []*pb.Prediction, packed *pb.PackedPredictions) []*pb.Prediction {
	rows := min(len(packed.GetClasses())/4, len(packed.GetDistances())/16)
	all, numbers := make([]pb.Prediction, rows), make([]float64, 2*rows)
	for i := range numbers {
		numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(packed.GetDistances()[8*i:]))
	}
	to = slices.Grow(to, rows)
	for i := range all {
		p := &all[i]
		p.Label, p.Score, p.Update = packed.GetLabels()[binary.LittleEndian.Uint32(packed.GetClasses()[4*i:])], &numbers[2*i], packed.Update
		if to = append(to, p); !math.IsNaN(numbers[2*i+1]) {
			p.Distance = &numbers[2*i+1]
		}
	}
	return to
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
