//go:build interop

package interop_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// startProxy runs HAProxy with the configuration that ships, on a socket that it inherits.
func startProxy(t *testing.T) (address string, replicas []*harness.Daemon) {
	replicas = []*harness.Daemon{startDaemon(t), startDaemon(t)}
	return startProxyOf(t, replicas), replicas
}

func startProxyOf(t *testing.T, replicas []*harness.Daemon) (address string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(t, err)
	defer socket.Close()
	proxy := exec.CommandContext(t.Context(), "haproxy", "-db", "-f", root+"server/haproxy.cfg")
	proxy.Env = append(os.Environ(), "PERCEPTRON_LISTEN=fd@3",
		"PERCEPTRON_REPLICA_1="+replicas[0].Address, "PERCEPTRON_REPLICA_2="+replicas[1].Address)
	proxy.ExtraFiles, proxy.Stderr = []*os.File{socket}, os.Stderr
	require.NoError(t, proxy.Start())
	t.Cleanup(func() { _ = proxy.Wait() })
	return listener.Addr().String()
}

func TestTheProxyKeepsAnUploadAndItsRunTogether(t *testing.T) {
	address, _ := startProxy(t)
	checkClients(t, address, harness.NewData(300, 5, 0.05))
}

// The long run is not read meanwhile, so this also shows that a stalled reader holds up no other call.
func TestNewCallsAvoidAReplicaThatIsStopping(t *testing.T) {
	address, replicas := startProxy(t)
	c, err := client.New(address, client.WithPatience(5*time.Second)) // half of the grace
	require.NoError(t, err)
	defer c.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	and := &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}}
	_, err = c.Train(t.Context(), and)
	require.NoError(t, err)
	endless := &pb.TrainRequest{Dataset: &pb.Dataset{Example: "xor"}, Settings: &pb.Settings{MaxEpochs: new(int64(9e18))}}
	for _, err := range c.TrainEvents(t.Context(), endless) {
		require.NoError(t, err)
		require.NoError(t, replicas[busyOne(t, replicas)].Terminate())
		for range 20 {
			time.Sleep(100 * time.Millisecond)
			_, err = c.Train(ctx, and)
			require.NoError(t, err)
		}
		break
	}
}

// busyOne returns the only replica that has ended a call.
func busyOne(t *testing.T, replicas []*harness.Daemon) (busy int) {
	require.Eventually(t, func() bool {
		busy = slices.IndexFunc(replicas, func(d *harness.Daemon) bool { return d.Calls.Load() > 0 })
		return busy >= 0
	}, time.Minute, time.Millisecond)
	require.Zero(t, replicas[1-busy].Calls.Load())
	return busy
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

		replicas[busyOne(t, replicas)].Kill()
		rest, err := io.ReadAll(out)
		require.NoError(t, err)
		require.NoError(t, cli.Wait(), notes.String())
		assert.Contains(t, notes.String(), "trying again")
		assert.True(t, bytes.Equal(want, append(opening, rest...)), "the output differs from that of an undisturbed run")
	}
}
