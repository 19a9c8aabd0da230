// Package local runs the real server inside the process, on a listener in
// memory. The CLI uses it when no server is named, and so do the tests.
package local

import (
	"context"
	"math"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/server"
)

const bufferBytes = 1 << 20

// Config returns the limits of a server that has one user, who may take all the time and
// memory that the machine has.
func Config() server.Config {
	config := server.DefaultConfig()
	config.MaxMemory, config.MaxRunTime, config.StallTimeout, config.UploadIdle = math.MaxInt64, 0, 0, 0
	return config
}

// Start returns a client of a new server, and a function that ends both.
func Start(config server.Config, options ...client.Option) (c *client.Client, stop func(), err error) {
	listener := bufconn.Listen(bufferBytes)
	c, err = client.New("passthrough:///local", append(options, client.WithDialOptions(
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) })))...)
	if err != nil {
		return nil, nil, err
	}
	s := server.New(config)
	go func() { _ = s.Serve(listener) }() // A listener in memory fails only by being closed.
	return c, func() {
		_ = c.Close()
		s.Stop()
	}, nil
}
