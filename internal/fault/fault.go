// Package fault describes why a request cannot be answered, in terms that know
// nothing of gRPC. The server turns each Kind into a status.
package fault

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Kind is the sort of thing that went wrong.
type Kind int

// The kinds of fault.
const (
	KindInvalid Kind = iota
	KindTooLarge
	KindUnknownDataset
	KindNotFinite
	KindBusy
	KindDiverged
	KindStalled
	KindStopping
	KindUnauthenticated
	KindInternal
)

// NoRow is the Row of a fault that concerns no row in particular.
const NoRow = -1

// Error is a fault with its place.
type Error struct {
	Kind  Kind
	Field string // the path of the request's field, or ""
	Row   int    // from 0, or NoRow
	Cause string
}

func (e *Error) Error() string {
	var parts []string
	if e.Field != "" {
		parts = append(parts, e.Field)
	}
	if e.Row != NoRow {
		parts = append(parts, "row "+strconv.Itoa(e.Row))
	}
	return strings.Join(append(parts, e.Cause), ": ")
}

// Invalid reports a field whose value makes no sense.
func Invalid(field, format string, args ...any) error {
	return InvalidRow(field, NoRow, format, args...)
}

// InvalidRow reports a row of a field whose value makes no sense.
func InvalidRow(field string, row int, format string, args ...any) error {
	return &Error{KindInvalid, field, row, fmt.Sprintf(format, args...)}
}

// TooLarge reports a field that is past a stated limit.
func TooLarge(field, format string, args ...any) error {
	return &Error{KindTooLarge, field, NoRow, fmt.Sprintf(format, args...)}
}

// UnknownDataset reports an id under which nothing is held.
func UnknownDataset(field string) error {
	return &Error{KindUnknownDataset, field, NoRow, "no data set has this id; upload it again"}
}

// NotFinite reports that what, computed at row, overflowed.
func NotFinite(row int, what string) error {
	return Overflow(row, "%s is not finite; try settings.standardize or a lower settings.rate", what)
}

// Overflow is like NotFinite, with other advice.
func Overflow(row int, format string, args ...any) error {
	return &Error{KindNotFinite, "", row, fmt.Sprintf(format, args...)}
}

// Busy reports a limit that a later call may find room under.
func Busy(field, format string, args ...any) error {
	return &Error{KindBusy, field, NoRow, fmt.Sprintf(format, args...)}
}

// New reports a fault that concerns no field or row.
func New(kind Kind, format string, args ...any) error {
	return &Error{kind, "", NoRow, fmt.Sprintf(format, args...)}
}

// Restate returns err, changed by restate if it is a fault.
func Restate(err error, restate func(*Error)) error {
	f, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	changed := *f
	restate(&changed)
	return &changed
}

// Quote quotes a user's text for a message. It cuts long text short, because a
// status travels in a header, and clients drop headers past a few KiB.
func Quote(text string) string {
	const most = 60
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return strconv.Quote(short) + "..."
	}
	return strconv.Quote(text)
}

// QuoteList quotes the first few of a list of names.
func QuoteList(names []string) string {
	const most = 6
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
