// Command bench measures the product beside its peers, checks that their answers agree, and prints the table.
// Run it with `make bench`, on Linux, with nothing else at work.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/internal/dev/harness"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

func main() {
	only := flag.String("only", "", "a pattern for the parts to run")
	flag.Parse()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	b := &bench{ctx: ctx, peer: startPeer(ctx)}
	defer b.peer.stop()
	fmt.Printf("%d cores, %s kernel\n\n", runtime.NumCPU(), scan.Backend())
	fmt.Println("| work | product | beside | ratio | target |\n| --- | --- | --- | --- | --- |")
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"cyclic", b.cyclic}, {"shuffled", b.shuffled}, {"upload", b.upload}, {"purego", b.purego}, {"pocket", b.pocket},
		{"stream", b.stream}, {"python", b.python}, {"jsonl", b.jsonl}, {"memory", b.memory},
		{"separate", b.separate}, {"trials", b.trials}, {"read", b.read},
		{"weights", b.weights}, {"sparse", b.sparse}, {"learn", b.learn}, {"growth", b.growth}, {"peak", b.cliPeaks},
		{"tables", b.tables}, {"names", b.names}, {"fit", b.fit}, {"accuracy", b.accuracy},
	} {
		if regexp.MustCompile(*only).MatchString(part.name) {
			part.run()
			b.killDaemons()
		}
	}
}

type bench struct {
	ctx     context.Context
	peer    *peer
	daemons []*harness.Daemon
}

const perceptrond = "bin/perceptrond"

// start returns a daemon that lasts until the end of the part.
func (b *bench) start(program string, env ...string) *harness.Daemon {
	d := must(harness.Start(b.ctx, program, env...))
	b.daemons = append(b.daemons, d)
	return d
}

func (b *bench) killDaemons() {
	for _, d := range b.daemons {
		d.Kill()
	}
	b.daemons = nil
}

// answer is what some work took, and the numbers that it found.
type answer struct {
	Seconds float64
	Numbers []float64
}

type work func() answer

func timed(run func() []float64) work {
	return func() answer {
		began := time.Now()
		numbers := run()
		return answer{time.Since(began).Seconds(), numbers}
	}
}

func together(works ...work) work {
	return timed(func() []float64 {
		var all sync.WaitGroup
		for _, w := range works {
			all.Go(func() { w() })
		}
		all.Wait()
		return nil
	})
}

// race runs the works in turn, once in each of rounds, and returns the median answer of each.
func race(rounds int, works ...work) []answer {
	all := make([][]answer, len(works))
	for range rounds {
		for i, w := range works {
			runtime.GC()
			all[i] = append(all[i], w())
		}
	}
	medians := make([]answer, len(works))
	for i, answers := range all {
		slices.SortFunc(answers, func(a, b answer) int { return cmp.Compare(a.Seconds, b.Seconds) })
		medians[i] = answers[rounds/2]
	}
	return medians
}

// agree stops the benchmark unless two answers are within tolerance of each other.
func agree(a, b []float64, tolerance float64) {
	if len(a) == 0 || !slices.EqualFunc(a, b, func(u, v float64) bool { return math.Abs(u-v) <= tolerance }) {
		panic(fmt.Sprintf("the answers differ:\n%v\n%v", a, b))
	}
}

// row prints a ratio that should be at least target.
func row(work, product, beside string, ratio, target float64) {
	line(work, product, beside, ratio, fmt.Sprintf("%gx", target), ratio >= target)
}

// timeRow prints the product's time, r[0], beside that of a peer, r[1].
func timeRow(work, peer string, r []answer, target float64) {
	row(work, r[0].String(), peer+", "+r[1].String(), r[1].Seconds/r[0].Seconds, target)
}

func line(work, product, beside string, ratio float64, target string, met bool) {
	if !met {
		target += ", missed"
	}
	fmt.Printf("| %s | %s | %s | %.3gx | %s |\n", work, product, beside, ratio, target)
}

func (a answer) String() string { return fmt.Sprintf("%.0f ms", 1000*a.Seconds) }

// rate writes things divided by the answer's seconds.
func (a answer) rate(things int) string {
	return humanize.Comma(int64(float64(things)/a.Seconds)) + "/s"
}

func megabytes(bytes float64) string { return humanize.Comma(int64(bytes/1e6)) + " MB" }

func shape(d harness.Data) string {
	return humanize.Comma(int64(len(d.Y))) + " x " + humanize.Comma(int64(d.Features))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
