package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A job is a command as the CLI takes it, without its data. Every interface and every peer works from that.
type job struct {
	line  string
	suits func(shape) bool // nil if any does
	// exact says that the peer does the same arithmetic, on two classes of dense rows or without a bias.
	exact bool
}

func two(s shape) bool        { return s.classes == 2 }
func modest(s shape) bool     { return s.rows <= 50_000 }
func liftable(s shape) bool   { return modest(s) && s.features <= 30 }
func countable(s shape) bool  { return s.rows*max(s.length, min(s.features, 2000)) <= 2e7 }
func solvable(s shape) bool   { return two(s) && modest(s) && s.features <= 100 }
func searchable(s shape) bool { return s.rows <= 10_000 && s.features <= 100 }
func tiny(s shape) bool       { return s.kind == "tiny" }

// commands are timed through every interface.
var commands = []job{
	{"train", nil, true},
	{"pocket --order cyclic --init zero", countable, true},
	{"learn", nil, true},
	{"predict", nil, true},
	{"fit", searchable, false},
	{"separate", solvable, true},
	{"capacity --points 200 --dim 100 --trials 300", tiny, false},
}

// options are timed through Go, since an interface costs the same with any of them.
var options = []job{
	{"train --order shuffle --seed 1", nil, false},
	{"train --order shuffle-once", nil, false},
	{"train --order random", nil, false},
	{"train --rate 0.3 --no-bias", nil, true},
	{"train --init random", nil, false},
	{"train --rule error-correction", two, false},
	{"train --rule absolute", two, false},
	{"train --rule batch", two, false},
	{"train --schedule inverse", nil, false},
	{"train --min-score 1", nil, true},
	{"train --class-weight balanced --row-weight w", nil, true},
	{"train --average", nil, false},
	{"train --standardize", nil, false},
	{"train --standardize --order shuffle --average", nil, false},
	{"train --degree 2", liftable, false},
	{"train --radial 128 --radial-width 4", liftable, false},
	{"train --curve", nil, true},
	{"train --holdout 0.2", nil, false},
	{"train --folds 5", modest, false},
	{"train --order shuffle --repeat 6", modest, false},
	{"pocket", countable, false},
	{"pocket --ratchet", countable, false},
	{"pocket --standardize", countable, false},
	{"pocket --class-weight balanced", countable, false},
	{"learn --average", nil, false},
	{"learn --standardize", func(s shape) bool { return !s.sparse() }, false},
	{"separate --no-bias", solvable, true},
	{"separate --degree 2", func(s shape) bool { return solvable(s) && s.features <= 12 }, true},
}

// call is a job for one set.
type call struct {
	command string
	flags   []string
	// options has each flag's value as JSON would, under its name in Python.
	options map[string]any
}

func newCall(line string) call {
	words := strings.Fields(line)
	c := call{words[0], words[1:], map[string]any{}}
	for i, word := range c.flags {
		name, isFlag := strings.CutPrefix(word, "--")
		if !isFlag {
			continue
		}
		var value any = true
		if i+1 < len(c.flags) && !strings.HasPrefix(c.flags[i+1], "--") {
			if number, err := strconv.ParseFloat(c.flags[i+1], 64); err == nil {
				value = number
			} else {
				value = c.flags[i+1]
			}
		}
		c.options[strings.ReplaceAll(name, "-", "_")] = value
	}
	return c
}

func (c call) with(flag string, value int) call {
	return newCall(fmt.Sprint(c.command, " ", strings.Join(c.flags, " "), " --", flag, " ", value))
}

func (c call) has(option string) bool { return c.options[option] != nil }
