package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// streamed returns a run whose every update comes to the Go client. Its numbers are the last weights, and then the
// count of updates.
func (b *bench) streamed(d *harness.Daemon, data harness.Data, epochs int) work {
	request := &pb.TrainRequest{Dataset: b.uploaded(d, data), Settings: &pb.Settings{MaxEpochs: new(int64(epochs))}}
	return timed(func() []float64 {
		var last *pb.Update
		updates := 0.0
		for event, err := range d.Client.TrainEvents(b.ctx, request) {
			check(err)
			if event.GetUpdate() != nil {
				last, updates = event.GetUpdate(), updates+1
			}
		}
		return append(last.GetWeights(), last.GetBias(), updates)
	})
}

func (a answer) updates() int { return int(a.Numbers[len(a.Numbers)-1]) }

func (b *bench) stream() {
	d := b.start(perceptrond)
	for _, shape := range [][2]int{{2, 600}, {100, 200}} {
		features, epochs := shape[0], shape[1]
		r := race(5, b.streamed(d, harness.NewData(10_000, features, flipped), epochs))[0]
		fmt.Printf("| Every update to the Go client, %d features | %s | | | |\n", features, r.rate(r.updates()))
	}
}

// cli returns a run of the CLI with jsonl output. Its numbers are the result's weights, and then its updates.
func (b *bench) cli(args ...string) work {
	return timed(func() []float64 {
		cmd := exec.CommandContext(b.ctx, "bin/perceptron", append(args, "--output", "jsonl")...)
		lines := bufio.NewScanner(bufio.NewReaderSize(must(cmd.StdoutPipe()), 1<<16))
		check(cmd.Start())
		var last []byte
		for lines.Scan() {
			last = append(last[:0], lines.Bytes()...)
		}
		check(cmd.Wait())
		var result struct {
			Weights       []float64
			Bias, Updates float64
		}
		check(json.Unmarshal(last, &result))
		return append(result.Weights, result.Bias, result.Updates)
	})
}

func (b *bench) csvFile(data harness.Data) string {
	path := filepath.Join(b.peer.folder, "data.csv")
	check(data.WriteCSV(path))
	return path
}

func (b *bench) jsonl() {
	d, data := b.start(perceptrond), harness.NewData(10_000, 2, flipped)
	r := race(5, b.cli("train", b.csvFile(data), "--epochs", "1500", "--server", d.Address), b.streamed(d, data, 1500))
	agree(r[0].Numbers, r[1].Numbers, 0)
	row("The CLI's jsonl, 2 features", r[0].rate(r[0].updates()), "the Go client, "+r[1].rate(r[1].updates()),
		r[1].Seconds/r[0].Seconds, 0.25)
}

func (b *bench) read() {
	data := harness.NewData(100_000, 100, flipped)
	for _, digits := range []string{"all their digits", "six decimals"} {
		path := b.csvFile(data)
		r := race(3, b.cli("train", path, "--updates", "1"), b.peer.work("load", data, 0, path))
		// One update from zero gives y times the first row.
		agree(floats.ScaleTo(make([]float64, data.Features), data.Y[0], r[0].Numbers[:data.Features]), r[1].Numbers, 0)
		timeRow("The CLI, from a CSV file of "+shape(data)+" with "+digits+" to a result", "numpy.loadtxt", r, 1)
		for i, v := range data.X {
			data.X[i] = math.Round(v*1e6) / 1e6
		}
	}
}
