package server

import (
	"cmp"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/lift"
	"github.com/perceptron/perceptron/internal/scale"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// carriedSettings is those that a model passes on. The limits and the start belong to one run.
var carriedSettings = []string{
	"rule", "rate", "schedule", "min_score", "no_bias", "standardize", "average", "order", "seed", "ratchet", "refine", "effort",
}

// lackedSettings is those of a model that an RPC has no use for.
var lackedSettings = map[algorithm][]string{
	trainRPC:  {"ratchet", "refine", "effort"},
	pocketRPC: {"average"},
	learnRPC:  {"ratchet", "refine", "effort", "order"},
}

// carried returns a copy of the carried settings of s, except some.
func carried(s *pb.Settings, except ...string) *pb.Settings {
	kept := &pb.Settings{}
	for field, value := range s.ProtoReflect().Range {
		if name := string(field.Name()); slices.Contains(carriedSettings, name) && !slices.Contains(except, name) {
			kept.ProtoReflect().Set(field, value)
		}
	}
	return kept
}

// inherited returns the settings of a model that a request leaves in force.
func inherited(rpc algorithm, given *pb.Settings, model *pb.Model) *pb.Settings {
	except := slices.Concat(lackedSettings[rpc], given.GetOverrides())
	for field := range given.ProtoReflect().Range {
		except = append(except, string(field.Name()))
	}
	if slices.Contains(given.GetOverrides(), "refine") && !given.GetRefine() {
		except = append(except, "effort")
	}
	return carried(model.GetTraining().GetSettings(), except...)
}

// blameModel says of a fault in a setting that the setting is the model's, if it is among those inherited.
func blameModel(err error, inherited *pb.Settings) error {
	return fault.Restate(err, func(f *fault.Error) {
		for field := range inherited.ProtoReflect().Range {
			if f.Field == "settings."+string(field.Name()) {
				f.Cause += "; this setting is the model's, so override it"
			}
		}
	})
}

func checkOverrides(names []string) error {
	for _, name := range names {
		if !slices.Contains(carriedSettings, name) {
			return fault.Invalid("settings.overrides", "%s is not a setting that a model carries", fault.Quote(name))
		}
	}
	return nil
}

// checkState turns the training state of a model with these weights into the loop's own.
func (s shape) checkState(t *pb.Training, weights kernel.Classifier) (state train.State, err error) {
	const field = "model.training"
	state = train.State{Updates: t.GetUpdates(), DrawnEpochs: t.GetDrawnEpochs(), AveragedVisits: t.GetAveragedVisits()}
	const most = math.MaxInt64 / 2
	for _, count := range []int64{state.Updates, state.DrawnEpochs, state.AveragedVisits} {
		if count < 0 || count > most {
			return state, fault.Invalid(field, "the count %d is out of range", count)
		}
	}
	if state.Scaler, err = s.checkScaling(t.GetScaling()); err != nil {
		return state, err
	}
	running, sums := t.GetRunning(), t.GetSums()
	if len(running) != 0 && len(running) != len(weights) || len(sums) != 0 && len(sums) != len(running) || len(sums) == 0 && state.AveragedVisits > 0 {
		return state, fault.Invalid(field, "%d running weights and %d sums for %d hyperplanes", len(running), len(sums), len(weights))
	}
	hyperplane := func(h *pb.Hyperplane) kernel.Weights {
		err = cmp.Or(err, checkWeights(field, h.GetWeights(), len(s.lift.Names)), checkWeights(field, []float64{h.GetBias()}, 1))
		return kernel.Weights{W: h.GetWeights(), B: h.GetBias()}
	}
	for _, h := range running {
		state.Running = append(state.Running, hyperplane(h))
	}
	for _, sum := range sums {
		state.Sums = append(state.Sums, train.Sum{Weights: hyperplane(sum.GetSum()), Visits: sum.GetVisits()})
		if sum.GetVisits() < 0 || sum.GetVisits() > state.AveragedVisits {
			return state, fault.Invalid(field, "a sum covers %d of %d visits", sum.GetVisits(), state.AveragedVisits)
		}
	}
	if err == nil && state.Running != nil && !state.Gives(weights) {
		err = fault.Invalid(field, "it does not give the model's weights; if they were changed by hand, remove it")
	}
	return state, err
}

func (s shape) checkScaling(given *pb.Scaling) (*scale.Scaler, error) {
	const field = "model.training.scaling"
	if given == nil {
		return nil, nil
	}
	terms, features := scale.Terms{Exponent: given.GetExponent(), Centre: given.GetCentre(), Spread: given.GetSpread()}, len(s.lift.Names)
	if err := cmp.Or(checkWeights(field, terms.Centre, features), checkWeights(field, terms.Spread, features)); err != nil {
		return nil, err
	}
	if len(terms.Exponent) != features || slices.Min(terms.Exponent) < -1024 || slices.Max(terms.Exponent) > 1023 || slices.Min(terms.Spread) <= 0 {
		return nil, fault.Invalid(field, "each of %d weights needs an exponent from -1024 to 1023, and a positive spread", features)
	}
	if means := given.GetFeatureMeans(); len(means) > 0 {
		if s.lift.Degree < 2 || s.lift.Degree > lift.MaxShiftDegree {
			return nil, fault.Invalid(field, "feature_means goes with a degree from 2 to %d", lift.MaxShiftDegree)
		}
		if err := checkWeights(field, means, len(s.lift.Inputs)); err != nil {
			return nil, err
		}
		terms.Shift = s.lift.Shift(means)
	}
	return terms.Scaler(), nil
}

// training returns what a model keeps of the job, in a state.
func (j *job) training(state train.State) *pb.Training {
	t := &pb.Training{
		Settings: carried(j.echo), Updates: state.Updates, DrawnEpochs: state.DrawnEpochs, AveragedVisits: state.AveragedVisits,
		RowsDigest: (*uint64)(j.digest),
	}
	if j.echo.GetOrder() == defaultOrder(j.rpc, j.echo.GetRule()) {
		t.Settings.Order = pb.Order_ORDER_UNSPECIFIED // Another RPC has a default of its own, for good reason.
	}
	if state.Scaler != nil {
		terms := state.Scaler.Terms()
		t.Scaling = &pb.Scaling{Exponent: terms.Exponent, Centre: terms.Centre, Spread: terms.Spread}
		if terms.Shift != nil {
			t.Scaling.FeatureMeans = terms.Shift.Centre
		}
	}
	for _, w := range state.Running {
		t.Running = append(t.Running, &pb.Hyperplane{Weights: w.W, Bias: w.B})
	}
	for _, sum := range state.Sums {
		t.Sums = append(t.Sums, &pb.WeightSum{Sum: &pb.Hyperplane{Weights: sum.W, Bias: sum.B}, Visits: sum.Visits})
	}
	return t
}
