package table

import (
	"fmt"

	"github.com/perceptron/perceptron/internal/fault"
)

// Error is something wrong with a file, or with what was asked of it.
type Error struct {
	File  string
	Line  int // from 1; 0 if it concerns the whole file
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// missingError is a cell with no value, which Options.DropMissing forgives.
type missingError struct {
	place, cell string
}

func (e *missingError) Error() string {
	if e.cell == "" {
		return e.place + " is empty"
	}
	return e.place + " is " + fault.Quote(e.cell)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
