package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client/internal/table"
)

// failure is an error with the exit status that it earns.
type failure struct {
	error
	status int
}

func (f *failure) Unwrap() error { return f.error }

func badInput(format string, args ...any) error {
	return &failure{fmt.Errorf(format, args...), exitBadInput}
}

// wrapFailure gives a status to an error that has none.
func wrapFailure(err error) error {
	if _, ok := errors.AsType[*failure](err); ok || err == nil {
		return err
	}
	if _, ok := errors.AsType[*table.Error](err); ok {
		return &failure{err, exitBadInput}
	}
	return &failure{err, exitFailed}
}

// action adapts the work of a command to cobra.
func action(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error { return wrapFailure(work(cmd, args)) }
}
