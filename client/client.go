// Package client calls a perceptron server from Go.
//
// Each streaming RPC has two forms. [Client.TrainEvents] and its like return an
// iterator, and leaving the loop cancels the run. [Client.Train] and its like
// return only the answer. Requests and events are the generated types of package
// perceptronv1, and an error from the server is a gRPC status.
//
// A data set of any size may be put in a request: one that does not fit a
// message is uploaded first and deleted afterwards.
package client

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	conn *grpc.ClientConn
	rpc  pb.PerceptronServiceClient
}

// An Option changes how New connects.
type Option func(*options)

type options struct {
	dial []grpc.DialOption
}

// WithDialOptions passes options on to [grpc.NewClient], after the client's own.
func WithDialOptions(dial ...grpc.DialOption) Option {
	return func(o *options) { o.dial = append(o.dial, dial...) }
}

// New returns a client of the server at address, such as "localhost:50051". It
// connects at the first call.
func New(address string, opts ...Option) (*Client, error) {
	o := options{dial: []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}}
	for _, opt := range opts {
		opt(&o)
	}
	conn, err := grpc.NewClient(address, o.dial...)
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn, rpc: pb.NewPerceptronServiceClient(conn)}, nil
}

// Close ends the connection and any calls on it.
func (c *Client) Close() error { return c.conn.Close() }
