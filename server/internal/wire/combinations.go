package wire

import (
	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// checkCombinations refuses choices that are each valid, but have no meaning together.
func (j *Job) checkCombinations() error {
	rpc, s, o := j.rpc, j.Settings, j.Stream
	unscaled := rpc == Learn && s.GetStandardize() && (j.Spec.From == nil || j.Spec.From.State.Scaler == nil)
	batch, fixed := s.GetRule() == pb.Rule_RULE_BATCH, s.GetRule() == pb.Rule_RULE_FIXED
	cyclic, learn := s.GetOrder() == pb.Order_ORDER_CYCLIC, rpc == Learn
	textbook := fixed && s.GetSchedule() == pb.Schedule_SCHEDULE_CONSTANT && s.GetInit() == pb.Init_INIT_ZERO &&
		s.GetMinScore() == 0 && !s.GetStandardize()
	const endless = "Learn is one endless pass, and sees each row once"
	for _, c := range []struct {
		clash  bool
		field  fault.Place
		reason fault.Text
	}{
		{s.GetRule() == pb.Rule_RULE_ERROR_CORRECTION && s.GetMinScore() != 0,
			"settings.min_score", "the error-correction rule adds nothing for a row that is predicted rightly"},
		{batch && !cyclic, "settings.order", "the batch rule sums over all the rows, so it has no order"},
		{batch && s.GetRatchet(), "settings.ratchet",
			"under the batch rule all weights last one epoch, so there is no run to compare"},
		{s.GetAverage() && rpc == Pocket, "settings.average",
			"the pocket keeps the best weights, not their mean; it goes with Train"},
		{s.GetRatchet() && rpc != Pocket, "settings.ratchet", "it guards the pocket, so it goes with Pocket"},
		{s.GetRefine() && rpc != Pocket, "settings.refine", "it goes on from the pocket, so it goes with Pocket"},
		{s.Effort != nil && !s.GetRefine(), "settings.effort", "it is the effort of ${settings.refine}, which is not set"},
		{o.GetCurve() && o.GetEvery() == 0, "stream.curve", "it goes in the epoch events, and ${stream.every} 0 sends none"},
		{o.GetBounds() && !textbook, "stream.bounds",
			"the theorem is about the fixed rule at a constant rate from zero, without ${settings.min_score} or ${settings.standardize}"},
		{learn && s.MaxEpochs != nil, "settings.max_epochs", endless},
		{learn && s.MaxUpdates != nil, "settings.max_updates", endless},
		{learn && s.GetTimeLimit() != nil, "settings.time_limit", endless},
		{learn && j.Spec.Balanced, classWeightField, "balanced needs all the rows, and " + endless + "; give each class its weight"},
		{learn && j.Spec.Map.Wide() && s.GetInit() == pb.Init_INIT_RANDOM, "settings.init",
			"a wide model has weights only for the features that have occurred, so Learn starts them at 0"},
		{learn && s.Radial != nil, "settings.radial",
			"bumps are centred on rows drawn from all, so Learn can only keep those of a model"},
		{learn && !cyclic, "settings.order", endless},
		{learn && batch, "settings.rule", "the batch rule needs all the rows, and " + endless},
		{unscaled && s.GetInit() == pb.Init_INIT_GIVEN, "settings.standardize",
			"the starting weights are for the features as they are, and a scaling that changes with each row would spoil them"},
		{unscaled && j.Spec.Map.Wide() && j.Spec.Encoder == nil, "settings.standardize",
			"Learn cannot scale wide rows, whose features are still to come; state at most 65,536 in ${setup.features}"},
	} {
		if c.clash {
			return &fault.Error{Kind: fault.KindInvalid, Place: c.field, Row: fault.NoRow, Cause: c.reason}
		}
	}
	switch {
	case !fixed:
		return checkTwoClasses("settings.rule", &j.Spec)
	case s.GetRefine():
		return checkTwoClasses("settings.refine", &j.Spec)
	case o.GetBounds():
		return checkTwoClasses("stream.bounds", &j.Spec)
	}
	return nil
}
