package cli

import (
	"context"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/local"
	"github.com/perceptron/perceptron/internal/report"
)

type serverFlags struct {
	address string
}

func (f *serverFlags) group() group {
	g := newGroup("Server")
	g.StringVar(&f.address, "server", "", "the `address` of a perceptrond (default: work in this process)")
	return g
}

func (f *serverFlags) connect() (c *client.Client, stop func(), err error) {
	if f.address == "" {
		return local.Start(local.Config())
	}
	if c, err = client.New(f.address); err != nil {
		return nil, nil, badInput("--server: %w", err)
	}
	return c, func() { _ = c.Close() }, nil
}

// call runs work against the server until it ends or the user interrupts it.
func (a *app) call(ctx context.Context, source report.Source, work func(context.Context, *client.Client) error) error {
	c, disconnect, err := a.server.connect()
	if err != nil {
		return err
	}
	defer disconnect()
	ctx, stop := interruptible(ctx)
	defer stop()
	return a.explain(work(ctx, c), source)
}
