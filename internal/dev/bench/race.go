package main

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

// answer is what some work took, and what it found.
type answer struct {
	Seconds float64
	Numbers []float64 // weights that are not 0, or whatever else both sides can get exactly
	Errors  float64   // as a share of the rows
	Epochs  int
	Updates int
}

type work func() answer

func timed(run func() answer) work {
	return func() answer {
		began := time.Now()
		a := run()
		a.Seconds = time.Since(began).Seconds()
		return a
	}
}

// race runs the works in turn, for up to five rounds or about a second, and returns the median answer of each.
func race(works ...work) []answer {
	all, began := make([][]answer, len(works)), time.Now()
	for len(all[0]) < 5 && (len(all[0])%2 == 0 || time.Since(began) < time.Second) {
		for i, w := range works {
			runtime.GC()
			all[i] = append(all[i], w())
		}
		if time.Since(began) > 3*time.Second {
			break
		}
	}
	medians := make([]answer, len(works))
	for i, answers := range all {
		slices.SortFunc(answers, func(a, b answer) int { return cmp.Compare(a.Seconds, b.Seconds) })
		medians[i] = answers[(len(answers)-1)/2]
	}
	return medians
}

// same notes a failure unless two answers have equal numbers.
func (r *report) same(name string, ours, theirs answer) {
	if len(ours.Numbers) == 0 || !slices.Equal(ours.Numbers, theirs.Numbers) {
		r.add(failures, 0, name, fmt.Sprintf("%.100s", fmt.Sprint(ours.Numbers)), fmt.Sprintf("%.100s", fmt.Sprint(theirs.Numbers)))
	}
}

// asGood notes a failure if the product's errors pass the peer's by more than a share of the rows.
func (r *report) asGood(name string, ours, theirs answer, tolerance float64) {
	if !(ours.Errors <= theirs.Errors+tolerance) {
		r.add(failures, 0, name, fmt.Sprintf("errors on %.3f of the rows", ours.Errors), fmt.Sprintf("on %.3f", theirs.Errors))
	}
}

// bandwidth returns the bytes a second that one core reads from memory, in order.
var bandwidth = sync.OnceValue(func() float64 {
	memory := bytes.Repeat([]byte{1}, 1<<30)
	read := timed(func() answer { return answer{Epochs: bytes.IndexByte(memory, 0)} })
	return float64(len(memory)) / race(read)[0].Seconds
})
