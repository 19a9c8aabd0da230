package server

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) UploadDataset(rpc pb.PerceptronService_UploadDatasetServer) error {
	return s.admit(rpc.Context(), 0, func(c *call) error {
		builder := c.checker.NewUpload()
		if err := receiveParts(c.ctx, rpc.Recv, s.config.StallTimeout, builder.AddPart); err != nil {
			return err
		}
		set, err := builder.Finish()
		if err != nil {
			return err
		}
		return keep(s, c, set, func(id string) error {
			return rpc.SendAndClose(&pb.UploadDatasetResponse{Id: id, Rows: int64(set.X.Rows()), Features: int32(set.Features)})
		})
	})
}

func (s *service) UploadModel(rpc pb.PerceptronService_UploadModelServer) error {
	return s.admit(rpc.Context(), 0, func(c *call) error {
		builder := c.checker.NewModelUpload()
		if err := receiveParts(c.ctx, rpc.Recv, s.config.StallTimeout, builder.AddPart); err != nil {
			return err
		}
		model, err := builder.Finish()
		if err != nil {
			return err
		}
		return keep(s, c, model, func(id string) error { return rpc.SendAndClose(&pb.UploadModelResponse{Id: id}) })
	})
}

// keep stores an upload, with the call's lease, unless its id cannot be told to the client.
func keep[T any](s *service, c *call, value T, tell func(id string) error) error {
	id := s.uploads.put(value, c.checker.Lease)
	c.checker.Lease = s.memory.Lease()
	err := tell(id)
	if err != nil {
		_ = forget[T](s.uploads, id) // Nobody has the id, so nobody else can.
	}
	return err
}

// receiveParts hands add each message of an upload. A patience of zero has no limit.
func receiveParts[M any](ctx context.Context, recv func() (*M, error), patience time.Duration, add func(m *M, first bool) error) error {
	patience = cmp.Or(patience, math.MaxInt64)
	stalled, first := time.NewTimer(patience), true
	defer stalled.Stop()
	for request, err := range receive(ctx, recv, stalled.C) {
		if err == nil && request == nil {
			err = fault.New(fault.KindStalled, "no part has come for %v${--stall-timeout}", patience)
		} else if err == nil {
			err = add(request, first)
		}
		if err != nil {
			return err
		}
		first = false
		stalled.Reset(patience)
	}
	return nil
}

func (s *service) DeleteDataset(_ context.Context, request *pb.DeleteDatasetRequest) (*pb.DeleteDatasetResponse, error) {
	return &pb.DeleteDatasetResponse{}, forget[*data.Set](s.uploads, request.GetId())
}
