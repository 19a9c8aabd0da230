package wire

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/internal/fault"
)

// errorDomain scopes the reasons below.
const errorDomain = "perceptron.v1"

var statuses = map[fault.Kind]struct {
	code   codes.Code
	reason string
}{
	fault.KindInvalid:         {codes.InvalidArgument, "INVALID_FIELD"},
	fault.KindTooLarge:        {codes.ResourceExhausted, "TOO_LARGE"},
	fault.KindUnknownDataset:  {codes.NotFound, "UNKNOWN_DATASET"},
	fault.KindUnknownModel:    {codes.NotFound, "UNKNOWN_MODEL"},
	fault.KindNotFinite:       {codes.OutOfRange, "NOT_FINITE"},
	fault.KindBusy:            {codes.ResourceExhausted, "BUSY"},
	fault.KindDiverged:        {codes.FailedPrecondition, "DIVERGED"},
	fault.KindStalled:         {codes.DeadlineExceeded, "STALLED"},
	fault.KindStopping:        {codes.Unavailable, "STOPPING"},
	fault.KindUnauthenticated: {codes.Unauthenticated, "BAD_TOKEN"},
	fault.KindInternal:        {codes.Internal, "PANIC"},
	fault.KindUnknownName:     {codes.NotFound, "UNKNOWN_NAME"},
	fault.KindNameTaken:       {codes.AlreadyExists, "NAME_TAKEN"},
	fault.KindNameHeld:        {codes.Unavailable, "NAME_HELD"},
	fault.KindEnded:           {codes.Aborted, "ENDED"},
	fault.KindNoStore:         {codes.FailedPrecondition, "NO_STORE"},
	fault.KindNoWeights:       {codes.FailedPrecondition, "NO_WEIGHTS"},
	fault.KindStoreFull:       {codes.ResourceExhausted, "STORE_FULL"},
	fault.KindStoreFailed:     {codes.Unavailable, "STORE_FAILED"},
}

// paths is the field for each of the engine's places. Any other place is a field's path already, or the flag of
// perceptrond that sets a limit.
var paths = map[fault.Place]fault.Place{
	fault.Data:        "dataset",
	fault.Features:    "dataset.features",
	fault.Label:       "dataset.label",
	fault.Positive:    "dataset.positive",
	fault.Degree:      "settings.degree",
	fault.Radial:      "settings.radial",
	fault.RadialWidth: "settings.radial_width",
	fault.Folds:       "folds",
	fault.Rate:        "settings.rate",
	fault.Standardize: "settings.standardize",
	fault.Holdout:     "holdout.fraction",
	fault.Test:        "holdout.test",
	fault.Categorical: "column.kind",
	fault.DateOrder:   "column.date_order",
	fault.Refine:      "settings.refine",
}

func pathOf(place fault.Place) fault.Place { return cmp.Or(paths[place], place) }

func spell(place fault.Place) string {
	if strings.HasPrefix(string(place), "--") {
		return " (perceptrond " + string(place) + ")"
	}
	return string(pathOf(place))
}

// Reason returns the message of an error's status.
func Reason(err error) string { return status.Convert(Status(err)).Message() }

// Status is the one place where errors become statuses.
func Status(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	mapped, metadata := statuses[f.Kind], map[string]string{"cause": string(f.Text().Rename(pathOf))}
	if f.Place != "" {
		metadata["field"] = spell(f.Place)
	}
	if f.Row != fault.NoRow {
		metadata["row"] = strconv.Itoa(f.Row)
	}
	info := &errdetails.ErrorInfo{Reason: mapped.reason, Domain: errorDomain, Metadata: metadata}
	detailed, err := status.New(mapped.code, f.Spell(spell)).WithDetails(info)
	return cmp.Or(err, detailed.Err())
}
