package client

import (
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const deleteTimeout = 5 * time.Second

// staging uploads what does not fit in one call's requests, and remembers it. The call ends with deleteUploads.
type staging struct {
	*Client
	uploads map[*pb.Dataset]*pb.Dataset
	model   *pb.Model // the upload of the call's model, or nil
}

// stage returns data in a form that fits one message.
func (s *staging) stage(ctx context.Context, data *pb.Dataset) (*pb.Dataset, error) {
	if uploaded := s.uploads[data]; uploaded != nil {
		return uploaded, nil
	}
	if rowCount(data) == 0 || proto.Size(data) <= partBytes {
		return data, nil
	}
	uploaded, err := s.Upload(ctx, data)
	if err != nil {
		return nil, err
	}
	if s.uploads == nil {
		s.uploads = map[*pb.Dataset]*pb.Dataset{}
	}
	s.uploads[data] = uploaded
	return uploaded, nil
}

// stageRun returns data and holdout in forms that fit one message together.
func (s *staging) stageRun(ctx context.Context, data *pb.Dataset, holdout *pb.Holdout) (*pb.Dataset, *pb.Holdout, error) {
	data, err := s.stage(ctx, data)
	if err == nil && holdout.GetTest() != nil {
		holdout = shallowCopy(holdout)
		holdout.Test, err = s.stage(ctx, holdout.GetTest())
	}
	return data, holdout, err
}

// stageModel returns model, which request holds, in a form that lets request fit one message.
func (s *staging) stageModel(ctx context.Context, request proto.Message, model *pb.Model) (*pb.Model, error) {
	if model == nil || model.GetId() != "" || s.model == nil && proto.Size(request) <= messageBytes {
		return model, nil
	}
	return s.uploadModel(ctx, model)
}

// uploadModel uploads the call's model, unless the server has it already.
func (s *staging) uploadModel(ctx context.Context, model *pb.Model) (_ *pb.Model, err error) {
	if s.model == nil {
		s.model, err = s.UploadModel(ctx, model)
	}
	return s.model, err
}

// mayHaveLost reports whether the id that the server did not find in field can be that of an upload made here.
func (s *staging) mayHaveLost(field string) bool {
	isData := strings.HasPrefix(field, "dataset") || strings.HasPrefix(field, "holdout")
	return len(s.uploads) > 0 || s.model != nil && !isData
}

// deleteUploads ignores failures: an upload expires anyway, and a failure must not cost the caller the answer.
func (s *staging) deleteUploads(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
	defer cancel()
	for _, uploaded := range s.uploads {
		_ = s.Delete(ctx, uploaded)
	}
	if s.model != nil {
		_ = s.DeleteModel(ctx, s.model)
	}
	s.uploads, s.model = nil, nil
}
