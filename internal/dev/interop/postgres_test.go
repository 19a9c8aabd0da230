//go:build interop

package interop_test

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startPostgres returns the URL of a new server on loopback. Its programs are on the PATH, or where Debian has them.
func startPostgres(t *testing.T) string {
	const nobody = 65534                        // PostgreSQL does not run as root.
	folder, err := os.MkdirTemp("", "postgres") //nolint:usetesting // Only root could enter that of the test.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	command := func(program string, args ...string) *exec.Cmd {
		debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program)
		cmd := exec.CommandContext(t.Context(), cmp.Or(append(debian, program)...), args...)
		if cmd.Dir = folder; os.Geteuid() == 0 {
			require.NoError(t, os.Chown(folder, nobody, nobody))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	said, err := command("initdb", "--pgdata", "data", "--username", "test", "--auth", "trust", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", said)
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	require.NoError(t, free.Close())
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	server := command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGQUIT) }
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	require.Eventually(t, func() bool { return command("pg_isready", "-h", "127.0.0.1", "-p", port).Run() == nil }, time.Minute, 50*time.Millisecond)
	return "postgres://test@127.0.0.1:" + port + "/postgres?sslmode=disable"
}
