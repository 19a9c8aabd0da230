// Package daemon is the perceptrond command.
package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/internal/access"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/version"
	"github.com/perceptron/perceptron/server"
	"github.com/perceptron/perceptron/server/internal/store/database"
)

type daemon struct {
	config            server.Config
	listen, metrics   string
	certFile, keyFile string
	clientCAFile      string
	tokenFile         string
	store             string
	insecure, private bool
	grace             time.Duration
}

// Main runs the command line, and returns the exit status: 2 for a bad flag, and 1 for any other failure.
func Main(args []string, stdout, stderr io.Writer) int {
	d, failure := &daemon{config: server.DefaultConfig()}, 2
	command := &cobra.Command{
		Use:   "perceptrond",
		Short: "Serve perceptron.v1.PerceptronService over gRPC",
		Example: `  perceptrond
  perceptrond --listen :50051 --tls-cert server.pem --tls-key server.key --token-file token`,
		Version:           version.String(),
		Args:              cobra.NoArgs,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if d.private && cmd.Flags().NFlag() > 1 {
				return errors.New("--private takes no other flag")
			} else if d.private {
				failure = 1
				return servePrivately(cmd)
			}
			if err := d.check(); err != nil {
				return err
			}
			failure = 1
			d.config.Logger = slog.New(slog.NewTextHandler(stderr, nil))
			return d.serve(cmd.Context())
		},
	}
	d.addFlags(command)
	command.SetArgs(args)
	command.SetOut(stdout)
	command.SetErr(stderr)
	command.SetErrPrefix("perceptrond:")
	if command.Execute() != nil {
		return failure
	}
	return 0
}

func (d *daemon) addFlags(command *cobra.Command) {
	f, c := command.Flags(), &d.config
	f.SortFlags = false
	f.StringVar(&d.listen, "listen", "127.0.0.1:50051", "the `address` to serve on")
	f.StringVar(&d.metrics, "metrics", "", "the `address` to serve Prometheus metrics on (default: none)")
	f.StringVar(&d.certFile, "tls-cert", "", "the `file` of the server's certificate")
	f.StringVar(&d.keyFile, "tls-key", "", "the `file` of its key")
	f.StringVar(&d.clientCAFile, "client-ca", "", "accept only clients with a certificate from an authority in this `file`")
	f.StringVar(&d.tokenFile, "token-file", "",
		"accept only calls with the bearer token in this `file` (default: $"+access.TokenVariable+")")
	f.BoolVar(&d.insecure, "insecure", false, "serve beyond loopback without TLS and authentication")
	f.BoolVar(&d.private, "private", false,
		"serve only this user, on a new socket whose address is printed, until standard input ends")
	f.IntVar(&c.MaxFeatures, "max-features", c.MaxFeatures, "the most features in a row")
	f.Var((*size)(&c.MaxDataset), "max-dataset", "the most bytes in one data set")
	f.Var((*size)(&c.MaxMemory), "max-memory",
		"the most bytes held in all; the default is at most 2/3 of the cgroup's limit")
	f.IntVar(&c.MaxRuns, "max-runs", c.MaxRuns, "the most calls at work at once")
	f.DurationVar(&c.MaxRunTime, "max-run-time", c.MaxRunTime, "the longest run; 0 is no limit")
	f.Float64Var(&c.MaxCapacityWork, "max-capacity-work", c.MaxCapacityWork,
		"the most work in one Capacity call, in about nanoseconds of one core")
	f.DurationVar(&c.StallTimeout, "stall-timeout", c.StallTimeout,
		"cut off a client that reads or uploads nothing for this long; 0 is never")
	f.DurationVar(&c.UploadIdle, "upload-idle", c.UploadIdle, "forget an upload that is not used for this long; 0 is never")
	f.StringVar(&d.store, "store", filepath.Join(xdg.StateHome, "perceptron", "store.db"),
		"keep names in this SQLite `file`, at this postgres:// URL, or with \"none\" not at all")
	f.IntVar(&c.MaxNames, "max-names", c.MaxNames, "the most names in the store")
	f.Var((*size)(&c.MaxStored), "max-stored", "the most bytes of their models and data")
	f.IntVar(&c.MaxWatchers, "max-watchers", c.MaxWatchers, "the most calls that watch at once")
	f.DurationVar(&c.Lease, "lease", c.Lease, "how long a name stays with a replica that has died")
	f.DurationVar(&d.grace, "grace", 10*time.Second, "how long runs may go on after SIGTERM")
}

// size is a flag for a number of bytes, such as 512MiB.
type size int64

func (s *size) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(*s)), " ", "") }
func (*size) Type() string     { return "size" }

func (s *size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1 || bytes > math.MaxInt64 {
		return errors.New("it takes a size such as 512MiB or 4GiB")
	}
	*s = size(bytes)
	return nil
}

// check completes the configuration, or says what is wrong with the flags. It opens no port.
func (d *daemon) check() (err error) {
	c := &d.config
	switch {
	case c.MaxFeatures < 1 || c.MaxFeatures > data.MaxFeatures:
		return fmt.Errorf("--max-features: %d is not from 1 to %d, the most that fit one message",
			c.MaxFeatures, data.MaxFeatures)
	case c.MaxRuns < 1 || !(c.MaxCapacityWork > 0):
		return errors.New("--max-runs and --max-capacity-work must be positive")
	case min(c.MaxRunTime, c.StallTimeout, c.UploadIdle, d.grace) < 0:
		return errors.New("--max-run-time, --stall-timeout, --upload-idle and --grace cannot be negative")
	case c.MaxNames < 1 || c.MaxNames > server.DefaultConfig().MaxNames:
		return fmt.Errorf("--max-names: %d is not from 1 to %d, the most that fit one message", c.MaxNames, server.DefaultConfig().MaxNames)
	case c.MaxWatchers < 0 || c.Lease < 100*time.Millisecond:
		return errors.New("--max-watchers cannot be negative, and --lease is at least 100ms")
	case d.store == "" || strings.Contains(d.store, "://") && !database.IsURL(d.store):
		return errors.New("--store: it takes a file, a postgres:// URL or \"none\"")
	case d.clientCAFile != "" && d.certFile == "":
		return errors.New("--client-ca needs --tls-cert and --tls-key")
	}
	if c.Token, err = access.Token(d.tokenFile); err != nil {
		return err
	}
	if d.certFile != "" || d.keyFile != "" {
		if c.TLS, err = access.TLS(d.certFile, d.keyFile, d.clientCAFile); err != nil {
			return err
		}
		if d.clientCAFile != "" {
			c.TLS.ClientAuth = tls.RequireAndVerifyClientCert
		}
	}
	guarded := c.TLS != nil && (c.Token != "" || d.clientCAFile != "")
	const needs = "it needs --tls-cert and --tls-key, and a token or --client-ca"
	if err := resolve("--listen", &d.listen, guarded || d.insecure, needs); err != nil || d.metrics == "" {
		return err
	}
	return resolve("--metrics", &d.metrics, d.insecure, "anyone there could read the metrics")
}

func resolve(flag string, address *string, anywhere bool, why string) error {
	resolved, err := access.Resolve(flag, *address, anywhere, why)
	if err == nil {
		*address = resolved.String()
	}
	return err
}
