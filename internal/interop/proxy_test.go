//go:build interop

package interop_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/harness"
)

// startProxy runs HAProxy with the configuration that ships, on a socket that it inherits.
func startProxy(t *testing.T) (address string, replicas []*harness.Daemon) {
	replicas = []*harness.Daemon{startDaemon(t), startDaemon(t)}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(t, err)
	defer socket.Close()
	proxy := exec.CommandContext(t.Context(), "haproxy", "-db", "-f", root+"server/haproxy.cfg")
	proxy.Env = append(os.Environ(), "PERCEPTRON_LISTEN=fd@3", "PERCEPTRON_REPLICA_1="+replicas[0].Address, "PERCEPTRON_REPLICA_2="+replicas[1].Address)
	proxy.ExtraFiles, proxy.Stderr = []*os.File{socket}, os.Stderr
	require.NoError(t, proxy.Start())
	t.Cleanup(func() { _ = proxy.Wait() })
	return listener.Addr().String(), replicas
}

func TestTheProxyKeepsAnUploadAndItsRunTogether(t *testing.T) {
	address, _ := startProxy(t)
	checkClients(t, address, harness.NewData(300, 5, 0.05))
}

func TestARunOutlivesItsReplica(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.csv")
	require.NoError(t, harness.NewData(60_000, 10, 0.05).WriteCSV(path))
	for _, command := range []string{"train", "pocket"} {
		address, replicas := startProxy(t)
		args := []string{command, path, "--epochs", "25", "--order", "shuffle", "--output", "jsonl"}
		want := output(t, nil, root+"bin/perceptron", args...)

		var notes bytes.Buffer
		cli := exec.CommandContext(t.Context(), root+"bin/perceptron", append(args, "--server", address)...)
		cli.Stderr = &notes
		out, err := cli.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cli.Start())
		opening := make([]byte, 1<<20)
		_, err = io.ReadFull(out, opening)
		require.NoError(t, err)

		// The busy replica is the one that took the upload.
		busy := slices.IndexFunc(replicas, func(d *harness.Daemon) bool { return d.Calls.Load() > 0 })
		require.Zero(t, replicas[1-busy].Calls.Load())
		replicas[busy].Kill()
		rest, err := io.ReadAll(out)
		require.NoError(t, err)
		require.NoError(t, cli.Wait(), notes.String())
		assert.Contains(t, notes.String(), "trying again")
		assert.True(t, bytes.Equal(want, append(opening, rest...)), "the output differs from that of an undisturbed run")
	}
}
