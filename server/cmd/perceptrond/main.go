// Command perceptrond serves perceptron.v1.PerceptronService.
package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/server"
)

func main() {
	var address string
	command := &cobra.Command{
		Use:          "perceptrond",
		Short:        "Serve perceptron.v1.PerceptronService over gRPC",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), address) },
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:50051", "the `address` to listen on")
	if command.Execute() != nil {
		os.Exit(1)
	}
}

func serve(ctx context.Context, address string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	s := server.New(server.DefaultConfig())
	context.AfterFunc(ctx, s.Stop)
	slog.Info("listening", "address", listener.Addr().String(), "kernel", kernel.Backend())
	return s.Serve(listener)
}
