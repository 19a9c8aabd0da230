// Package client calls a perceptron server from Go.
//
// [New] connects to a running perceptrond. To train with no daemon, use
// [github.com/perceptron/perceptron/server/local], which returns a client of a server in your own process.
//
// Each streaming RPC has two forms. [Client.TrainEvents] and the other Events methods return an iterator, and
// leaving the loop cancels the run. [Client.Train] and the other plain methods return only the answer. Requests and
// events are the generated types of package perceptronv1, and an error from the server is a gRPC status.
//
// A request may hold a data set or a model of any size. One that does not fit a message is uploaded first and deleted
// afterwards. An event that comes in parts is joined, so the caller never sees a Part.
//
// If the server is lost, a call reconnects, uploads again if it must, and resumes, so the caller sees each event
// once. The exceptions are the calls that upload, put, cancel or delete, which return the error.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"net/url"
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
	conn     *grpc.ClientConn
	rpc      pb.PerceptronServiceClient
	affinity string
	// reached is set once a connection has succeeded. Until then a failure is more likely a wrong address than a
	// passing fault.
	reached atomic.Bool
}

// An Option configures the client that [New] returns.
type Option func(*options)

type options struct {
	tls      *tls.Config
	token    string
	patience time.Duration
	onRetry  func(error)
	onUpload func(sent, total int)
	dial     []grpc.DialOption
}

// WithTLS secures the connection with config. The default, nil, is plain text.
func WithTLS(config *tls.Config) Option { return func(o *options) { o.tls = config } }

// WithToken sends token as a bearer token with every call. The default, "", sends none. A token without [WithTLS]
// makes [New] return [ErrTokenInTheClear], unless the address is loopback.
func WithToken(token string) Option { return func(o *options) { o.token = token } }

// WithPatience sets how long a call keeps retrying a lost server. The pauses between attempts count against patience,
// and the count restarts whenever the call yields an event. The default is 15 seconds, and zero never retries.
func WithPatience(patience time.Duration) Option { return func(o *options) { o.patience = patience } }

// OnRetry calls notice with the error each time a call starts to reconnect: once for each outage, however many
// attempts it takes. By default nothing is called. notice must not be nil.
func OnRetry(notice func(error)) Option { return func(o *options) { o.onRetry = notice } }

// OnUpload calls progress after each part of an upload, with the rows sent so far and the rows in all.
// By default nothing is called. progress must not be nil.
func OnUpload(progress func(sent, total int)) Option {
	return func(o *options) { o.onUpload = progress }
}

// WithDialOptions passes dial to [grpc.NewClient], after the client's own options. The default is none.
func WithDialOptions(dial ...grpc.DialOption) Option {
	return func(o *options) { o.dial = append(o.dial, dial...) }
}

// affinityKey names the metadata by which a proxy can keep a client's uploads and its runs on
// one replica.
const affinityKey = "perceptron-affinity"

type nameKey struct{}

// atName has the calls under ctx go to the replica that all clients use for a name, unless that is "".
func atName(ctx context.Context, name string) context.Context {
	if name == "" {
		return ctx
	}
	return context.WithValue(ctx, nameKey{}, url.QueryEscape(name))
}

// withHeader adds the metadata of every call.
func (c *Client) withHeader(ctx context.Context) context.Context {
	name, _ := ctx.Value(nameKey{}).(string)
	if ctx = metadata.AppendToOutgoingContext(ctx, affinityKey, cmp.Or(name, c.affinity)); c.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.token)
}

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
	c.affinity = rand.Text()
	own := []grpc.DialOption{
		grpc.WithChainUnaryInterceptor(c.interceptUnary),
		grpc.WithChainStreamInterceptor(c.interceptStream),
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

// Conn returns the connection, for the generated [pb.NewPerceptronServiceClient]. Its calls carry the token, and neither
// upload nor retry.
func (c *Client) Conn() grpc.ClientConnInterface { return c.conn }

// Close ends the connection and any calls on it.
func (c *Client) Close() error { return c.conn.Close() }
