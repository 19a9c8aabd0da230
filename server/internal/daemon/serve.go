package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/perceptron/perceptron/internal/version"
	"github.com/perceptron/perceptron/server"
	"github.com/perceptron/perceptron/server/internal/store/database"
)

func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// serve runs until SIGTERM or Ctrl-C. A second one ends the process at once.
func (d *daemon) serve(ctx context.Context) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	defer collectOften(d.config.MaxMemory)()
	log := d.config.Logger
	if err := d.checkStore(ctx); err != nil {
		return fmt.Errorf("--store: %w", err)
	}
	if d.metrics != "" {
		registry := prometheus.NewRegistry()
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		d.config.Metrics = registry
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", d.metrics)
		if err != nil {
			return err
		}
		handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
		web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
		defer web.Close()
		go func() { _ = web.Serve(listener) }() // It ends at Close.
		log.Info("metrics", "address", listener.Addr().String())
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", d.listen)
	if err != nil {
		return err
	}
	s, failed := server.New(d.config), make(chan error, 1)
	go func() { failed <- s.Serve(listener) }()
	log.Info("listening", "address", listener.Addr().String(),
		"tls", d.config.TLS != nil, "token", d.config.Token != "", "version", version.String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	stop()
	log.Info("stopping", "grace", d.grace)
	s.Shutdown(d.grace)
	return nil
}

// checkStore opens the store if it exists, so that one which is of no use stops the daemon at its start.
func (d *daemon) checkStore(ctx context.Context) error {
	if d.store == "none" {
		return nil
	}
	d.config.Store = database.At(d.store)
	reader, writer, err := d.config.Store.Open(ctx, false)
	if err != nil && !database.IsURL(d.store) { // A URL may hold a password.
		return fmt.Errorf("%s: %w", d.store, err)
	} else if reader == nil {
		return err
	}
	return errors.Join(reader.Close(), writer.Close())
}
