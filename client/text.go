package client

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// checkText refuses the first text of request that is not UTF-8, as the server refuses any other bad field. The
// request's rows count from firstRow.
func checkText(request proto.Message, firstRow int) error {
	return protorange.Options{Stable: true}.Range(request.ProtoReflect(), func(at protopath.Values) error {
		last := at.Index(-1)
		switch value := last.Value.Interface().(type) {
		case string:
			if !utf8.ValidString(value) {
				return notUTF8(value, at.Path, firstRow)
			}
		case float64, int32:
			if last.Step.Kind() == protopath.ListIndexStep {
				return protorange.Break // The rest of the list are numbers too.
			}
		}
		return nil
	}, nil)
}

func notUTF8(text string, path protopath.Path, firstRow int) error {
	info := invalidField()
	var names []string
	cause := strings.ReplaceAll(fmt.Sprintf("%.60q is not UTF-8", text), "$", "$$")
	for i, step := range path {
		if step.Kind() == protopath.FieldAccessStep {
			names = append(names, string(step.FieldDescriptor().Name()))
		} else if step.Kind() == protopath.ListIndexStep && names[len(names)-1] == "rows" {
			info.Metadata["row"] = strconv.Itoa(firstRow + step.ListIndex())
			cause = fmt.Sprintf("the %s %s", path[i+1].FieldDescriptor().Name(), cause)
			break
		}
	}
	info.Metadata["field"], info.Metadata["cause"] = strings.Join(names, "."), cause
	return refusal(codes.InvalidArgument, info)
}

func invalidField() *errdetails.ErrorInfo {
	return &errdetails.ErrorInfo{Reason: "INVALID_FIELD", Domain: "perceptron.v1", Metadata: map[string]string{}}
}

// refusal returns the error that has these details, in the server's words.
func refusal(code codes.Code, info *errdetails.ErrorInfo) error {
	message := os.Expand(info.Metadata["cause"], func(field string) string { return field })
	if row := info.Metadata["row"]; row != "" {
		message = "row " + row + ": " + message
	}
	if field := info.Metadata["field"]; field != "" {
		message = field + ": " + message
	}
	s, err := status.New(code, message).WithDetails(info)
	return cmp.Or(err, s.Err())
}

// explainSend names the text that kept request from being encoded, if that is why err came. gRPC reports it as
// INTERNAL, like a lost replica. Looking only after a failure spares every good request a second pass.
func explainSend(err error, request any, firstRow int) error {
	if status.Code(err) != codes.Internal {
		return err
	}
	return cmp.Or(checkText(request.(proto.Message), firstRow), err)
}

// interceptUnary and interceptStream add the client's header to a call, and explain a failure to send.
func (c *Client) interceptUnary(
	ctx context.Context, method string, request, response any, conn *grpc.ClientConn, next grpc.UnaryInvoker,
	opts ...grpc.CallOption,
) error {
	ctx = c.withHeader(ctx)
	return explainSend(next(ctx, method, request, response, conn, opts...), request, 0)
}

func (c *Client) interceptStream(
	ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, next grpc.Streamer,
	opts ...grpc.CallOption,
) (grpc.ClientStream, error) {
	stream, err := next(c.withHeader(ctx), desc, conn, method, opts...)
	if err != nil {
		return nil, err
	}
	return &explainedStream{ClientStream: stream}, nil
}

type explainedStream struct {
	grpc.ClientStream
	rows int // sent so far
}

func (s *explainedStream) SendMsg(request any) error {
	err := explainSend(s.ClientStream.SendMsg(request), request, s.rows)
	if upload, ok := request.(*pb.UploadDatasetRequest); ok {
		s.rows += rowCount(upload.GetPart())
	}
	return err
}

// hasBadText reports whether a row cannot be encoded.
func hasBadText(row *pb.Row) bool {
	return !utf8.ValidString(row.GetLabel()) || !utf8.ValidString(row.GetGroup())
}
