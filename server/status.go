package server

import (
	"context"
	"errors"
	"strconv"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/internal/fault"
)

// errorDomain scopes the reasons below.
const errorDomain = "perceptron.v1"

var statuses = map[fault.Kind]struct {
	code   codes.Code
	reason string
}{
	fault.KindInvalid:         {codes.InvalidArgument, "INVALID_FIELD"},
	fault.KindTooLarge:        {codes.ResourceExhausted, "TOO_LARGE"},
	fault.KindUnknownDataset:  {codes.NotFound, "UNKNOWN_DATASET"},
	fault.KindNotFinite:       {codes.OutOfRange, "NOT_FINITE"},
	fault.KindBusy:            {codes.ResourceExhausted, "BUSY"},
	fault.KindDiverged:        {codes.FailedPrecondition, "DIVERGED"},
	fault.KindStalled:         {codes.DeadlineExceeded, "STALLED"},
	fault.KindStopping:        {codes.Unavailable, "STOPPING"},
	fault.KindUnauthenticated: {codes.Unauthenticated, "BAD_TOKEN"},
	fault.KindInternal:        {codes.Internal, "PANIC"},
}

// toStatus is the one place where errors become statuses.
func toStatus(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	mapped := statuses[f.Kind]
	info := &errdetails.ErrorInfo{Reason: mapped.reason, Domain: errorDomain, Metadata: map[string]string{}}
	if f.Field != "" {
		info.Metadata["field"] = f.Field
	}
	if f.Row != fault.NoRow {
		info.Metadata["row"] = strconv.Itoa(f.Row)
	}
	detailed, err := status.New(mapped.code, f.Error()).WithDetails(info)
	if err != nil {
		return err
	}
	return detailed.Err()
}

func unaryStatus(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	response, err := handler(ctx, request)
	return response, toStatus(err)
}

func streamStatus(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return toStatus(handler(service, stream))
}
