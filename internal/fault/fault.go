// Package fault describes why a request cannot be answered: the kind of cause, the cause and its place. The server
// and the CLI each name the places in their own words.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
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
	KindUnknownModel
	KindNotFinite
	KindBusy
	KindDiverged
	KindStalled
	KindStopping
	KindUnauthenticated
	KindInternal
	KindUnknownName
	KindNameTaken
	KindNameHeld
	KindEnded
	KindNoStore
	KindNoWeights
	KindStoreFull
	KindStoreFailed
)

// NoRow is the Row of a fault that concerns no row in particular.
const NoRow = -1

// Place is a part of a request. The constants are those that the engine knows, and a caller may make its own.
type Place string

// The engine's places, as parts of a run's specification.
const (
	Data        Place = "spec.data"
	Features    Place = "spec.features"
	Label       Place = "spec.label"
	Positive    Place = "spec.positive"
	Degree      Place = "spec.degree"
	Radial      Place = "spec.radial"
	RadialWidth Place = "spec.radial_width"
	Folds       Place = "spec.folds"
	Rate        Place = "spec.rate"
	Standardize Place = "spec.standardize"
	Holdout     Place = "spec.holdout"
	Test        Place = "spec.test"
	Refine      Place = "spec.refine"
	Categorical Place = "spec.categorical"
	DateOrder   Place = "spec.date_order"
)

// Text is a sentence in which ${place} stands for a [Place], and $$ for a dollar sign.
type Text string

// Textf is like fmt.Sprintf. An argument that is a Place stays one, and no other can become one.
func Textf(format string, args ...any) Text {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Place:
			args[i] = "${" + arg + "}"
		case string, error:
			args[i] = strings.ReplaceAll(fmt.Sprint(arg), "$", "$$")
		}
	}
	return Text(fmt.Sprintf(format, args...))
}

// Spell returns the sentence with each place as name gives it.
func (t Text) Spell(name func(Place) string) string {
	return t.expand("$", name)
}

// Rename returns the text with other places.
func (t Text) Rename(rename func(Place) Place) Text {
	return Text(t.expand("$$", func(p Place) string { return "${" + string(rename(p)) + "}" }))
}

func (t Text) expand(dollar string, name func(Place) string) string {
	return os.Expand(string(t), func(key string) string {
		if key == "$" {
			return dollar
		}
		return name(Place(key))
	})
}

// Error is a fault.
type Error struct {
	Kind   Kind
	Place  Place // or ""
	Row    int   // from 0, or NoRow
	Cause  Text
	Advice Text // the way out, if Cause does not give it
}

// Text returns the cause and the advice.
func (e *Error) Text() Text {
	if e.Advice == "" {
		return e.Cause
	}
	return e.Cause + "; " + e.Advice
}

// Spell returns the whole message, with each place as name gives it.
func (e *Error) Spell(name func(Place) string) string {
	message := e.Text().Spell(name)
	if e.Row != NoRow {
		message = "row " + strconv.Itoa(e.Row) + ": " + message
	}
	if e.Place != "" {
		message = name(e.Place) + ": " + message
	}
	return message
}

func (e *Error) Error() string { return e.Spell(func(p Place) string { return string(p) }) }

// New reports a fault that concerns no place or row.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Row: NoRow, Cause: Textf(format, args...)}
}

// Invalid reports a place whose value makes no sense.
func Invalid(place Place, format string, args ...any) error {
	return At(place, New(KindInvalid, format, args...))
}

// InvalidRow reports a row that makes no sense.
func InvalidRow(row int, format string, args ...any) error {
	return &Error{Kind: KindInvalid, Row: row, Cause: Textf(format, args...)}
}

// TooLarge reports a place that is past a stated limit.
func TooLarge(place Place, format string, args ...any) error {
	return At(place, New(KindTooLarge, format, args...))
}

// Overflow reports a number that is not finite, which was computed at row.
func Overflow(row int, format string, args ...any) error {
	return &Error{Kind: KindNotFinite, Row: row, Cause: Textf(format, args...)}
}

// At gives a fault a place, unless it has one.
func At(place Place, err error) error {
	return Change(err, func(f *Error) { f.Place = cmp.Or(f.Place, place) })
}

// Advise gives a fault of some kind a way out, unless it has one.
func Advise(err error, kind Kind, format string, args ...any) error {
	return Change(err, func(f *Error) {
		if f.Kind == kind && f.Advice == "" {
			f.Advice = Textf(format, args...)
		}
	})
}

// Is reports whether err is a fault of some kind.
func Is(err error, kind Kind) bool {
	f, ok := errors.AsType[*Error](err)
	return ok && f.Kind == kind
}

// Change returns a changed copy of err if it is a fault, and otherwise err.
func Change(err error, change func(*Error)) error {
	f, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	changed := *f
	change(&changed)
	return &changed
}
