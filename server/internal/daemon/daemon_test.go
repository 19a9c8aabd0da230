//go:build unix

package daemon_test

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/access"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/server/internal/daemon"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// buildCLI returns a function that runs the CLI against a server, and returns all that it says.
func buildCLI(t *testing.T) func(address, flags string) string {
	program := filepath.Join(t.TempDir(), "perceptron")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../../client/cmd/perceptron").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return func(address, flags string) string {
		args := strings.Fields("train --example and --retry-for 0s --server " + address + " " + flags)
		said, _ := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
		return string(said)
	}
}

// secrets fills a new working folder with a token, and a certificate and its key for each side.
func secrets(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(access.TokenVariable, "")
	require.NoError(t, os.WriteFile("token", []byte("open-sesame\n"), 0o600))
	for _, side := range []string{"server", "client"} {
		public, private, err := ed25519.GenerateKey(rand.Reader)
		require.NoError(t, err)
		template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		require.NoError(t, err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(side+".pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
		require.NoError(t, os.WriteFile(side+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	}
}

const withTLS = " --tls-cert server.pem --tls-key server.key"

// run starts the daemon on loopback, and returns its addresses by the words that it logs them with. When the test
// ends, SIGTERM must stop it in good order.
func run(t *testing.T, flags string) map[string]string {
	log, writer := io.Pipe()
	exit := make(chan int)
	go func() {
		status := daemon.Main(strings.Fields("--listen 127.0.0.1:0 --store none "+flags), io.Discard, writer)
		_ = writer.Close()
		exit <- status
	}()
	addresses, lines := map[string]string{}, bufio.NewScanner(log)
	for addresses["listening"] == "" {
		require.True(t, lines.Scan())
		found := regexp.MustCompile(`msg=(\w+) address=(\S+)`).FindStringSubmatch(lines.Text())
		require.NotNil(t, found, lines.Text())
		addresses[found[1]] = found[2]
	}
	rest := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(log)
		rest <- text
	}()
	t.Cleanup(func() {
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		assert.Zero(t, <-exit)
		assert.NotContains(t, string(<-rest), "open-sesame")
	})
	return addresses
}

func TestTLSWithAToken(t *testing.T) {
	train := buildCLI(t)
	secrets(t)
	address := run(t, "--token-file token"+withTLS)["listening"]
	assert.Contains(t, train(address, "--tls-ca server.pem --token-file token"), "Converged")
	assert.Contains(t, train(address, "--tls-ca server.pem"), "the bearer token is missing or wrong; pass --token-file")
	assert.Contains(t, train(address, "--tls-ca client.pem --token-file token"), "certificate")
	assert.Contains(t, train(address, ""), "no answer from the server")
	t.Setenv(access.TokenVariable, "open-sesame")
	assert.Contains(t, train(address, "--tls-ca server.pem"), "Converged")
}

func TestClientCertificates(t *testing.T) {
	train := buildCLI(t)
	secrets(t)
	address := run(t, "--client-ca client.pem"+withTLS)["listening"]
	assert.Contains(t, train(address, "--tls-ca server.pem --tls-cert client.pem --tls-key client.key"), "Converged")
	assert.Contains(t, train(address, "--tls-ca server.pem"), "no answer from the server")
	assert.Contains(t, train(address, "--tls-ca server.pem"+withTLS), "no answer from the server")
}

func TestLimitsAndMetricsHaveTheirFlags(t *testing.T) {
	train := buildCLI(t)
	secrets(t)
	addresses := run(t, "--metrics 127.0.0.1:0 --max-features 4")
	assert.Contains(t, train(addresses["listening"], ""), "Converged")
	assert.Contains(t, train(addresses["listening"], "--degree 2"), "--degree: 5 features; the limit is 4 (perceptrond --max-features)")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+addresses["metrics"]+"/metrics", nil)
	require.NoError(t, err)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(page), "\nperceptron_updates_total 18\n")
}

func TestOnlyAGuardedServerMayReachBeyondLoopback(t *testing.T) {
	secrets(t)
	for flags, refusal := range map[string]string{
		"--listen :50051":                                  "--listen :50051 reaches beyond loopback",
		"--listen [::]:50051":                              "beyond loopback",
		"--listen 0.0.0.0:50051 --token-file token":        "beyond loopback",
		"--listen :50051" + withTLS:                        "beyond loopback",
		"--metrics :9090":                                  "--metrics :9090 reaches beyond loopback",
		"--client-ca client.pem":                           "needs --tls-cert",
		"--listen :50051 --token-file token" + withTLS:     "",
		"--listen :50051 --client-ca client.pem" + withTLS: "",
		"--listen :50051 --insecure":                       "",
		"--listen [::1]:50051":                             "",
	} {
		err := daemon.Check(strings.Fields(flags))
		if refusal == "" {
			assert.NoError(t, err, flags)
		} else {
			assert.ErrorContains(t, err, refusal, flags)
		}
	}
}

func TestAStoreOfNoUseStopsTheDaemonAtItsStart(t *testing.T) {
	secrets(t)
	for store, refusal := range map[string]string{
		"mysql://localhost/models": "--store: it takes a file, a postgres:// URL",
		"server.pem":               "--store: server.pem: file is not a database",
	} {
		var said strings.Builder
		assert.NotZero(t, daemon.Main([]string{"--listen", "127.0.0.1:0", "--store", store}, io.Discard, &said))
		assert.Contains(t, said.String(), refusal)
	}
}
