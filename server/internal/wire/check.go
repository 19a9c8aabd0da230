package wire

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
)

// checkPositive and checkAtLeast accept a field that is unset.
func checkPositive(field fault.Place, v *float64) error {
	if v != nil && (*v <= 0 || !linear.Finite(*v)) {
		return fault.Invalid(field, "%v is not a positive, finite number", *v)
	}
	return nil
}

func checkAtLeast(field fault.Place, v *int64, least int64) error {
	if v != nil && *v < least {
		return fault.Invalid(field, "%d is less than %d", *v, least)
	}
	return nil
}

func checkEnum(field fault.Place, v protoreflect.Enum) error {
	if v.Descriptor().Values().ByNumber(v.Number()) == nil {
		return fault.Invalid(field, "%d is not a known value", v.Number())
	}
	return nil
}

func checkWeights(field fault.Place, weights []float64, features int) error {
	if len(weights) != features {
		return fault.Invalid(field, "%d weights for %d features", len(weights), features)
	}
	if bad := linear.FirstNotFinite(weights); bad >= 0 {
		return fault.Invalid(field, "weights[%d] is %v; every weight must be finite", bad, weights[bad])
	}
	return nil
}

// checkTwoClasses refuses more classes, in the name of the field that needs two.
func checkTwoClasses(field fault.Place, spec *run.Spec) error {
	if len(spec.Classes) == 2 {
		return nil
	}
	err := fault.Invalid(field, "this needs two classes, but there are %d (%s); set one against the rest with ${dataset.positive}",
		len(spec.Classes), fault.QuoteList(spec.Classes))
	if spec.Data == nil {
		return err
	}
	return fault.Advise(err, fault.KindInvalid, "or pick two with ${dataset.classes}")
}

func (c Checker) checkTimeLimit(field fault.Place, d *durationpb.Duration) error {
	switch limit := d.AsDuration(); {
	case d != nil && (!d.IsValid() || limit <= 0):
		return fault.Invalid(field, "%v is not a positive duration", limit)
	case c.MaxRunTime > 0 && limit > c.MaxRunTime:
		return fault.TooLarge(field, "%v is past the limit of %v${--max-run-time}", limit, c.MaxRunTime)
	}
	return nil
}
