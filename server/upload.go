package server

import (
	"context"
	"errors"
	"io"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) UploadDataset(call pb.PerceptronService_UploadDatasetServer) error {
	first, err := call.Recv()
	if errors.Is(err, io.EOF) {
		return fault.Invalid("part", "there are no rows")
	} else if err != nil {
		return err
	}
	total, names := first.GetTotalRows(), first.GetPart().GetFeatureNames()
	if total < 0 {
		return fault.Invalid("total_rows", "%d is negative", total)
	}
	builder := dataset.NewBuilder("part", int(total))
	for request := first; !errors.Is(err, io.EOF); request, err = call.Recv() {
		if err != nil {
			return err
		}
		if err := addPart(builder, request.GetPart(), request == first); err != nil {
			return err
		}
	}
	if total != 0 && total != int64(builder.Rows()) {
		return fault.Invalid("total_rows", "%d rows were announced, but %d arrived", total, builder.Rows())
	}
	set, err := builder.Finish(names)
	if err != nil {
		return err
	}
	id := s.uploads.put(set)
	err = call.SendAndClose(&pb.UploadDatasetResponse{Id: id, Rows: int64(set.X.Rows()), Features: int32(set.X.Features())})
	if err != nil {
		_ = s.uploads.delete(id) // Nobody has the id, so nobody else can.
	}
	return err
}

func addPart(builder *dataset.Builder, part *pb.Dataset, first bool) error {
	source, err := sourceOf(part, "part")
	switch {
	case err != nil:
		return err
	case !inline(part):
		return fault.Invalid(source, "an upload carries rows or packed")
	case part.GetPositive() != "":
		return fault.Invalid("part.positive", "it belongs to the request that uses the data")
	case !first && len(part.GetFeatureNames()) > 0:
		return fault.Invalid("part.feature_names", "only the first part may name the features")
	}
	return addRows(builder, part, source)
}

func (s *service) DeleteDataset(_ context.Context, request *pb.DeleteDatasetRequest) (*pb.DeleteDatasetResponse, error) {
	if request.GetId() == "" {
		return nil, fault.Invalid("id", "it is empty")
	}
	return &pb.DeleteDatasetResponse{}, s.uploads.delete(request.GetId())
}
