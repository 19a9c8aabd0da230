package table

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/perceptron/perceptron/internal/fault"
)

// ErrMisread is in the chain of an [Error] which shows that the rows before it were misread too. Whatever was
// learned from them is of no use.
var ErrMisread = errors.New("the rows were misread")

// errLostPlace marks a failure after which it is not known where the next row starts, so that no row can be skipped.
var errLostPlace = errors.New("the next row cannot be found")

// lostPlace marks err so, if it is an [Error].
func lostPlace(err error) error {
	if bad, ok := errors.AsType[*Error](err); ok && bad.Kind == nil {
		bad.Kind = errLostPlace
	}
	return err
}

// Error is something wrong with a file, or with what was asked of it.
type Error struct {
	File  string
	Line  int // from 1; 0 if it concerns the whole file
	Cause string
	Kind  error // such as ErrMisread; mostly nil
}

func (e *Error) Unwrap() error { return e.Kind }

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// missingError is a cell with no value, which Options.DropMissing forgives.
type missingError struct {
	place, cell string
	why         string // it cannot be filled in; mostly ""
	isLabel     bool
}

func (e *missingError) Error() string {
	if e.cell == "" {
		return e.place + " is empty" + e.why
	}
	return e.place + " is " + fault.Quote(e.cell) + e.why
}

func plural(n int, noun string) string {
	return strconv.Itoa(n) + " " + english.PluralWord(n, noun, noun+"s")
}
