// Package cli is the perceptron command. It reads files, calls the server
// through the public client, and hands the events to package report.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/version"
	"github.com/perceptron/perceptron/server/local"
)

// The exit statuses.
const (
	exitFinished = 0
	exitFailed   = 1
	exitBadInput = 2
)

// inputError is a fault in the command line or in a file, which earns exitBadInput.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// app is what every command shares.
type app struct {
	stdin  io.Reader
	stdout *report.Output
	stderr io.Writer
	format report.Format
	server serverFlags
	view   *live.View
	places places
	// onUpload, if set, is told how many rows an upload has sent.
	onUpload func(rows int)
	// inputs is what the command reads, which no output may overwrite.
	inputs []fs.FileInfo
	pipe   *pipe // under stdout
	// stdoutFile is nil unless standard output goes to a regular file.
	stdoutFile fs.FileInfo
	newLocal   func(...client.Option) (*local.Client, error)
	page       *pageCommand // nil on the command line
}

// Main runs the command line, and returns the exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// A closed pipe then fails the write, and the run ends in good order.
	signal.Ignore(syscall.SIGPIPE)

	view := live.New(stderr)
	a := &app{stdin: stdin, pipe: &pipe{Writer: view.Beside(stdout)}, stderr: view.Beside(stderr), view: view, newLocal: local.New}
	a.stdout = report.NewOutput(a.pipe)
	if file, ok := stdout.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			a.stdoutFile = info
		}
	}
	parsed := false
	root := &cobra.Command{
		Use:              "perceptron",
		Short:            "Train perceptrons, and watch the weights after every update",
		Version:          version.String(),
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { parsed = true },
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(a.trainCommand(), a.pocketCommand(), a.fitCommand(), a.separateCommand(), a.capacityCommand(),
		a.predictCommand(), a.learnCommand(), a.watchCommand(), a.modelsCommand(), a.exportCommand(), a.webCommand())
	completeChoices(root)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteC()
	flushErr := a.stdout.Flush()
	if err != nil && !parsed {
		fmt.Fprintf(stderr, "perceptron: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return exitBadInput
	}
	if err = cmp.Or(err, flushErr); err == nil || closedPipe(err) {
		return exitFinished
	}
	a.say("%v", err)
	if errors.As(err, new(inputError)) || errors.As(err, new(*table.Error)) {
		return exitBadInput
	}
	return exitFailed
}

// say writes a line for the user, after the output so far.
func (a *app) say(format string, args ...any) {
	_ = a.stdout.Flush() // Main reports a failure.
	fmt.Fprintln(a.stderr, "perceptron:", report.Printable(fmt.Sprintf(format, args...)))
}

// interruptible returns a context that ends on Ctrl-C or the loss of the terminal. A second Ctrl-C ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
