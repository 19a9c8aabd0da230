// Package web serves the page and the API over HTTP, and writes a run as a page that stands alone. It is a client of the
// gRPC service.
package web

import (
	"context"
	"crypto/tls"
	"embed"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

//go:embed page
var embedded embed.FS

// Config says what to serve, and to whom.
type Config struct {
	Client *client.Client
	// Run carries out a command on a file that the page has sent.
	Run   func(context.Context, Command, *Reply) error
	TLS   *tls.Config // nil for plain text
	Token string      // that every call must bring; "" asks for none
	// Stall is how long a client may leave a response unread, or a request unfinished. It must be positive.
	Stall time.Duration
}

const (
	mostConnections = 512
	headerTimeout   = 10 * time.Second
	// policy lets the page load its own files and call its own server, and nothing else. No string can become markup.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " + noMarkup +
		"; frame-ancestors 'none'"
	noMarkup = "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

// Serve answers on listener until ctx ends, which also ends every call.
func Serve(ctx context.Context, listener *net.TCPListener, config Config) error {
	page, _ := fs.Sub(embedded, "page") // The path is valid.
	mux := http.NewServeMux()
	mux.Handle("/"+pb.PerceptronService_ServiceDesc.ServiceName+"/", calls(config.Token, newAPI(ctx, config.Client)))
	mux.Handle("/page/command", calls(config.Token, newCommands(config.Run)))
	mux.Handle("/", http.FileServerFS(page))
	onLoopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	server := &http.Server{
		Handler:           withDeadlines(config.Stall, guard(onLoopback, mux)),
		ReadHeaderTimeout: min(headerTimeout, config.Stall), IdleTimeout: config.Stall, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // A browser's every probe of TLS would be a line.
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	limited := netutil.LimitListener(listener, mostConnections)
	if config.TLS != nil {
		limited = tls.NewListener(limited, config.TLS)
	}
	if err := server.Serve(limited); ctx.Err() == nil {
		return err
	}
	return nil
}
