//go:build !windows

package cli

import (
	"errors"
	"syscall"
)

// closedPipe reports whether err came from writing to a pipe whose reader has gone.
func closedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
