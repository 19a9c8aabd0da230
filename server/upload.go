package server

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) UploadDataset(rpc pb.PerceptronService_UploadDatasetServer) error {
	c, err := s.admit(rpc.Context())
	if err != nil {
		return err
	}
	defer c.end()
	set, err := c.receiveUpload(rpc)
	if err != nil {
		return err
	}
	id := s.uploads.put(set, c.lease)
	c.lease = s.memory.Lease()
	err = rpc.SendAndClose(&pb.UploadDatasetResponse{Id: id, Rows: int64(set.X.Rows()), Features: int32(set.X.Features())})
	if err != nil {
		_ = s.uploads.delete(id) // Nobody has the id, so nobody else can.
	}
	return err
}

func (c *call) receiveUpload(rpc pb.PerceptronService_UploadDatasetServer) (*dataset.Set, error) {
	var builder *dataset.Builder
	var total int64
	var names []string
	patience := cmp.Or(c.config.StallTimeout, math.MaxInt64)
	stalled := time.NewTimer(patience)
	defer stalled.Stop()
	for request, err := range receive(c.ctx, rpc.Recv, stalled.C) {
		if err != nil {
			return nil, err
		}
		if request == nil {
			return nil, fault.New(fault.KindStalled, "no part has come for %v (perceptrond --stall-timeout)", patience)
		}
		if part := request.GetPart(); builder == nil {
			if total, names = request.GetTotalRows(), part.GetFeatureNames(); total < 0 {
				return nil, fault.Invalid("total_rows", "%d is negative", total)
			}
			builder = dataset.NewBuilder("part", int(total), c.lease)
		} else if len(part.GetFeatureNames()) > 0 {
			return nil, fault.Invalid("part.feature_names", "only the first part may name the features")
		}
		source, err := checkPart(request.GetPart())
		if err != nil {
			return nil, err
		}
		if err := eachRow(request.GetPart(), source, builder.Rows(), builder.Add); err != nil {
			return nil, err
		}
		stalled.Reset(patience)
	}
	if builder == nil {
		return nil, fault.Invalid("part", "there are no rows")
	}
	if total != 0 && total != int64(builder.Rows()) {
		return nil, fault.Invalid("total_rows", "%d rows were announced, but %d arrived", total, builder.Rows())
	}
	return builder.Finish(names)
}

// checkPart returns the path of the field that holds a part's rows.
func checkPart(part *pb.Dataset) (string, error) {
	source, err := sourceOf(part, "part")
	switch {
	case err != nil:
		return "", err
	case !inline(part):
		return "", fault.Invalid(source, "an upload carries rows or packed, as does a part for Learn")
	case part.GetPositive() != "":
		return "", fault.Invalid("part.positive", "it belongs to the request that uses the data")
	case part.GetLabelCase() != pb.LabelCase_LABEL_CASE_UNSPECIFIED:
		return "", fault.Invalid("part.label_case", "it belongs to the request that uses the data")
	}
	return source, nil
}

func (s *service) DeleteDataset(_ context.Context, request *pb.DeleteDatasetRequest) (*pb.DeleteDatasetResponse, error) {
	if request.GetId() == "" {
		return nil, fault.Invalid("id", "it is empty")
	}
	return &pb.DeleteDatasetResponse{}, s.uploads.delete(request.GetId())
}
