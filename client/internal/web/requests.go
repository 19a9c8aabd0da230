package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// mostMessageBytes is room for gRPC's 4 MiB in base 64.
const mostMessageBytes = 8 << 20

var errLong = fmt.Errorf("it passes the limit of %d MiB; send the rows in parts, to UploadDataset or Learn", mostMessageBytes>>20)

// requests is the body of a call: one JSON object, or for an RPC that takes a stream, any number.
type requests struct {
	io.ReadCloser
	request *http.Request
	decoder *jsontext.Decoder
	left    int // the bytes that may still be read for the next message
	count   int // of the messages so far
	failure atomic.Pointer[status.Status]
}

func newRequests(r *http.Request) *requests {
	body := &requests{ReadCloser: r.Body, request: r}
	body.decoder = jsontext.NewDecoder(body, jsontext.AllowDuplicateNames(true)) // protojson has the better message.
	return body
}

func (r *requests) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, errLong
	}
	n, err := r.ReadCloser.Read(p[:min(len(p), r.left, 64<<10)])
	r.left -= n
	return n, err
}

// Decode reads the next message, and returns io.EOF if there is none.
func (r *requests) Decode(into any) error {
	if r.failure.Load() != nil {
		return io.EOF
	}
	message := into.(proto.Message)
	err := r.next(message)
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	code, cause := codes.InvalidArgument, err.Error()
	cause = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(cause, "proto:"), "jsontext:"), " \u00a0")
	switch {
	case errors.Is(err, errLong):
		code, cause = codes.ResourceExhausted, errLong.Error()
	case errors.Is(err, os.ErrDeadlineExceeded):
		code, cause = codes.DeadlineExceeded, "the rest has not come in time (perceptron web --stall-timeout)"
	}
	r.failure.Store(status.Newf(code, "message %d of the body: %s", r.count, cause))
	// The gateway would end Learn's input as if all were well. The server refuses an empty message instead, and so sends
	// the model so far as that of a stream that has failed.
	if _, learning := message.(*pb.LearnRequest); learning {
		proto.Reset(message)
		return nil
	}
	return err
}

func (r *requests) next(message proto.Message) error {
	r.count, r.left = r.count+1, mostMessageBytes
	if text, err := r.decoder.ReadValue(); err != nil {
		return err
	} else if err := protojson.Unmarshal(text, message); err != nil {
		return err
	}
	switch message.(type) {
	case *pb.LearnRequest:
		allowPauses(r.request.Context()) // Rows may be far apart.
	case *pb.UploadDatasetRequest, *pb.UploadModelRequest:
	default:
		if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return cmp.Or(err, errors.New("more follows it, and this RPC takes only one"))
		}
	}
	return nil
}
