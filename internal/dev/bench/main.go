// Command bench times each command and option beside the fastest peer that does the same job, checks that their answers
// agree, and prints the worst ratios first. Run it with `make bench`, on Linux, with nothing else at work.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"syscall"

	"github.com/perceptron/perceptron/internal/dev/harness"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

const (
	perceptron  = "bin/perceptron"
	perceptrond = "bin/perceptrond"
)

type bench struct {
	ctx    context.Context
	seed   uint64
	only   *regexp.Regexp
	whole  bool
	folder string // for files, until the end
	daemon *harness.Daemon
	web    string // the address of the daemon's API as JSON
	peer   *peer
	report
}

func main() {
	seed := flag.Uint64("seed", rand.Uint64N(10_000), "draws the shapes and the rows (default: a new one)")
	only := flag.String("only", "", "a pattern for the names of the rows to measure")
	whole := flag.Bool("whole", false, "time each option through every interface, and not only through Go")
	flag.Parse()
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	b := &bench{ctx: ctx, seed: *seed, only: regexp.MustCompile(*only), whole: *whole, folder: must(os.MkdirTemp("", "bench"))}
	defer func() { check(os.RemoveAll(b.folder)) }()
	b.daemon = must(harness.StartWith(ctx, perceptrond, []string{"--store", b.path("store.db")}))
	defer b.daemon.Kill()
	b.web, b.peer = startWeb(ctx, b.daemon.Address), startPeer(ctx)
	defer b.peer.stop()

	fmt.Printf("Seed %d; %d cores with %s; one reads %.1f GB/s from memory.\n", b.seed, runtime.GOMAXPROCS(0), scan.Backend(), bandwidth()/1e9)
	defer b.print()
	for _, part := range []func(){b.matrix, b.files, b.tables, b.outputs, b.streams, b.names, b.growth, b.serverPeaks, b.accuracy, b.proofs} {
		part()
	}
	if b.lines[failures] != nil {
		panic("some answers differ")
	}
}

func (b *bench) wants(name string) bool { return b.only.MatchString(name) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
