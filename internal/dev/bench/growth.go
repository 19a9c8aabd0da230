package main

import (
	"fmt"
	"os/exec"
	"time"

	"github.com/perceptron/perceptron/internal/dev/harness"
)

// growth times whole commands on a set, and on ones with ten times its rows, its features or its classes.
func (b *bench) growth() {
	rng := b.random("growth")
	rows, features := 15_000+rng.IntN(10_000), 30+rng.IntN(20)
	for _, base := range []shape{
		{"dense", rows, features, 2, 0}, {"dense", rows, features, 4, 0}, {"dense", 200, 100 * features, 2, 0},
		{"sparse", rows, 2500 * features, 2, features}, {"sparse", rows, 2500 * features, 4, features},
	} {
		long, wide, varied := base, base, base
		long.rows, wide.features, varied.classes = 10*base.rows, 10*base.features, 10*base.classes
		grown := []struct {
			what string
			shape
		}{{"rows", long}, {"features", wide}}
		if base.classes > 2 {
			grown = append(grown[:0], grown[0])
			grown[0].what, grown[0].shape = "classes", varied
		}
		for _, g := range grown {
			var small, large *set
			for _, line := range []string{"train --epochs 20", "pocket --updates 2000", "learn", "predict"} {
				name := fmt.Sprintf("%s, for `%s`: %v", g.what, line, base)
				if !b.wants("growth in " + name) {
					continue
				} else if small == nil {
					small, large = b.draw(base), b.draw(g.shape)
				}
				before, beforePeak := small.cost(newCall(line))
				after, afterPeak := large.cost(newCall(line))
				b.add(tenfold, -after.Seconds/before.Seconds, name,
					fmt.Sprintf("%s, to %v", times(after.Seconds/before.Seconds), after),
					fmt.Sprintf("%s, to %s for %s of rows", times(afterPeak/beforePeak), megabytes(afterPeak), megabytes(large.bytes())))
			}
			if small != nil {
				small.drop()
			}
		}
	}
}

// cost returns the time of a run of the CLI, and the most memory that it holds. The kernel's own figure for a child
// starts at its parent's, so this watches it.
func (d *set) cost(c call) (_ answer, peak float64) {
	args := d.args(c)
	cmd := exec.CommandContext(d.ctx, perceptron, args...)
	check(cmd.Start())
	for _, now, err := harness.Memory(cmd.Process); err == nil; _, now, err = harness.Memory(cmd.Process) {
		peak = now
		time.Sleep(time.Millisecond)
	}
	check(cmd.Wait())
	return race(timed(func() answer {
		d.run(args...)
		return answer{}
	}))[0], peak
}

// serverPeaks measures by how much an upload and a run raise the peak memory of a new daemon.
func (b *bench) serverPeaks() {
	for _, s := range b.shapes() {
		for _, line := range []string{"train --epochs 10", "train --epochs 10 --standardize", "pocket --updates 500"} {
			name := fmt.Sprintf("the server, for `%s`: %v", line, s)
			if modest(s) || !b.wants("peak memory of "+name) {
				continue
			}
			own := *b
			own.daemon = must(harness.Start(b.ctx, perceptrond))
			idle, _, err := own.daemon.Memory()
			check(err)
			d := own.draw(s)
			throughGo(newCall(line), d)()
			_, peak, err := own.daemon.Memory()
			check(err)
			own.daemon.Kill()
			b.add(peaks, -(peak-idle)/d.bytes(), name, megabytes(peak-idle), megabytes(d.bytes()), times((peak-idle)/d.bytes()))
		}
	}
}
