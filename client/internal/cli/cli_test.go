package cli_test

import (
	"context"
	"errors"
	"image/gif"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perceptron/perceptron/client/internal/cli"
	"github.com/perceptron/perceptron/internal/dev/harness"
	"github.com/perceptron/perceptron/server"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"perceptron": func() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
	})
}

// TestTranscripts runs testdata/*.txtar. With UPDATE_TRANSCRIPTS=1 it rewrites the
// files that they compare output with.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE_TRANSCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			iris, err := filepath.Abs("../../../internal/ml/data/iris.csv")
			env.Setenv("IRIS", iris)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "serve": serve, "daemon": daemon(filepath.Join(t.TempDir(), "perceptrond.exe")), "frames": frames, "unquote-go": unquoteGo,
		},
	})
}

// status N PROGRAM ARGS... runs a program that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// daemon starts a perceptrond on loopback with a store of its own, and puts the flag that names it in $DAEMON.
func daemon(program string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, _ []string) {
		ctx := context.Background()
		ts.Check(exec.CommandContext(ctx, "go", "build", "-o", program, "../../../server/cmd/perceptrond").Run())
		d, err := harness.StartWith(ctx, program, []string{"--store", ts.MkAbs("store.db")})
		ts.Check(err)
		ts.Defer(d.Kill)
		ts.Setenv("DAEMON", "--server="+d.Address)
	}
}

// serve starts a server on loopback, and puts its address in $SERVER.
func serve(ts *testscript.TestScript, _ bool, _ []string) {
	s, address, err := startServer()
	ts.Check(err)
	ts.Defer(s.Stop)
	ts.Setenv("SERVER", address)
}

func startServer() (*server.Server, string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, "", err
	}
	s := server.New(server.DefaultConfig())
	go func() { _ = s.Serve(listener) }()
	return s, listener.Addr().String(), nil
}

// frames FILE N checks the length of an animation.
func frames(ts *testscript.TestScript, _ bool, args []string) {
	animation, err := gif.DecodeAll(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	if got := strconv.Itoa(len(animation.Image)); got != args[1] {
		ts.Fatalf("got %s frames", got)
	}
}

// unquote-go FILE TEXT writes TEXT, with Go's escapes, to FILE.
func unquoteGo(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
