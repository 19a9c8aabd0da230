// Package report prints the server's events: as text for a person, or as JSON
// lines or CSV for a program. Names that came from a user's file stay text in
// all three.
package report

import (
	"bufio"
	"io"
	"math"
	"sync"
	"time"
)

// Format is a kind of output.
type Format int

// The formats.
const (
	Text Format = iota
	JSONL
	CSV
)

// Source is what the printers know about the data, beyond what the server says.
type Source struct {
	Name   string
	Label  string   // the label column, for a person; "" for a built-in example
	Lines  []int    // for each row, its line in the file; nil without a file
	Weight string   // the column of the rows' weights, or ""
	Test   string   // the name of the file of held-out rows, or ""
	Kept   []string // the columns that are passed through to predictions
	Paired bool     // only the rows of two classes are used
	// FirstIndex is the number that a LIBSVM file gives to the first feature of wide rows.
	FirstIndex int32
	// SkipsZero, if set, reports whether rows that were counted from 0 have proved to be numbered from 1.
	SkipsZero func() bool
}

// flushDelay is short enough to look live, and long enough to fill a buffer when
// events come fast.
const flushDelay = 10 * time.Millisecond

// Output buffers a writer, but never for long. Once a write has failed, every
// later call returns that error.
type Output struct {
	mu     sync.Mutex
	buffer *bufio.Writer
	timer  *time.Timer
}

// NewOutput wraps w. The caller must call Flush at the end.
func NewOutput(w io.Writer) *Output {
	o := &Output{buffer: bufio.NewWriterSize(w, 64<<10)}
	o.timer = time.AfterFunc(math.MaxInt64, func() { _ = o.Flush() }) // The buffer remembers a failure.
	return o
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.buffer.Buffered() == 0 {
		o.timer.Reset(flushDelay)
	}
	return o.buffer.Write(p)
}

// Flush writes what is buffered now.
func (o *Output) Flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timer.Stop()
	return o.buffer.Flush()
}
