package cli

import (
	"errors"

	"golang.org/x/sys/windows"
)

// closedPipe reports whether err came from writing to a pipe whose reader has gone. Windows never says EPIPE, and its
// code depends on how far the closing has got.
func closedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE) ||
		errors.Is(err, windows.ERROR_PIPE_NOT_CONNECTED)
}
