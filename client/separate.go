package client

import (
	"context"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Separate decides whether some weights make no mistake on request's data, and returns the verdict with
// its proof.
func (c *Client) Separate(ctx context.Context, request *pb.SeparateRequest) (response *pb.SeparateResponse, err error) {
	err = c.retry(ctx, func(ctx context.Context, a *attempts) (err error) {
		r := shallowCopy(request)
		if r.Dataset, err = a.stage(ctx, request.GetDataset()); err == nil {
			response, err = c.rpc.Separate(ctx, r)
		}
		return err
	})
	return response, err
}

// Check reports whether request's model makes no mistake on its data, and returns the rows on which it does worst.
func (c *Client) Check(ctx context.Context, request *pb.CheckRequest) (response *pb.CheckResponse, err error) {
	err = c.retry(ctx, func(ctx context.Context, a *attempts) (err error) {
		r := shallowCopy(request)
		if r.Dataset, err = a.stage(ctx, r.Dataset); err != nil {
			return err
		}
		if r.Model, err = a.stageModel(ctx, r, r.Model); err == nil {
			response, err = c.rpc.Check(ctx, r)
		}
		return err
	})
	return response, err
}
