//go:build unix

package daemon_test

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/daemon"
)

func TestAPrivateDaemonIsItsOwnersAloneAndEndsWithItsInput(t *testing.T) {
	input, hold, err := os.Pipe()
	require.NoError(t, err)
	stdin := os.Stdin
	os.Stdin = input
	defer func() { os.Stdin = stdin }()
	said, stdout := io.Pipe()
	exit := make(chan int)
	go func() { exit <- daemon.Main([]string{"--private"}, stdout, os.Stderr) }()
	address, err := bufio.NewReader(said).ReadString('\n')
	require.NoError(t, err)
	address = strings.TrimSpace(address)

	folder := filepath.Dir(strings.TrimPrefix(address, "unix:"))
	info, err := os.Stat(folder)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
	c, err := client.New(address)
	require.NoError(t, err)
	defer c.Close()
	result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
	require.NoError(t, err)
	assert.Equal(t, []float64{3, 2}, result.GetWeights())

	require.NoError(t, hold.Close())
	assert.Zero(t, <-exit)
	assert.NoDirExists(t, folder)
	assert.Equal(t, 2, daemon.Main([]string{"--private", "--listen", "127.0.0.1:0"}, io.Discard, io.Discard))
}
