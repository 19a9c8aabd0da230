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
		set, err := receiveUpload(c, rpc, cmp.Or(s.config.StallTimeout, math.MaxInt64))
		if err != nil {
			return err
		}
		id := s.uploads.put(set, c.checker.Lease)
		c.checker.Lease = s.memory.Lease()
		err = rpc.SendAndClose(&pb.UploadDatasetResponse{Id: id, Rows: int64(set.X.Rows()), Features: int32(set.X.Features())})
		if err != nil {
			_ = s.uploads.delete(id) // Nobody has the id, so nobody else can.
		}
		return err
	})
}

func receiveUpload(c *call, rpc pb.PerceptronService_UploadDatasetServer, patience time.Duration) (*data.Set, error) {
	builder, first := c.checker.NewUpload(), true
	stalled := time.NewTimer(patience)
	defer stalled.Stop()
	for request, err := range receive(c.ctx, rpc.Recv, stalled.C) {
		if err == nil && request == nil {
			err = fault.New(fault.KindStalled, "no part has come for %v${--stall-timeout}", patience)
		} else if err == nil {
			err = builder.AddPart(request, first)
		}
		if err != nil {
			return nil, err
		}
		first = false
		stalled.Reset(patience)
	}
	return builder.Finish()
}

func (s *service) DeleteDataset(_ context.Context, request *pb.DeleteDatasetRequest) (*pb.DeleteDatasetResponse, error) {
	if request.GetId() == "" {
		return nil, fault.Invalid("id", "it is empty")
	}
	return &pb.DeleteDatasetResponse{}, fault.At("id", s.uploads.delete(request.GetId()))
}
