package daemon

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/server"
)

// servePrivately serves one program, which has started the daemon. The socket is in a folder that no other user can enter.
// That program holds standard input open, so the daemon ends however the program does.
func servePrivately(cmd *cobra.Command) error {
	config := server.DefaultConfig()
	config.MaxMemory, config.MaxRunTime, config.StallTimeout, config.UploadIdle = math.MaxInt64, 0, 0, 0
	defer collectOften(config.MaxMemory)()
	parent := os.TempDir()
	if len(parent) > 70 { // The path of a socket has room for about 100 bytes.
		parent = "/tmp"
	}
	parent, err := filepath.Abs(parent)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(parent, "perceptron")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(folder, "socket"))
	if err != nil {
		return err
	}
	s := server.New(config)
	go func() {
		_, _ = io.Copy(io.Discard, cmd.InOrStdin())
		stop()
	}()
	context.AfterFunc(ctx, s.Stop)
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), "unix:%s\n", listener.Addr()); err != nil {
		return err
	}
	return s.Serve(listener)
}
