package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/web"
	"github.com/perceptron/perceptron/internal/access"
	"github.com/perceptron/perceptron/server/local"
)

func (a *app) webCommand() *cobra.Command {
	w := &webCommand{app: a}
	g := newGroup("Serving")
	g.StringVar(&w.listen, "listen", "127.0.0.1:8080", "the `address` to serve on")
	g.BoolVar(&w.noOpen, "no-open", false, "do not open the browser")
	g.DurationVar(&w.config.Stall, "stall-timeout", time.Minute, "cut off a client that sends or reads nothing for this long")
	guards := newGroup("Beyond loopback")
	guards.StringVar(&w.certFile, "tls-cert", "", "the `file` of the page's certificate")
	guards.StringVar(&w.keyFile, "tls-key", "", "the `file` of its key")
	guards.StringVar(&a.server.tokenFile, "token-file", "",
		"accept only calls with the bearer token in this `file`, and send it to --server (default: $"+access.TokenVariable+")")
	guards.BoolVar(&w.insecure, "insecure", false, "serve beyond loopback without TLS and a token")
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Serve a page that shows it learn, and the API as JSON over HTTP",
		Example: `  perceptron web
  curl --json '{"dataset":{"example":"and"}}' localhost:8080/perceptron.v1.PerceptronService/Train
  perceptron web --server localhost:50051 --no-open`,
		Args: cobra.NoArgs,
		RunE: w.run,
	}
	return withFlags(cmd, g, guards, a.server.connectionGroup(cmd, "client"))
}

type webCommand struct {
	*app
	config            web.Config
	listen            string
	certFile, keyFile string
	noOpen, insecure  bool
}

// check completes the configuration, and returns the address to serve on.
func (w *webCommand) check() (_ *net.TCPAddr, err error) {
	c := &w.config
	switch {
	case c.Stall <= 0:
		return nil, fmt.Errorf("--stall-timeout: %v is not positive", c.Stall)
	case (w.server.certFile == "") != (w.server.keyFile == ""):
		return nil, errors.New("--client-cert and --client-key go together")
	case w.certFile+w.keyFile != "":
		if c.TLS, err = access.TLS(w.certFile, w.keyFile, ""); err != nil {
			return nil, err
		}
	}
	if c.Token, err = access.Token(w.server.tokenFile); err != nil {
		return nil, err
	}
	return access.Resolve("--listen", w.listen, w.insecure || c.TLS != nil && c.Token != "", "it needs --tls-cert and --tls-key, and a token")
}

func (w *webCommand) run(cmd *cobra.Command, _ []string) error {
	address, err := w.check()
	if err != nil {
		return inputError{err}
	}
	w.newLocal = local.NewLimited
	return w.call(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		// A daemon that cannot be reached is reported here, and not by each of the page's calls.
		if _, err := c.ListModels(ctx); status.Code(err) == codes.Unauthenticated || status.Code(err) == codes.Unavailable {
			return err
		}
		listener, err := net.ListenTCP("tcp", address)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		w.view.Show(nil)
		w.announce(listener.Addr().(*net.TCPAddr))
		w.config.Client = c
		w.config.Run = func(ctx context.Context, command web.Command, reply *web.Reply) error {
			return (&pageCommand{command, reply, c}).run(ctx, w.server.address)
		}
		return web.Serve(ctx, listener, w.config)
	})
}

func (w *webCommand) announce(address *net.TCPAddr) {
	scheme, host := "http", address.IP.String()
	if w.config.TLS != nil {
		scheme = "https"
	}
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	url := scheme + "://" + net.JoinHostPort(host, strconv.Itoa(address.Port)) + "/"
	if w.say("serving on %s until Ctrl-C", url); w.noOpen {
		return
	}
	go func() { // Some systems return only when the browser is closed.
		if err := browser.OpenURL(url); err != nil {
			w.say("cannot open a browser, so go to that address yourself: %v", err)
		}
	}()
}
