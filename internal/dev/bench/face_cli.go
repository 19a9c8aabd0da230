package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/perceptron/perceptron/client"
)

// record has the fields of the CLI's last line of JSON that the benchmark reads.
type record struct {
	Errors, Rows, Separable, Trials float64
	Epochs, Updates                 int
	Weights                         []float64
	Verdict                         string
	HeldOutErrors                   float64 `json:"held_out_errors"`
	ExpectedError                   float64 `json:"expected_error"`
	LowerBound                      float64 `json:"lower_bound"`
}

// run runs the CLI, with its output going to the file "output".
func (b *bench) run(args ...string) {
	cmd, log, out := exec.CommandContext(b.ctx, perceptron, args...), new(bytes.Buffer), must(os.Create(b.path("output")))
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, log
	if err := cmd.Run(); err != nil {
		panic(fmt.Sprintf("%v: %v\n%s", args, err, log))
	}
}

// cli times a run of the CLI, and has read make an answer of its last line.
func (b *bench) cli(read func(record) answer, args ...string) work {
	run := timed(func() answer {
		b.run(append(args, "--output", "jsonl")...)
		return answer{}
	})
	return func() answer {
		seconds, r := run().Seconds, record{}
		out := bytes.TrimSpace(must(os.ReadFile(b.path("output"))))
		check(json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &r))
		a := read(r)
		a.Seconds = seconds
		return a
	}
}

// args returns the whole command line of a call.
func (d *set) args(c call) []string {
	args := append([]string{c.command}, c.flags...)
	switch c.command {
	case "capacity":
		return args
	case "predict":
		model := d.path("predict.json")
		d.run("train", d.file(), "--epochs", "1", "--every", "0", "--save", model)
		return append(args, model, d.file())
	case "learn":
		args = append(args, "--classes", strings.Join(d.classNames(), ","))
	}
	if c.has("curve") {
		args = append(args, "--every", "1000000000")
	} else if c.command != "separate" {
		args = append(args, "--every", "0")
	}
	return append(args, d.file())
}

// throughCLI starts from a file, in a process of its own, and saves the model.
func throughCLI(c call, d *set) work {
	args, model := d.args(c), d.path("model.json")
	switch c.command {
	case "capacity":
		return func() answer {
			a := timed(func() answer { d.run(append(args, "--output", "jsonl")...); return answer{} })()
			var r record
			check(json.NewDecoder(bytes.NewReader(must(os.ReadFile(d.path("output"))))).Decode(&r))
			a.Errors = r.Separable / r.Trials
			return a
		}
	case "predict":
		return d.cli(func(r record) answer { return answer{Numbers: []float64{r.Errors}} }, args...)
	case "separate":
		return d.cli(func(r record) answer { return verdictOf(r.Verdict == "separable") }, args...)
	}
	return d.cli(func(r record) answer {
		a := answer{Numbers: weightsOf(must(client.LoadModel(model))), Errors: r.Errors / float64(d.rows), Epochs: r.Epochs, Updates: r.Updates}
		if c.command == "fit" {
			a.Errors = r.ExpectedError
		}
		return a
	}, append(args, "--save", model)...)
}
