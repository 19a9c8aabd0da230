package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Upload stores data on the server, and returns a data set that refers to it.
// Use it to send large data once for several calls, and call [Client.Delete] after the last.
func (c *Client) Upload(ctx context.Context, data *pb.Dataset) (*pb.Dataset, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := c.rpc.UploadDataset(ctx)
	if err != nil {
		return nil, err
	}
	sent, total := 0, rowCount(data)
	for part := range parts(data, math.MaxInt32) {
		if err := checkSize(part, "part", sent); err != nil {
			return nil, err
		}
		request := &pb.UploadDatasetRequest{Part: part}
		if sent == 0 {
			part.FeatureNames, request.TotalRows, request.TotalValues = data.GetFeatureNames(), int64(total), valueCount(data)
		} else if packed := part.GetPacked(); packed != nil && !hasText(packed.GetColumns()) {
			packed.Columns = nil // The first part has told all about them.
		}
		if err := call.Send(request); errors.Is(err, io.EOF) {
			break // The server has refused, and CloseAndRecv says why.
		} else if err != nil {
			return nil, err
		}
		sent += rowCount(part)
		c.onUpload(sent, total)
	}
	response, err := call.CloseAndRecv()
	if err != nil {
		return nil, err
	}
	return &pb.Dataset{Id: response.GetId(), Positive: data.GetPositive(), Classes: data.GetClasses(), LabelCase: data.GetLabelCase()}, nil
}

// Delete makes the server forget uploaded, a data set that [Client.Upload] returned.
func (c *Client) Delete(ctx context.Context, uploaded *pb.Dataset) error {
	_, err := c.rpc.DeleteDataset(ctx, &pb.DeleteDatasetRequest{Id: uploaded.GetId()})
	return err
}

// UploadModel stores model on the server, and returns a model that refers to it: one with only an Id. Use it to send
// a large model once for several calls, and call [Client.DeleteModel] after the last.
func (c *Client) UploadModel(ctx context.Context, model *pb.Model) (*pb.Model, error) {
	encoded, err := proto.Marshal(model)
	if err != nil {
		return nil, cmp.Or(checkText(&pb.PredictRequest{Model: model}, 0), err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := c.rpc.UploadModel(ctx)
	if err != nil {
		return nil, err
	}
	total := int64(len(encoded))
	for part := range slices.Chunk(encoded, partBytes) {
		if err := call.Send(&pb.UploadModelRequest{Part: part, TotalBytes: total}); errors.Is(err, io.EOF) {
			break // The server has refused, and CloseAndRecv says why.
		} else if err != nil {
			return nil, err
		}
		total = 0
	}
	response, err := call.CloseAndRecv()
	if err != nil {
		return nil, err
	}
	return &pb.Model{Id: response.GetId()}, nil
}

// DeleteModel makes the server forget uploaded, a model that [Client.UploadModel] returned.
func (c *Client) DeleteModel(ctx context.Context, uploaded *pb.Model) error {
	_, err := c.rpc.DeleteModel(ctx, &pb.DeleteModelRequest{Id: uploaded.GetId()})
	return err
}
