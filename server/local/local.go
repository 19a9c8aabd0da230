// Package local gives a Go program a perceptron server in its own process, so that it can train with no daemon:
//
//	c, _ := local.New()
//	defer c.Close()
//	result, err := c.Train(ctx, &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
//
// It is the server of perceptrond, reached through memory. It opens no port, and its answers have the same bits.
package local

import (
	"context"
	"math"
	"net"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/server"
)

// Client is a client that owns its server. It is safe for concurrent use.
type Client struct {
	*client.Client
	server *server.Server
}

// New starts a server and returns a client of it. The server has the limits of [server.DefaultConfig], except that
// nothing times out and its total memory is unlimited. New fails only if [client.New] refuses options.
func New(options ...client.Option) (*Client, error) {
	config := server.DefaultConfig()
	config.MaxMemory, config.MaxRunTime, config.StallTimeout, config.UploadIdle = math.MaxInt64, 0, 0, 0
	return NewWithConfig(config, options...)
}

// NewLimited is like [New], for a server with all the limits of [server.DefaultConfig]. It suits a program that passes
// others' requests on.
func NewLimited(options ...client.Option) (*Client, error) {
	return NewWithConfig(server.DefaultConfig(), options...)
}

// NewWithConfig is like [New], for a server with the limits of config.
func NewWithConfig(config server.Config, options ...client.Option) (*Client, error) {
	listener := bufconn.Listen(1 << 18)
	dial := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) })
	unbuffered := grpc.WithWriteBufferSize(0) // The listener's pipe is a buffer already.
	c, err := client.New("passthrough:///local", append(slices.Clip(options), client.WithDialOptions(dial, unbuffered))...)
	if err != nil {
		return nil, err
	}
	s := server.New(config)
	go func() { _ = s.Serve(listener) }() // A listener in memory fails only by being closed.
	return &Client{c, s}, nil
}

// Close ends any calls, and stops the server.
func (c *Client) Close() error {
	defer c.server.Stop()
	return c.Client.Close()
}
