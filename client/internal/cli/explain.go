package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/internal/access"
	"github.com/perceptron/perceptron/internal/fault"
)

// places is where the parts of a request came from.
type places struct {
	data, test  report.Source
	model, name string
	anyIndex    bool // the rows are wide only because nothing says how many features they have
}

// flagOfField says which flag sets each field that the server may name. For the other settings, stream
// options and top-level fields, the flag has the field's name.
var flagOfField = map[string]string{
	"column.kind":                  "--categorical",
	"column.date_order":            "--date-order",
	"dataset.example":              "--example",
	"dataset.label":                "--label",
	"dataset.features":             "--features",
	"dataset.positive":             "--positive",
	"dataset.classes":              "--classes",
	"setup.features":               "--features",
	"setup.classes":                "--classes",
	"setup.replace":                "--replace",
	"setup.producer":               "--producer",
	"setup.first_row":              "--first-row",
	"setup.new_classes":            "--new-classes",
	"setup.positive":               "--positive",
	"settings.max_epochs":          "--epochs",
	"settings.max_updates":         "--updates",
	"stream.max_events_per_second": "--events-per-second",
	"holdout.fraction":             "--holdout",
	"holdout.test":                 "--test",
	"dimensions":                   "--dim",
}

func flagOf(field string) string {
	switch message, name, nested := strings.Cut(field, "."); {
	case strings.HasPrefix(message, "candidates"):
		return candidateFlag(message, name)
	case flagOfField[field] != "":
		return flagOfField[field]
	case nested && (message == "settings" || message == "stream"):
		field, _, _ = strings.Cut(name, ".")
	case nested, slices.Contains([]string{"", "dataset", "part", "model", "holdout"}, field):
		return ""
	}
	return "--" + strings.ReplaceAll(field, "_", "-")
}

// userName returns the user's word for a place in a server's message: a field, or a flag of perceptrond.
func (a *app) userName(place fault.Place) string {
	switch {
	case place == "model":
		return "--from"
	case !strings.HasPrefix(string(place), "--"):
		return cmp.Or(flagOf(string(place)), string(place))
	case a.server.address == "":
		return ""
	}
	return " (perceptrond " + string(place) + ")"
}

// explain restates a server's error in the user's terms: flags for fields, and lines for rows.
func (a *app) explain(err error) error {
	s, ok := status.FromError(err)
	if !ok || err == nil {
		return err
	}
	info := errorInfo(s)
	switch {
	case s.Code() == codes.Unauthenticated:
		return fmt.Errorf("%s: %s; pass --token-file or set %s", a.server.address, s.Message(), access.TokenVariable)
	case s.Code() == codes.Unavailable && strings.Contains(s.Message(), "server preface") && !a.server.usesTLS():
		return fmt.Errorf("no answer from the server at %s; if it uses TLS, pass --tls or --tls-ca", a.server.address)
	case info == nil || info.GetReason() == "STOPPING":
		return fmt.Errorf("no answer from the server at %s: %s", cmp.Or(a.server.address, "this process"), s.Message())
	}
	field, row := info.GetMetadata()["field"], info.GetMetadata()["row"]
	text := fault.Text(info.GetMetadata()["cause"]).Spell(a.userName)
	if row != "" {
		text = "row " + row + ": " + text
	}
	if info.GetMetadata()["cause"] == "" {
		text = s.Message()
	} else if place := a.places.of(field, row); place != "" {
		text = place + ": " + text
	}
	if a.places.anyIndex && needsWidth(info) {
		text += "; if the indices end at N, pass --features 1-N"
	}
	switch {
	case s.Code() == codes.InvalidArgument || s.Code() == codes.AlreadyExists || info.GetReason() == "UNKNOWN_NAME" ||
		info.GetReason() == "TOO_LARGE" && field != "":
		return badInput("%s", text)
	case s.Code() == codes.OutOfRange:
		return overflow{errors.New(text)}
	}
	return errors.New(text)
}

// needsWidth reports whether the server has refused a setting that wide rows cannot have.
func needsWidth(info *errdetails.ErrorInfo) bool {
	field := info.GetMetadata()["field"]
	return field == "settings.weights" || field == "settings.init" || field == "settings.degree" && info.GetReason() == "TOO_LARGE"
}

func errorInfo(s *status.Status) *errdetails.ErrorInfo {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info
		}
	}
	return nil
}

// lacksRows reports whether err is Learn's refusal of a stream that ended before its first row.
func lacksRows(err error) bool {
	about := errorInfo(status.Convert(err)).GetMetadata()
	return about["field"] == "part" && about["row"] == ""
}

// overflow is the error of a run whose last weights are of no use.
type overflow struct{ error }

// of returns the file, line or flag behind a field and a row of the request.
func (p places) of(field, row string) string {
	source := p.data
	switch {
	case field == "name" && p.name != "":
		return p.name
	case strings.HasPrefix(field, "model"):
		return strings.TrimSuffix(p.model+": "+strings.TrimPrefix(field, "model."), ": model")
	case strings.HasPrefix(field, "holdout.test"):
		source = p.test
	case flagOf(field) != "" || field == "" && row == "":
		return flagOf(field)
	}
	if row, err := strconv.Atoi(row); err == nil && row < len(source.Lines) {
		return fmt.Sprintf("%s:%d", source.Name, source.Lines[row])
	}
	return source.Name
}
