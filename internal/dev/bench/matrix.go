package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// A face is one of the interfaces that users call.
type face struct {
	name string
	// source is where the peer gets its rows from, so that it has as much to do.
	source string
	work   func(call, *set) work
}

var faces = []face{{"Go", "memory", throughGo}, {"Python", "memory", throughPython}, {"the CLI", "file", throughCLI}, {"HTTP", "json", throughHTTP}}

func (b *bench) matrix() {
	for _, s := range append(b.shapes(), emailsShape) {
		var drawn *set
		data := sync.OnceValue(func() *set {
			if s == emailsShape {
				drawn = b.emails()
			} else {
				drawn = b.draw(s)
			}
			return drawn
		})
		for i, j := range slices.Concat(commands, options) {
			for k, f := range faces {
				name := fmt.Sprintf("`%s`, through %s: %v", j.line, f.name, s)
				// Only an upload in Go has a column of weights.
				timed := k == 0 || i < len(commands) || b.whole && !newCall(j.line).has("row_weight")
				if timed && (j.suits == nil || j.suits(s)) && b.wants(name) {
					b.cell(name, j, f, data())
				}
			}
		}
		if drawn != nil {
			drawn.drop()
		}
	}
}

// cell gives a job a length that suits its set, and times it beside its peer.
func (b *bench) cell(name string, j job, f face, d *set) {
	const visitWork, trainWork, checkedUpdates = 16, 2e8, 60
	c, work := newCall(j.line), d.rows*(cmp.Or(3*d.length, d.features)+visitWork)
	if d.classes > 2 {
		work *= d.classes / 2
	}
	switch c.command {
	case "train":
		runs := cmp.Or(c.options["folds"], c.options["repeat"], any(1.0)).(float64)
		c = c.with("epochs", min(max(trainWork/work/int(runs), 25), 1000))
	case "pocket":
		c = c.with("updates", min(max(100*trainWork/work, 5000), 100_000))
	}
	ours := f.work(c, d)
	first, scale := ours(), 1.0
	switch c.command {
	case "train": // A run that converges stops, and the peer would not.
		c.options["epochs"] = first.Epochs
	case "pocket": // Each of the peer's counts takes as long as any other, so it makes only the first few.
		c, scale = newCall(j.line).with("updates", checkedUpdates), float64(first.Updates)/checkedUpdates
		first = f.work(c, d)()
	}
	peer, theirs := b.peerOf(c, f, d, scale)
	if tiny(d.shape) {
		theirs() // Its first call loads modules and starts workers.
	}
	r := race(ours, theirs)
	// The last weights of a perceptron on noisy rows are a matter of luck.
	const luck = 0.3
	if j.exact && (c.command == "predict" || c.command == "pocket" || two(d.shape) && (!d.sparse() || c.has("no_bias"))) {
		b.same(name, first, r[1])
	} else {
		b.asGood(name, first, r[1], luck)
	}
	note := ""
	if share := d.bytes() * float64(r[0].Epochs) / r[0].Seconds / bandwidth(); c.command == "train" && d.bytes() > 32e6 {
		note = fmt.Sprintf(", %.0f%% of memory's speed", 100*share)
	}
	b.beside(name, r[0], note, peer, r[1])
}
