package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/internal/report"
	"github.com/perceptron/perceptron/internal/table"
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

// flagOfField says which flag sets each field that the server may name.
var flagOfField = map[string]string{
	"dataset.example":              "--example",
	"dataset.positive":             "--positive",
	"settings.rate":                "--rate",
	"settings.max_epochs":          "--epochs",
	"settings.max_updates":         "--updates",
	"settings.time_limit":          "--time-limit",
	"settings.order":               "--order",
	"settings.init":                "--init",
	"settings.weights":             "--weights",
	"settings.bias":                "--bias",
	"settings.no_bias":             "--no-bias",
	"stream.every":                 "--every",
	"stream.max_events_per_second": "--events-per-second",
	"points":                       "--points",
	"dimensions":                   "--dim",
}

// explain restates a server's error in the user's terms: flags for fields, and
// lines for rows.
func (a *app) explain(err error, source report.Source) error {
	s, ok := status.FromError(err)
	if !ok || err == nil {
		return err
	}
	switch s.Code() {
	case codes.Canceled:
		return errors.New("interrupted")
	case codes.Unavailable:
		return fmt.Errorf("no answer from the server at %s: %s", a.server.address, s.Message())
	default:
	}
	var info *errdetails.ErrorInfo
	for _, detail := range s.Details() {
		if found, ok := detail.(*errdetails.ErrorInfo); ok {
			info = found
		}
	}
	field := info.GetMetadata()["field"]
	place, isFlag := flagOfField[field]
	if !isFlag {
		place = source.Name
	}
	if row, err := strconv.Atoi(info.GetMetadata()["row"]); err == nil && row < len(source.Lines) {
		place = fmt.Sprintf("%s:%d", source.Name, source.Lines[row])
	}
	text := fieldPath.ReplaceAllStringFunc(strings.TrimPrefix(s.Message(), field+": "), func(path string) string {
		return cmp.Or(flagOfField[path], path)
	})
	if place != "" {
		text = place + ": " + text
	}
	if s.Code() == codes.InvalidArgument || info.GetReason() == "TOO_LARGE" {
		return badInput("%s", text)
	}
	return errors.New(text)
}

// fieldPath also matches quoted text, which is the user's and is left alone.
var fieldPath = regexp.MustCompile(`"(\\.|[^"\\])*"|\b[a-z]+\.[a-z_]+\b`)
