package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// files times the CLI from a CSV file to its first update, beside readers that only read.
func (b *bench) files() {
	rng := b.random("files")
	for _, s := range []shape{
		{"six decimals", 80_000 + rng.IntN(40_000), 80 + rng.IntN(40), 2, 0},
		{"all the digits", 40_000 + rng.IntN(20_000), 80 + rng.IntN(40), 2, 0},
		{"small whole numbers", 800_000 + rng.IntN(400_000), 8 + rng.IntN(8), 2, 0},
	} {
		name := fmt.Sprint("reading CSV: ", s)
		if !b.wants(name) {
			continue
		}
		d := b.draw(s)
		for i, v := range d.x {
			d.x[i] = map[string]float64{"six": v, "all": v / 3, "small": math.Round(50 + 10*v)}[strings.Fields(s.kind)[0]]
		}
		ours := b.cli(func(r record) answer { // One update from zero gives y times the first row.
			floats.Scale(2*d.y[0]-1, r.Weights)
			return answer{Numbers: r.Weights}
		}, "train", d.file(), "--updates", "1")
		readers := []string{"numpy.loadtxt", "pyarrow"}
		r := race(ours, b.peer.task("peer_rows.load", d.file(), readers[0]), b.peer.task("peer_rows.load", d.file(), readers[1]))
		for i, reader := range readers {
			b.same(name, r[0], r[i+1])
			b.beside(name, r[0], "", reader, r[i+1])
		}
		d.drop()
	}
}

var tableFlags = strings.Fields("--standardize --order shuffle --average --epochs 10 --every 0")

// tables times the whole command, on columns of every kind.
func (b *bench) tables() {
	const epochs, tolerance = 10, 0.03
	compare := func(name string, ours work, path, test string) {
		r := race(ours, b.peer.task("peer_tables.train", path, test, epochs))
		b.asGood(name, r[0], r[1], tolerance)
		b.beside(name, r[0], "", "pandas and scikit-learn", r[1])
	}
	if os.Getenv("PERCEPTRON_DATA") != "" && b.wants("a table: Adult") {
		const testRows = 16_281
		path, test := published("adult.data.gz"), published("adult.test.gz")
		args := slices.Concat([]string{"train", path, "--test", test, "--label-case", "fold"}, tableFlags)
		compare("a table: Adult", b.cli(func(r record) answer { return answer{Errors: r.HeldOutErrors / testRows} }, args...), path, test)
	}
	small := 15_000 + b.random("tables").IntN(10_000)
	for _, file := range []struct {
		extension string
		rows      int
	}{{"csv", small}, {"csv", 10 * small}, {"jsonl", 10 * small}, {"parquet", 10 * small}, {"xlsx", small}} {
		name, path := fmt.Sprintf("a table: %s mixed rows in .%s", comma(file.rows), file.extension), b.path("table."+file.extension)
		if b.wants(name) {
			b.peer.task("peer_tables.write", path, file.rows, b.seed)()
			share := func(r record) answer { return answer{Errors: r.Errors / float64(file.rows)} }
			compare(name, b.cli(share, append([]string{"train", path}, tableFlags...)...), path, "")
		}
	}
}
