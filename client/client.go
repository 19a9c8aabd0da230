// Package client calls a perceptron server from Go.
//
// Each streaming RPC has two forms. [Client.TrainEvents] and its like return an
// iterator, and leaving the loop cancels the run. [Client.Train] and its like
// return only the answer. Requests and events are the generated types of package
// perceptronv1, and an error from the server is a gRPC status.
//
// A data set of any size may be put in a request: one that does not fit a
// message is uploaded first and deleted afterwards.
//
// If the server is lost, a call tries again, uploads again if need be, and goes on
// from where it was. The caller sees each event once. Only Learn does not.
package client

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	options
	conn *grpc.ClientConn
	rpc  pb.PerceptronServiceClient
	// reached is set once the server has been there. Until then a failure is more likely a
	// wrong address than a passing fault.
	reached atomic.Bool
}

// An Option changes how New connects.
type Option func(*options)

type options struct {
	tls      *tls.Config
	token    string
	patience time.Duration
	onRetry  func(error)
	onUpload func(sent, total int)
	dial     []grpc.DialOption
}

// WithTLS secures the connection. The default is plain text.
func WithTLS(config *tls.Config) Option { return func(o *options) { o.tls = config } }

// WithToken sends a bearer token with every call. Without [WithTLS], New refuses any address
// but a loopback one.
func WithToken(token string) Option { return func(o *options) { o.token = token } }

// WithPatience sets how long a call waits for a lost server, over all its attempts since it
// last got anywhere. The default is 15 seconds, and zero never tries again.
func WithPatience(patience time.Duration) Option { return func(o *options) { o.patience = patience } }

// OnRetry has notice told why, whenever a call that was getting somewhere starts trying again.
func OnRetry(notice func(error)) Option { return func(o *options) { o.onRetry = notice } }

// OnUpload has progress told of the rows sent, after each part of an upload.
func OnUpload(progress func(sent, total int)) Option {
	return func(o *options) { o.onUpload = progress }
}

// WithDialOptions passes options on to [grpc.NewClient], after the client's own.
func WithDialOptions(dial ...grpc.DialOption) Option {
	return func(o *options) { o.dial = append(o.dial, dial...) }
}

// affinityKey names the metadata by which a proxy can keep a client's uploads and its runs on
// one replica.
const affinityKey = "perceptron-affinity"

// New returns a client of the server at address, such as "localhost:50051". It
// connects at the first call.
func New(address string, opts ...Option) (*Client, error) {
	c := &Client{options: options{patience: 15 * time.Second, onRetry: func(error) {}, onUpload: func(int, int) {}}}
	for _, opt := range opts {
		opt(&c.options)
	}
	security, err := c.security(address)
	if err != nil {
		return nil, err
	}
	header := []string{affinityKey, rand.Text()}
	if c.token != "" {
		header = append(header, "authorization", "Bearer "+c.token)
	}
	own := []grpc.DialOption{
		grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, in, out any, conn *grpc.ClientConn, next grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			return next(metadata.AppendToOutgoingContext(ctx, header...), method, in, out, conn, opts...)
		}),
		grpc.WithChainStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, next grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			return next(metadata.AppendToOutgoingContext(ctx, header...), desc, conn, method, opts...)
		}),
		grpc.WithChainUnaryInterceptor(explainUnary),
		grpc.WithChainStreamInterceptor(explainStream),
		// The first call would wait for a DNS TXT record, which some resolvers never answer for.
		grpc.WithDisableServiceConfig(),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 2, Jitter: 0.2, MaxDelay: longestPause},
			MinConnectTimeout: 10 * time.Second,
		}),
	}
	if c.conn, err = grpc.NewClient(address, slices.Concat(security, own, c.dial)...); err != nil {
		return nil, err
	}
	c.rpc = pb.NewPerceptronServiceClient(c.conn)
	return c, nil
}

// Close ends the connection and any calls on it.
func (c *Client) Close() error { return c.conn.Close() }
