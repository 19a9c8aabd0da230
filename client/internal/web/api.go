package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	gateway "github.com/perceptron/perceptron/client/internal/web/gateway/perceptron/v1"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// newAPI returns each RPC at the path that gRPC has for it, with JSON for its messages.
func newAPI(ctx context.Context, c *client.Client) http.Handler {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &jsonLines{runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{UseProtoNames: true}}}),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithIncomingHeaderMatcher(func(string) (string, bool) { return "", false }),
		runtime.WithOutgoingHeaderMatcher(func(string) (string, bool) { return "", false }),
		runtime.WithStreamErrorHandler(func(ctx context.Context, err error) *status.Status { return callOf(ctx).fail(err) }),
		runtime.WithErrorHandler(writeError),
		runtime.WithRoutingErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, _ int) {
			refuse(w, http.StatusNotFound, codes.Unimplemented, "the service has no RPC of that name")
		}))
	_ = gateway.RegisterPerceptronServiceHandlerClient(ctx, mux, pb.NewPerceptronServiceClient(joiningConn{c.Conn()})) // It cannot fail.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := &apiCall{ResponseWriter: w, requests: newRequests(r)}
		r = r.WithContext(context.WithValue(r.Context(), callKey{}, call))
		r.Body = call.requests
		mux.ServeHTTP(call, r)
		// The status of a stream that fails midway has gone already, so its last line is the error. Breaking it off then tells
		// curl too. A browser, which sends Origin, would drop that line.
		if call.failure != nil && call.status == http.StatusOK && r.Header.Get("Origin") == "" {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
	})
}

// apiCall is the response to one call.
type apiCall struct {
	http.ResponseWriter
	requests *requests
	failure  *status.Status
	status   int // 0 until it is sent
}

type callKey struct{}

func callOf(ctx context.Context) *apiCall { return ctx.Value(callKey{}).(*apiCall) }

// fail returns what to tell the client of err. A request that could not be read is the cause of whatever has followed it.
func (c *apiCall) fail(err error) *status.Status {
	c.failure = status.Convert(err)
	if unread := c.requests.failure.Load(); unread != nil && detailsOf(c.failure).GetMetadata()["row"] == "" {
		c.failure = unread
	}
	return c.failure
}

func detailsOf(s *status.Status) *errdetails.ErrorInfo {
	details := s.Details()
	if i := slices.IndexFunc(details, func(d any) bool { _, ok := d.(*errdetails.ErrorInfo); return ok }); i >= 0 {
		return details[i].(*errdetails.ErrorInfo)
	}
	return nil
}

func (c *apiCall) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c *apiCall) WriteHeader(code int) {
	if code == http.StatusTooManyRequests && detailsOf(c.failure).GetReason() != "BUSY" { // Trying again would not help.
		code = http.StatusRequestEntityTooLarge
	}
	c.status = code
	c.ResponseWriter.WriteHeader(code)
}

func (c *apiCall) Write(p []byte) (int, error) {
	if c.status == 0 {
		c.WriteHeader(http.StatusOK)
	}
	return c.ResponseWriter.Write(p)
}

// writeError gives every error the form of one in a stream.
func writeError(ctx context.Context, _ *runtime.ServeMux, m runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
	failure := callOf(ctx).fail(err)
	text, _ := m.Marshal(map[string]proto.Message{"error": failure.Proto()}) // Its details are of a known type.
	w.Header().Set("Content-Type", m.ContentType(nil))
	w.WriteHeader(runtime.HTTPStatusFromCode(failure.Code()))
	_, _ = w.Write(text)
}

// jsonLines writes each message on a line, with the fields' own names.
type jsonLines struct{ runtime.JSONPb }

func (j *jsonLines) Marshal(v any) ([]byte, error) {
	text, err := j.JSONPb.Marshal(v)
	var line bytes.Buffer
	err = errors.Join(err, json.Compact(&line, text)) // protojson's own spacing changes from build to build.
	return append(line.Bytes(), '\n'), err
}

func (*jsonLines) Delimiter() []byte { return nil }

func (*jsonLines) NewDecoder(body io.Reader) runtime.Decoder { return body.(*requests) }
