package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// WatchEvents follows a name. It yields a NamedModel. For a run of Train, Pocket or Fit it then yields that run's events from
// the start. For any other model it yields a Started with the current weights, and then the updates and tallies until the
// caller leaves the loop; after a Gap comes another Started. [Latest] follows either.
func (c *Client) WatchEvents(ctx context.Context, request *pb.WatchRequest) iter.Seq2[*pb.Event, error] {
	open := func(ctx context.Context, _ *attempts, mark *bookmark) (pb.PerceptronService_WatchClient, error) {
		r := shallowCopy(request)
		r.Resume = mark.resume
		return c.rpc.Watch(atName(ctx, r.Name), r)
	}
	return runEvents(ctx, c, request.GetResume(), false, open)
}

// ListModels returns all the names that the server has.
func (c *Client) ListModels(ctx context.Context) (models []*pb.NamedModel, err error) {
	err = c.retry(ctx, func(ctx context.Context, _ *attempts) error {
		response, err := c.rpc.ListModels(ctx, &pb.ListModelsRequest{})
		models = response.GetModels()
		return err
	})
	return models, err
}

// GetModel returns what a name stands for, with how far each producer has got, and its latest model. That is nil if its run
// has no weights yet.
func (c *Client) GetModel(ctx context.Context, request *pb.GetModelRequest) (named *pb.NamedModel, model *pb.Model, err error) {
	var encoded []byte
	err = c.retry(atName(ctx, request.GetName()), func(ctx context.Context, _ *attempts) error {
		named, encoded = nil, nil
		call, err := c.rpc.GetModel(ctx, request)
		for err == nil {
			var response *pb.GetModelResponse
			response, err = call.Recv()
			named, encoded = cmp.Or(named, response.GetNamed()), append(encoded, response.GetPart()...)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil || encoded == nil {
		return named, nil, err
	}
	model = &pb.Model{}
	return named, model, proto.Unmarshal(encoded, model)
}

// PutModel keeps a model of any size under a name.
func (c *Client) PutModel(ctx context.Context, request *pb.PutModelRequest) (_ *pb.NamedModel, err error) {
	staged, r := staging{Client: c}, shallowCopy(request)
	defer staged.deleteUploads(ctx)
	if r.Model, err = staged.stageModel(ctx, r, r.Model); err != nil {
		return nil, err
	}
	response, err := c.rpc.PutModel(ctx, r)
	return response.GetNamed(), err
}

// CancelRun ends the run or the Learn streams that write to a name, which keeps its weights.
func (c *Client) CancelRun(ctx context.Context, name string) (*pb.NamedModel, error) {
	response, err := c.rpc.CancelRun(atName(ctx, name), &pb.CancelRunRequest{Name: name})
	return response.GetNamed(), err
}

// DeleteName makes the server forget a name, and ends any call that writes to it or watches it.
func (c *Client) DeleteName(ctx context.Context, name string) error {
	_, err := c.rpc.DeleteModel(atName(ctx, name), &pb.DeleteModelRequest{Name: name})
	return err
}
