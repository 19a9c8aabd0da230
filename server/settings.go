package server

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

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
	rules = map[pb.Rule]train.Rule{
		pb.Rule_RULE_FIXED:            train.Fixed,
		pb.Rule_RULE_ERROR_CORRECTION: train.ErrorCorrection,
		pb.Rule_RULE_BATCH:            train.Batch,
		pb.Rule_RULE_ABSOLUTE:         train.Absolute,
	}
	schedules = map[pb.Schedule]train.Schedule{
		pb.Schedule_SCHEDULE_CONSTANT: train.Constant,
		pb.Schedule_SCHEDULE_INVERSE:  train.Inverse,
	}
)

// algorithm is the RPC that some settings came with.
type algorithm int

const (
	trainRPC algorithm = iota
	pocketRPC
	learnRPC
)

// withDefaults returns a copy of given with the model's settings, and then every default, filled in.
func withDefaults(rpc algorithm, given *pb.Settings, model *pb.Model) *pb.Settings {
	s := &pb.Settings{
		Rate: new(1.0), Seed: new(uint64(0)), Degree: new(cmp.Or(model.GetDegree(), 1)),
		Init: pb.Init_INIT_ZERO, Rule: pb.Rule_RULE_FIXED, Schedule: pb.Schedule_SCHEDULE_CONSTANT,
	}
	if rpc != learnRPC {
		s.MaxEpochs = new(int64(1000))
	}
	if rpc == pocketRPC {
		s.Init = pb.Init_INIT_RANDOM
	}
	if givesStart(given) || model != nil {
		s.Init = pb.Init_INIT_GIVEN
	}
	proto.Merge(s, inherited(rpc, given, model))
	proto.Merge(s, given)
	s.Order = cmp.Or(s.GetOrder(), defaultOrder(rpc, s.GetRule()))
	if s.GetRefine() {
		s.Effort = cmp.Or(s.Effort, new(1.0))
	}
	return s
}

func defaultOrder(rpc algorithm, rule pb.Rule) pb.Order {
	if rpc == pocketRPC && rule != pb.Rule_RULE_BATCH {
		return pb.Order_ORDER_RANDOM
	}
	return pb.Order_ORDER_CYCLIC
}

func givesStart(s *pb.Settings) bool { return s != nil && (len(s.Weights) > 0 || s.Bias != nil) }

// checkSettings turns settings whose defaults are filled in into the loop's own. from is
// the weights of the request's model, or nil.
func (c *call) checkSettings(s *pb.Settings, sh shape, from kernel.Classifier) (train.Settings, error) {
	own := train.Settings{
		Rate: s.GetRate(), MinScore: s.GetMinScore(), Seed: s.GetSeed(), MaxEpochs: s.GetMaxEpochs(), MaxUpdates: s.GetMaxUpdates(),
		NoBias: s.GetNoBias(), Average: s.GetAverage(),
	}
	var clockErr, startErr, scoreErr error
	own.Clock, clockErr = c.clock("settings.time_limit", s.GetTimeLimit())
	own.Given, startErr = checkStart(s, sh, from)
	if own.MinScore < 0 || !kernel.Finite(own.MinScore) {
		scoreErr = fault.Invalid("settings.min_score", "%v is not a finite number, 0 or more", own.MinScore)
	}
	err := cmp.Or(
		checkPositive("settings.rate", s.Rate),
		checkPositive("settings.effort", s.Effort),
		checkAtLeast("settings.max_epochs", s.MaxEpochs, 1),
		checkAtLeast("settings.max_updates", s.MaxUpdates, 1),
		lookUp(&own.Order, "settings.order", orders, s.GetOrder()),
		lookUp(&own.Init, "settings.init", inits, s.GetInit()),
		lookUp(&own.Rule, "settings.rule", rules, s.GetRule()),
		lookUp(&own.Schedule, "settings.schedule", schedules, s.GetSchedule()),
		checkOverrides(s.GetOverrides()), clockErr, scoreErr, startErr)
	return own, err
}

func checkStart(s *pb.Settings, sh shape, from kernel.Classifier) (kernel.Classifier, error) {
	switch given := s.GetInit() == pb.Init_INIT_GIVEN; {
	case from != nil && (givesStart(s) || !given):
		return nil, fault.Invalid("model", "it gives the start already; leave out settings.init, settings.weights and settings.bias")
	case from != nil && s.GetNoBias() && slices.ContainsFunc(from, func(w kernel.Weights) bool { return w.B != 0 }):
		return nil, fault.Invalid("settings.no_bias", "the model has a bias")
	case from != nil || !given && !givesStart(s):
		return from, nil
	case !givesStart(s):
		return nil, fault.Invalid("settings.init", "a given start needs settings.weights or settings.bias")
	case !given:
		return nil, fault.Invalid("settings.init", "settings.weights or settings.bias gives the start already; leave one out")
	case !kernel.Finite(s.GetBias()):
		return nil, fault.Invalid("settings.bias", "%v is not finite", s.GetBias())
	case s.GetNoBias() && s.GetBias() != 0:
		return nil, fault.Invalid("settings.bias", "it is %v, but settings.no_bias keeps it at 0; leave one out", s.GetBias())
	}
	start := kernel.Weights{W: s.GetWeights(), B: s.GetBias()}
	if len(start.W) == 0 {
		start.W = make([]float64, len(sh.lift.Names))
	}
	return kernel.Classifier{start}, cmp.Or(sh.twoClasses("settings.weights"), checkWeights("settings.weights", start.W, len(sh.lift.Names)))
}

// streamOptions returns a copy of given with every default filled in.
func streamOptions(given *pb.StreamOptions) (*pb.StreamOptions, error) {
	o := &pb.StreamOptions{Every: new(int64(1))}
	proto.Merge(o, given)
	return o, cmp.Or(
		checkAtLeast("stream.every", o.Every, 0),
		checkAtLeast("stream.from_update", o.FromUpdate, 1),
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

func lookUp[Wire ~int32, Own any](into *Own, field string, values map[Wire]Own, v Wire) error {
	var known bool
	if *into, known = values[v]; !known {
		return fault.Invalid(field, "%d is not a known value", v)
	}
	return nil
}
