package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// A section is the head of a table.
type section string

const (
	failures     section = "answers that differ | product | peer"
	besidePeers  section = "work | product | peer | speed"
	besideItself section = "work with no peer | with it | without | speed"
	tenfold      section = "ten times as many | time | peak memory"
	peaks        section = "peak memory | | the data | ratio"
	rates        section = "rate | "
	accuracies   section = "held-out accuracy | `fit` | it expects | logistic regression | SVC"
	proved       section = "data | separable | time | errors | lower bound | time"
)

type line struct {
	text string
	rank float64 // the lowest is printed first
}

// report gathers the lines of each section, and shows them on standard error as they come.
type report struct {
	sections []section
	lines    map[section][]line
}

func (r *report) add(s section, rank float64, cells ...string) {
	if r.lines == nil {
		r.lines = map[section][]line{}
	}
	if r.lines[s] == nil {
		r.sections = append(r.sections, s)
	}
	text := "| " + strings.Join(cells, " | ") + " |"
	r.lines[s] = append(r.lines[s], line{text, rank})
	fmt.Fprintln(os.Stderr, text)
}

// beside adds how many times as fast the product is as a peer.
func (r *report) beside(name string, ours answer, note, peer string, theirs answer) {
	speed := theirs.Seconds / ours.Seconds
	r.add(besidePeers, speed, name, ours.String()+note, peer+", "+theirs.String(), times(speed))
}

func (r *report) print() {
	for _, s := range r.sections {
		fmt.Printf("\n| %s |\n%s|\n", s, strings.Repeat("| --- ", 1+strings.Count(string(s), "|")))
		slices.SortStableFunc(r.lines[s], func(a, b line) int { return cmp.Compare(a.rank, b.rank) })
		for _, l := range r.lines[s] {
			fmt.Println(l.text)
		}
	}
}

func (a answer) String() string {
	if a.Seconds < 0.01 {
		return fmt.Sprintf("%.2f ms", 1000*a.Seconds)
	}
	return comma(1000*a.Seconds) + " ms"
}

func times(ratio float64) string { return fmt.Sprintf("%.3gx", ratio) }

func comma[N int | float64](n N) string { return humanize.Comma(int64(n)) }

func megabytes(bytes float64) string { return comma(bytes/1e6) + " MB" }
