package main

import (
	"fmt"
	"strings"
)

// extras are what no peer does. Each is a command line with and without something, in which TABLE is a file of mixed
// columns, ROWS and MORE of numbers, PLANE one of two features, MODEL a model of ROWS, and OUT the start of a new file's name.
var extras = [][2]string{
	{"train PLANE --epochs 20 --every 1 --output jsonl", "train PLANE --epochs 20 --every 1 --output csv"},
	{"train PLANE --epochs 20 --every 1 --output text", "train PLANE --epochs 20 --every 1 --output csv"},
	{"train ROWS --epochs 20 --output jsonl --changes", "train ROWS --epochs 20 --output jsonl"},
	{"train ROWS --epochs 20 --output jsonl --bounds", "train ROWS --epochs 20 --output jsonl"},
	{"train ROWS --epochs 2 --output jsonl --visits", "train ROWS --epochs 12 --output jsonl"},
	{"train ROWS --epochs 300 --output jsonl --events-per-second 10", "train ROWS --epochs 300 --every 0"},
	{"train ROWS --epochs 300 --output jsonl --from-update 100000000", "train ROWS --epochs 300 --every 0"},
	{"train ROWS --time-limit 1h", "train ROWS"},
	{"train ROWS --plot OUT.png", "train ROWS"},
	{"train ROWS --plot OUT.svg --view mistakes", "train ROWS"},
	{"train ROWS --plot OUT.html", "train ROWS"},
	{"train PLANE --plot OUT.gif", "train PLANE"},
	{"train ROWS --tensorboard OUT", "train ROWS"},
	{"train ROWS --from MODEL --save OUT.json", "train ROWS"},
	{"train PLANE --weights 1,1 --bias 1 --positive 0", "train PLANE"},
	{"train ROWS --classes 0,1 --test MORE", "train ROWS"},
	{"train ROWS --no-header --separator comma --decimal point --keep-label NA", "train ROWS"},
	{"train ROWS --server DAEMON --retry-for 1s", "train ROWS"},
	{"train ROWS --server DAEMON --name bench --replace", "train ROWS --server DAEMON"},
	{"watch bench --server DAEMON", "train ROWS --server DAEMON"},
	{"predict --name bench ROWS --server DAEMON --no-label", "predict MODEL ROWS --server DAEMON --no-label"},
	{"models get bench OUT.json --server DAEMON", "models list --server DAEMON"},
	{"export MODEL OUT.onnx", "train --example and"},
	{"predict MODEL ROWS --keep 1", "predict MODEL ROWS"},
	{"learn ROWS --classes 0,1 --every 0 --skip-bad --new-classes", "learn ROWS --classes 0,1 --every 0"},
	{"learn ROWS --classes 0,1 --every 0 --server DAEMON --name stream --replace --producer p --first-row 0",
		"learn ROWS --classes 0,1 --every 0 --server DAEMON"},
	{"train TABLE --epochs 10 --header 1 --label answer --ignore number0 --categorical category0 --text note", "train TABLE --epochs 10"},
	{"train TABLE --epochs 10 --features 1-12 --drop-missing", "train TABLE --epochs 10"},
	{"train TABLE --epochs 10 --holdout 0.2 --group category0", "train TABLE --epochs 10 --holdout 0.2"},
	{"pocket PLANE --epochs 20 --refine --effort 1", "pocket PLANE --epochs 20"},
	{"fit PLANE --candidate --standardize --candidate --average", "fit PLANE"},
	{"capacity --points 20 --dim 10 --trials 2000 --each-trial --output jsonl", "capacity --points 20 --dim 10 --trials 2000"},
}

func (b *bench) outputs() {
	var places *strings.Replacer
	for _, pair := range extras {
		name := fmt.Sprintf("`%s`", pair[0])
		if !b.wants(name) {
			continue
		} else if places == nil {
			places = b.places()
		}
		run := func(line string) work {
			return timed(func() answer {
				b.run(strings.Fields(places.Replace(line))...)
				return answer{}
			})
		}
		r := race(run(pair[0]), run(pair[1]))
		speed := r[1].Seconds / r[0].Seconds
		b.add(besideItself, speed, name, r[0].String(), fmt.Sprintf("`%s`, %v", pair[1], r[1]), times(speed))
	}
}

// places makes the files that the extras name.
func (b *bench) places() *strings.Replacer {
	rng := b.random("extras")
	rows, plane := b.draw(shape{"rows", 8000 + rng.IntN(4000), 16 + rng.IntN(8), 2, 0}), b.draw(shape{"plane", 8000 + rng.IntN(4000), 2, 2, 0})
	table, model := b.path("table.csv"), b.path("extras.json")
	b.peer.task("peer_tables.write", table, 20_000, b.seed)()
	b.run("train", rows.file(), "--save", model, "--server", b.daemon.Address, "--name", "bench", "--replace")
	return strings.NewReplacer(
		"ROWS", rows.file(), "MORE", b.draw(shape{"more", 2000, rows.features, 2, 0}).file(), "PLANE", plane.file(), "TABLE", table, "MODEL", model, "OUT", b.path("out"), "DAEMON", b.daemon.Address)
}
