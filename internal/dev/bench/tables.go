package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dustin/go-humanize"
)

// lastRecord runs the CLI, and decodes the last line that it prints.
func (b *bench) lastRecord(into any, args ...string) {
	out := bytes.TrimSpace(must(exec.CommandContext(b.ctx, "bin/perceptron", append(args, "--output", "jsonl")...).Output()))
	check(json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], into))
}

// tables times the whole command. The peer's time leaves out the start of Python and its imports.
func (b *bench) tables() {
	const epochs, tolerance = 10, 0.03
	compare := func(name, path, test string, rows int, target float64) {
		args := []string{"train", path, "--standardize", "--order", "shuffle", "--average", "--epochs", fmt.Sprint(epochs), "--every", "0"}
		key := "errors"
		if test != "" {
			args, key = append(args, "--test", test, "--label-case", "fold"), "held_out_errors"
		}
		r := race(5, timed(func() []float64 {
			var result map[string]any
			b.lastRecord(&result, args...)
			return []float64{result[key].(float64) / float64(rows)}
		}), b.peer.task("table", path, 0, epochs, test))
		agree(r[0].Numbers, r[1].Numbers, tolerance)
		timeRow("The CLI, from "+name+" to a result", "pandas and scikit-learn", r, target)
	}
	if folder := os.Getenv("PERCEPTRON_DATA"); folder != "" {
		compare("Adult's two files", filepath.Join(folder, "adult.data.gz"), filepath.Join(folder, "adult.test.gz"), 16_281, 2)
	}
	for _, file := range []struct {
		format, extension string
		rows              int
	}{{"CSV", ".csv", 20_000}, {"CSV", ".csv", 200_000}, {"JSON lines", ".jsonl", 200_000}, {"Parquet", ".parquet", 200_000}, {"Excel", ".xlsx", 20_000}} {
		path := filepath.Join(b.peer.folder, "table"+file.extension)
		b.peer.task("write table", path, file.rows, 0, "")()
		compare(humanize.Comma(int64(file.rows))+" mixed rows in "+file.format, path, "", file.rows, 3)
	}
}
