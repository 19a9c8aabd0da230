package server

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var (
	orders = map[pb.Order]train.Order{
		pb.Order_ORDER_CYCLIC:  train.Cyclic,
		pb.Order_ORDER_SHUFFLE: train.Shuffle,
		pb.Order_ORDER_RANDOM:  train.Random,
	}
	inits = map[pb.Init]train.Init{
		pb.Init_INIT_ZERO:   train.ZeroStart,
		pb.Init_INIT_RANDOM: train.RandomStart,
		pb.Init_INIT_GIVEN:  train.GivenStart,
	}
)

// withDefaults returns a copy of given with every default filled in. The order
// and the start are the two that depend on the RPC.
func withDefaults(given *pb.Settings, order pb.Order, init pb.Init) *pb.Settings {
	s := &pb.Settings{Rate: new(1.0), MaxEpochs: new(int64(1000)), Seed: new(uint64(0)), Order: order, Init: init}
	if givesStart(given) {
		s.Init = pb.Init_INIT_GIVEN
	}
	proto.Merge(s, given)
	return s
}

func givesStart(s *pb.Settings) bool { return s != nil && (len(s.Weights) > 0 || s.Bias != nil) }

// checkSettings turns settings whose defaults are filled in into the loop's own.
func checkSettings(s *pb.Settings, features int) (train.Settings, error) {
	order, orderErr := lookUp("settings.order", orders, s.GetOrder())
	init, initErr := lookUp("settings.init", inits, s.GetInit())
	limit, limitErr := checkDuration("settings.time_limit", s.GetTimeLimit())
	start, startErr := checkStart(s, features)
	return train.Settings{
			Rate:       s.GetRate(),
			MaxEpochs:  s.GetMaxEpochs(),
			MaxUpdates: s.GetMaxUpdates(),
			TimeLimit:  limit,
			Order:      order,
			Seed:       s.GetSeed(),
			Init:       init,
			Given:      start,
			NoBias:     s.GetNoBias(),
		}, cmp.Or(
			checkPositive("settings.rate", s.Rate),
			checkAtLeast("settings.max_epochs", s.MaxEpochs, 1),
			checkAtLeast("settings.max_updates", s.MaxUpdates, 1),
			limitErr, orderErr, initErr, startErr)
}

func checkStart(s *pb.Settings, features int) (kernel.Weights, error) {
	start := kernel.Weights{W: s.GetWeights(), B: s.GetBias()}
	if len(start.W) == 0 {
		start.W = make([]float64, features)
	}
	bad := slices.IndexFunc(start.W, func(w float64) bool { return !kernel.Finite(w) })
	var err error
	switch given := s.GetInit() == pb.Init_INIT_GIVEN; {
	case given && !givesStart(s):
		err = fault.Invalid("settings.init", "a given start needs settings.weights or settings.bias")
	case !given && givesStart(s):
		err = fault.Invalid("settings.init", "settings.weights or settings.bias gives the start already; leave one out")
	case len(start.W) != features:
		err = fault.Invalid("settings.weights", "%d weights for %d features", len(start.W), features)
	case bad >= 0:
		err = fault.Invalid("settings.weights", "weights[%d] is %v; every weight must be finite", bad, start.W[bad])
	case !kernel.Finite(start.B):
		err = fault.Invalid("settings.bias", "%v is not finite", start.B)
	case s.GetNoBias() && start.B != 0:
		err = fault.Invalid("settings.bias", "it is %v, but settings.no_bias keeps it at 0; leave one out", start.B)
	}
	return start, err
}

func checkStreamOptions(o *pb.StreamOptions) (every int64, err error) {
	if o == nil {
		return 1, nil
	}
	return *cmp.Or(o.Every, new(int64(1))), cmp.Or(
		checkAtLeast("stream.every", o.Every, 0),
		checkPositive("stream.max_events_per_second", o.MaxEventsPerSecond))
}

// checkPositive and checkAtLeast accept a field that is unset.
func checkPositive(field string, v *float64) error {
	if v != nil && (*v <= 0 || !kernel.Finite(*v)) {
		return fault.Invalid(field, "%v is not a positive, finite number", *v)
	}
	return nil
}

func checkAtLeast(field string, v *int64, least int64) error {
	if v != nil && *v < least {
		return fault.Invalid(field, "%d is less than %d", *v, least)
	}
	return nil
}

// checkDuration returns 0 for a field that is unset.
func checkDuration(field string, d *durationpb.Duration) (time.Duration, error) {
	if d != nil && (!d.IsValid() || d.AsDuration() <= 0) {
		return 0, fault.Invalid(field, "%v is not a positive duration", d.AsDuration())
	}
	return d.AsDuration(), nil
}

func lookUp[Wire ~int32, Own any](field string, values map[Wire]Own, v Wire) (Own, error) {
	own, ok := values[v]
	if !ok {
		return own, fault.Invalid(field, "%d is not a known value", v)
	}
	return own, nil
}
