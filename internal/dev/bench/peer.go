package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/client"
)

// peer is a running peer.py.
type peer struct {
	in      io.WriteCloser
	answers *json.Decoder
}

// startPeer gives numpy one thread. It drops any OpenBLAS settings, which could keep numpy from the best code for
// this CPU.
func startPeer(ctx context.Context) *peer {
	cmd := exec.CommandContext(ctx, ".cache/python/bin/python", "internal/dev/bench/peer.py")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	cmd.Env, cmd.Stderr = append(cmd.Env, "OPENBLAS_NUM_THREADS=1"), os.Stderr
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	return &peer{in, json.NewDecoder(out)}
}

func (p *peer) stop() { check(p.in.Close()) }

// task returns a call of a function in one of the peer's modules, such as "peer_tables.write".
func (p *peer) task(function string, args ...any) work {
	return func() (a answer) {
		check(json.NewEncoder(p.in).Encode(append([]any{function}, args...)))
		check(p.answers.Decode(&a))
		return a
	}
}

func (d *set) modelFile() string {
	path := d.path("peer.json")
	check(client.SaveModel(path, d.model()))
	return path
}

// throughPython goes from arrays to arrays, with the package's private daemon running.
func throughPython(c call, d *set) work {
	if c.command == "predict" {
		c.options["model"] = d.modelFile()
	}
	return d.peer.task("peer_package.run", c.command, d.arrays(), c.options)
}

// peerOf returns the fastest other way to do a call. Its time in the call itself is multiplied by scale.
func (b *bench) peerOf(c call, f face, d *set, scale float64) (name string, _ work) {
	if c.command == "learn" && f.source == "file" && d.sparse() && len(c.options) == 0 {
		return "Vowpal Wabbit", b.wabbit(d)
	}
	switch name = "scikit-learn"; {
	case c.command == "pocket" || c.options["rule"] == "batch":
		name = "numpy"
	case c.command == "separate" || c.command == "capacity":
		name = "scipy"
	case c.command == "predict":
		if c.options["model"] = d.modelFile(); f.source == "file" {
			c.options["output"] = b.path("predictions.csv")
		}
	}
	path := map[string]func() string{"memory": d.arrays, "file": d.file, "json": d.messages}[f.source]()
	return name, b.peer.task("peer_jobs.run", c.command, path, d.features, c.options, scale)
}

// wabbit returns one pass of Vowpal Wabbit, from a file to a saved model. Python's start is not timed.
func (b *bench) wabbit(d *set) work {
	const script = `import sys, time, vowpalwabbit
began = time.perf_counter()
vw = vowpalwabbit.Workspace(arg_list=sys.argv[1:])
errors = vw.get_sum_loss() / vw.get_weighted_examples()
vw.finish()
print(time.perf_counter() - began, errors)`
	args := []string{"-c", script, "--quiet", "--data", d.pairs("vw", " |"), "--bit_precision", "20", "--loss_function", "hinge",
		"--final_regressor", b.path("model.vw")}
	if d.classes > 2 {
		args = append(args, "--oaa", fmt.Sprint(d.classes))
	} else {
		args = append(args, "--binary")
	}
	return func() (a answer) {
		must(fmt.Sscan(string(must(exec.CommandContext(b.ctx, ".cache/text/bin/python", args...).Output())), &a.Seconds, &a.Errors))
		return a
	}
}
