package wire

import (
	"cmp"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// carriedSettings is those that a model passes on. The limits and the start belong to one run.
var carriedSettings = []string{
	"rule", "rate", "schedule", "min_score", "no_bias", "standardize", "average", "order", "seed", "ratchet", "refine", "effort",
	"class_weight",
}

// lackedSettings is those of a model that an RPC has no use for.
var lackedSettings = map[RPC][]string{
	Train:  {"ratchet", "refine", "effort"},
	Pocket: {"average"},
	Learn:  {"ratchet", "refine", "effort", "order"},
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
func inherited(rpc RPC, given *pb.Settings, model *pb.Model) *pb.Settings {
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
	return fault.Change(err, func(f *fault.Error) {
		for field := range inherited.ProtoReflect().Range {
			if f.Place == "settings."+fault.Place(field.Name()) {
				f.Advice = "this setting is the model's, so override it"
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

// checkTraining gives a model the state that it came with.
func checkTraining(t *pb.Training, m *run.Model) (err error) {
	const field, most = "model.training", math.MaxInt64 / 2
	state := &m.State
	state.Earlier = train.Counts{Epochs: t.GetDrawnEpochs(), Updates: t.GetUpdates(), Visits: t.GetAveragedVisits()}
	for _, count := range []int64{t.GetUpdates(), t.GetDrawnEpochs(), t.GetAveragedVisits()} {
		if count < 0 || count > most {
			return fault.Invalid(field, "the count %d is out of range", count)
		}
	}
	if state.Scaler, err = checkScaling(t.GetScaling(), m.Map); err != nil {
		return err
	}
	n, sums := len(t.GetRunning()), t.GetSums()
	if n != 0 && n != len(m.Weights) || len(sums) != 0 && len(sums) != n || len(sums) == 0 && state.Earlier.Visits > 0 {
		return fault.Invalid(field, "%d running weights and %d sums for %d hyperplanes", n, len(sums), len(m.Weights))
	}
	hyperplane := func(h *pb.Hyperplane) linear.Hyperplane {
		checked, failure := checkHyperplane(field, h, m.Map)
		err = cmp.Or(err, failure)
		return checked
	}
	var running linear.Classifier
	for _, h := range t.GetRunning() {
		running = append(running, hyperplane(h))
	}
	for _, sum := range sums {
		state.Sums = append(state.Sums, train.Sum{Hyperplane: hyperplane(sum.GetSum()), Visits: sum.GetVisits()})
		if sum.GetVisits() < 0 || sum.GetVisits() > state.Earlier.Visits {
			return fault.Invalid(field, "a sum covers %d of %d visits", sum.GetVisits(), state.Earlier.Visits)
		}
	}
	if err == nil && !state.Restore(m.Weights, running) {
		return fault.Invalid(field, "it does not give the model's weights; if they were changed by hand, remove it")
	}
	if t != nil {
		m.Digest = (*data.Digest)(t.RowsDigest)
	}
	return err
}

func checkScaling(given *pb.Scaling, m *feature.Map) (*feature.Scaler, error) {
	const field = "model.training.scaling"
	if given == nil {
		return nil, nil
	}
	scaler, exponents := &feature.Scaler{Centre: given.GetCentre(), Spread: given.GetSpread()}, given.GetExponent()
	features := m.Len()
	if indices := given.GetIndices(); (m.Wide() || len(indices) > 0) && !slices.Equal(indices, m.Indices) || m.Len() < m.Features && scaler.Centres() {
		return nil, fault.Invalid(field, "in a wide model, and no other, it lists each feature that has a weight; unless that is all, it centres none")
	}
	if err := cmp.Or(checkWeights(field, scaler.Centre, features), checkWeights(field, scaler.Spread, features)); err != nil {
		return nil, err
	}
	if len(exponents) != features || slices.Min(exponents) < -1024 || slices.Max(exponents) > 1023 ||
		slices.Min(scaler.Spread) <= 0 {
		return nil, fault.Invalid(field, "each of %d weights needs an exponent from -1024 to 1023, and a positive spread", features)
	}
	for _, exponent := range exponents {
		scaler.Unit = append(scaler.Unit, math.Ldexp(1, int(exponent)))
	}
	if r := (&feature.Running{Rows: given.GetRows(), Mean: given.GetMean(), Squares: given.GetSquares()}); given.Rows != nil {
		if cmp.Or(checkWeights(field, r.Mean, features), checkWeights(field, r.Squares, features)) != nil || r.Rows < 0 ||
			slices.Min(r.Squares) < 0 || slices.Min(exponents) != 0 || slices.Max(exponents) != 0 || len(given.GetFeatureMeans()) > 0 {
			return nil, fault.Invalid(field, "with rows, each of %d weights needs a mean, squares and the exponent 0", features)
		}
		scaler.Running = r
	}
	if means := given.GetFeatureMeans(); len(means) > 0 {
		if m.Degree < 2 || m.Degree > feature.MaxShiftDegree {
			return nil, fault.Invalid(field, "feature_means goes with a degree from 2 to %d", feature.MaxShiftDegree)
		}
		if err := checkWeights(field, means, len(m.Inputs)); err != nil {
			return nil, err
		}
		scaler.Shift = m.Shift(means)
	}
	return scaler, nil
}

// keptSettings returns those of the job's settings that its model keeps.
func (j *Job) keptSettings() *pb.Settings {
	kept := carried(j.Settings)
	if kept.GetOrder() == defaultOrder(j.rpc, kept.GetRule()) {
		kept.Order = pb.Order_ORDER_UNSPECIFIED // Another RPC has a default of its own, for good reason.
	}
	return kept
}

// training returns what a model keeps of the job.
func (j *Job) training(m run.Model) *pb.Training { return trainingOf(m, j.settingsOf(m)) }

func (j *Job) settingsOf(m run.Model) *pb.Settings {
	kept := j.keptSettings()
	kept.ClassWeight = j.keptWeighting(m.ClassWeight)
	return kept
}

func trainingOf(m run.Model, settings *pb.Settings) *pb.Training {
	state, f := m.State, formOf(m.Schema)
	t := &pb.Training{
		Settings: settings, RowsDigest: (*uint64)(m.Digest),
		Updates: state.Earlier.Updates, DrawnEpochs: state.Earlier.Epochs, AveragedVisits: state.Earlier.Visits,
	}
	if scaler := state.Scaler; scaler != nil {
		t.Scaling = &pb.Scaling{Centre: scaler.Centre, Spread: scaler.Spread, Indices: m.Map.Indices}
		for _, unit := range scaler.Unit {
			t.Scaling.Exponent = append(t.Scaling.Exponent, int32(math.Ilogb(unit)))
		}
		if scaler.Shift != nil {
			t.Scaling.FeatureMeans = scaler.Shift.Centre()
		}
		if r := scaler.Running; r != nil {
			t.Scaling.Rows, t.Scaling.Mean, t.Scaling.Squares = &r.Rows, r.Mean, r.Squares
		}
	}
	if state.Scaler != nil || state.Sums != nil {
		for _, h := range state.Trained() {
			t.Running = append(t.Running, f.hyperplane(h))
		}
	}
	for _, sum := range state.Sums {
		t.Sums = append(t.Sums, &pb.WeightSum{Sum: f.hyperplane(sum.Hyperplane), Visits: sum.Visits})
	}
	return t
}
