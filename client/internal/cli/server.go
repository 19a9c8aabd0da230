package cli

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/internal/access"
)

type serverFlags struct {
	address                   string
	secure                    bool
	caFile, certFile, keyFile string
	tokenFile                 string
	retryFor                  time.Duration
}

func (f *serverFlags) group(cmd *cobra.Command) group {
	g := f.connectionGroup(cmd, "tls")
	g.StringVar(&f.tokenFile, "token-file", "", "the `file` of a bearer token (default: $"+access.TokenVariable+")")
	return g
}

// connectionGroup has all the flags but the token's. Those of the client's certificate begin with prefix.
func (f *serverFlags) connectionGroup(cmd *cobra.Command, prefix string) group {
	g := newGroup("Server")
	g.StringVar(&f.address, "server", "", "the `address` of a perceptrond (default: work in this process)")
	g.BoolVar(&f.secure, "tls", false, "connect with TLS, which the next two flags imply")
	g.StringVar(&f.caFile, "tls-ca", "", "trust the authorities in this `file`, and not the system's")
	g.StringVar(&f.certFile, prefix+"-cert", "", "the `file` of this client's certificate")
	g.StringVar(&f.keyFile, prefix+"-key", "", "the `file` of its key")
	g.DurationVar(&f.retryFor, "retry-for", 15*time.Second, "how long to wait for a lost server")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if given := g.given(); f.address == "" && given != "" {
			return badInput("%s: there is no server to connect to; name one with --server", given)
		}
		return nil
	}
	return g
}

func (f *serverFlags) usesTLS() bool { return f.secure || f.caFile+f.certFile+f.keyFile != "" }

// ownsServer reports whether connect starts a server in this process, for this command alone.
func (a *app) ownsServer() bool { return a.server.address == "" && a.page == nil }

func (a *app) connect() (c *client.Client, disconnect func() error, err error) {
	f := &a.server
	if a.page != nil {
		return a.page.client, func() error { return nil }, nil
	}
	options := []client.Option{
		client.OnUpload(func(sent, total int) {
			if a.onUpload != nil {
				a.onUpload(sent)
			}
			a.view.Show(live.Bar("uploading", int64(sent), int64(total)))
			if sent == total {
				a.view.Show(live.Waiting("working"))
			}
		}),
		client.WithPatience(f.retryFor),
		client.OnRetry(func(err error) {
			if info := errorInfo(status.Convert(err)); info.GetReason() == "NAME_HELD" || info.GetReason() == "STORE_FAILED" {
				a.say("%v; trying again", a.explain(err))
			} else {
				a.say("lost the server at %s; trying again", f.address)
			}
		}),
	}
	if f.address == "" {
		own, err := a.newLocal(append(options, client.WithPatience(0))...) // It cannot be lost, so Learn need keep no rows.
		if err != nil {
			return nil, nil, err
		}
		return own.Client, own.Close, nil
	}
	token, err := access.Token(f.tokenFile)
	if err != nil {
		return nil, nil, badInput("%w", err)
	}
	if f.usesTLS() {
		config, err := access.TLS(f.certFile, f.keyFile, f.caFile)
		if err != nil {
			return nil, nil, badInput("%w", err)
		}
		options = append(options, client.WithTLS(config))
	}
	if c, err = client.New(f.address, append(options, client.WithToken(token))...); err != nil {
		return nil, nil, badInput("--server %s: %w", f.address, err)
	}
	return c, c.Close, nil
}

// call runs work against the server until it ends or the user interrupts it.
func (a *app) call(ctx context.Context, work func(context.Context, *client.Client) error) error {
	c, disconnect, err := a.connect()
	if err != nil {
		return err
	}
	defer func() { _ = disconnect() }()
	ctx, stop := interruptible(ctx)
	defer stop()
	a.view.Show(live.Waiting("working"))
	defer a.view.Show(nil)
	err = work(ctx, c)
	if ctx.Err() != nil && status.Code(err) == codes.Canceled {
		return errInterrupted
	}
	return a.explain(err)
}

var errInterrupted = errors.New("interrupted")

// each hands visit the events until they end or it fails.
func each[E any](events iter.Seq2[E, error], visit func(E) error) error {
	for event, err := range events {
		if err != nil {
			return err
		}
		if err := visit(event); err != nil {
			return err
		}
	}
	return nil
}
