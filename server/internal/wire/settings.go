package wire

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/fewest"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var (
	orders = map[pb.Order]train.Order{
		pb.Order_ORDER_CYCLIC:       train.Cyclic,
		pb.Order_ORDER_SHUFFLE:      train.Shuffle,
		pb.Order_ORDER_RANDOM:       train.Random,
		pb.Order_ORDER_SHUFFLE_ONCE: train.ShuffleOnce,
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

// RPC is the call that some settings came with.
type RPC int

// The RPCs that train.
const (
	Train RPC = iota
	Pocket
	Learn
)

// resolveSettings returns a copy of given with the model's settings, and then every default, filled in.
func resolveSettings(rpc RPC, given *pb.Settings, model *pb.Model) *pb.Settings {
	s := &pb.Settings{
		Rate: new(1.0), Seed: new(uint64(0)), Degree: new(cmp.Or(model.GetDegree(), 1)),
		Init: pb.Init_INIT_ZERO, Rule: pb.Rule_RULE_FIXED, Schedule: pb.Schedule_SCHEDULE_CONSTANT,
	}
	if rpc != Learn {
		s.MaxEpochs = new(int64(1000))
	}
	if rpc == Pocket {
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

func defaultOrder(rpc RPC, rule pb.Rule) pb.Order {
	if rpc == Pocket && rule != pb.Rule_RULE_BATCH {
		return pb.Order_ORDER_RANDOM
	}
	return pb.Order_ORDER_CYCLIC
}

func givesStart(s *pb.Settings) bool { return s != nil && (len(s.Weights) > 0 || s.Bias != nil) }

// checkSettings puts the job's resolved settings into its specification.
func (c Checker) checkSettings(j *Job) (err error) {
	s, spec := j.Settings, &j.Spec
	spec.Settings = train.Settings{
		Rule: rules[s.GetRule()], Rate: s.GetRate(), Schedule: schedules[s.GetSchedule()], MinScore: s.GetMinScore(),
		NoBias: s.GetNoBias(), Order: orders[s.GetOrder()], Seed: s.GetSeed(),
		MaxEpochs: s.GetMaxEpochs(), MaxUpdates: s.GetMaxUpdates(),
	}
	spec.RandomStart, spec.Standardize, spec.Average = s.GetInit() == pb.Init_INIT_RANDOM, s.GetStandardize(), s.GetAverage()
	spec.Pocket, spec.Ratchet, spec.Effort, spec.Workers = j.rpc == Pocket, s.GetRatchet(), s.GetEffort(), fewest.Workers()
	if score := s.GetMinScore(); score < 0 || !linear.Finite(score) {
		err = fault.Invalid("settings.min_score", "%v is not a finite number, 0 or more", score)
	}
	return cmp.Or(
		checkPositive("settings.rate", s.Rate), checkPositive("settings.effort", s.Effort),
		checkAtLeast("settings.max_epochs", s.MaxEpochs, 1), checkAtLeast("settings.max_updates", s.MaxUpdates, 1),
		checkEnum("settings.order", s.GetOrder()), checkEnum("settings.init", s.GetInit()),
		checkEnum("settings.rule", s.GetRule()), checkEnum("settings.schedule", s.GetSchedule()),
		checkOverrides(s.GetOverrides()), c.checkTimeLimit("settings.time_limit", s.GetTimeLimit()), err, checkStart(s, spec))
}

func checkStart(s *pb.Settings, spec *run.Spec) error {
	from := spec.From
	switch given := s.GetInit() == pb.Init_INIT_GIVEN; {
	case from != nil && (givesStart(s) || !given):
		return fault.Invalid("model",
			"it gives the start already; leave out ${settings.init}, ${settings.weights} and ${settings.bias}")
	case from != nil && s.GetNoBias() && hasBias(from):
		return fault.Invalid("settings.no_bias", "the model has a bias")
	case from != nil || !given && !givesStart(s):
		return nil
	case !givesStart(s):
		return fault.Invalid("settings.init", "a given start needs ${settings.weights} or ${settings.bias}")
	case !given:
		return fault.Invalid("settings.init", "${settings.weights} or ${settings.bias} gives the start already; leave one out")
	case !linear.Finite(s.GetBias()):
		return fault.Invalid("settings.bias", "%v is not finite", s.GetBias())
	case s.GetNoBias() && s.GetBias() != 0:
		return fault.Invalid("settings.bias", "it is %v, but ${settings.no_bias} keeps it at 0; leave one out", s.GetBias())
	}
	weights, features := s.GetWeights(), spec.Map.Len()
	if len(weights) == 0 {
		weights = make([]float64, features)
	}
	if spec.Map.Wide() && len(s.GetWeights()) > 0 {
		return fault.Invalid("settings.weights", "wide rows can start only at zero, at random or with ${model}")
	}
	spec.Given = linear.Classifier{{W: weights, B: s.GetBias()}}
	return cmp.Or(checkTwoClasses("settings.weights", spec), checkWeights("settings.weights", weights, features))
}

func hasBias(m *run.Model) bool {
	return m.Weights.Biased() || m.State.Weights.Biased() || m.State.Scaler != nil && m.State.Scaler.Centres()
}
