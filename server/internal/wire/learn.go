package wire

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// KnowsFeatures reports whether a stream of Learn can start before its first rows.
func KnowsFeatures(setup *pb.LearnSetup) bool {
	return len(setup.GetFeatureNames()) > 0 || setup.GetFeatures() != 0 || setup.GetModel() != nil
}

// LearnOn is like Learn, for a stream that goes on from a snapshot. If the stream has learned before, its setup's own start
// is in that already.
func (c Checker) LearnOn(ctx context.Context, setup *pb.LearnSetup, from *Snapshot, again bool) (*Job, error) {
	own := &pb.LearnSetup{
		Settings: proto.CloneOf(setup.GetSettings()), Stream: setup.GetStream(), LabelCase: setup.GetLabelCase(), Model: &pb.Model{Id: "snapshot"},
		Classes: setup.GetClasses(), Positive: setup.GetPositive(), NewClasses: setup.GetNewClasses(),
		FeatureNames: setup.GetFeatureNames(), Features: setup.GetFeatures(), Origin: setup.GetOrigin(),
	}
	if s := own.GetSettings(); again && s != nil {
		s.Init, s.Weights, s.Bias = pb.Init_INIT_UNSPECIFIED, nil, nil
	}
	if again && from.Encoder.Plain() {
		own.Features = int32(from.Map.Features)
	}
	c.UploadedModel = func(string) (*Model, error) { return from.Model, nil }
	return c.Learn(ctx, own, nil)
}

// Agrees reports whether two jobs learn alike.
func (j *Job) Agrees(other *Job) bool {
	return proto.Equal(j.keptSettings(), other.keptSettings()) && j.Spec.Case == other.Spec.Case
}

// Watching returns the job by which a model's updates are sent to a client that is not making them.
func Watching(m *Model, stream *pb.StreamOptions) (*Job, error) {
	const forRuns = "it is for a run of Train, Pocket or Fit, and this name has none; leave it out"
	switch {
	case stream.GetCurve():
		return nil, fault.Invalid("stream.curve", forRuns)
	case stream.GetBounds():
		return nil, fault.Invalid("stream.bounds", forRuns)
	case stream.GetVisits():
		return nil, fault.Invalid("stream.visits", forRuns)
	case stream.GetFromUpdate() != 0:
		return nil, fault.Invalid("stream.from_update", forRuns)
	}
	j := &Job{rpc: Learn, Settings: resolveSettings(Learn, nil, m.header), Stream: resolveStream(stream), model: m.header}
	j.Spec.Schema, j.Spec.ClassWeight = m.Schema, m.ClassWeight
	return j, j.checkStream()
}

// For returns a copy of the job that sends other events.
func (j Job) For(stream *pb.StreamOptions) *Job {
	j.Stream = resolveStream(stream)
	return &j
}

// Learn checks the setup of a Learn stream, and leases the memory of its run. The first part of the rows may be nil
// if the setup tells their features.
func (c Checker) Learn(ctx context.Context, setup *pb.LearnSetup, part *pb.Dataset) (*Job, error) {
	j, err := c.newJob(Learn, setup)
	j.classOf, j.spare, j.Origin = map[data.Label]int32{}, linear.NewSparseMatrix(0), setup.GetOrigin()
	err = cmp.Or(err, checkEnum("setup.label_case", setup.GetLabelCase()),
		checkAtLeast("setup.features", new(int64(setup.GetFeatures())), 0), c.Lease.CheckSparseFeatures("setup.features", int(setup.GetFeatures())))
	if err == nil && setup.GetModel() != nil {
		err = c.learnFromModel(j, setup)
	} else if err == nil {
		err = c.learnAfresh(ctx, j, setup, part)
	}
	if err == nil {
		err = c.checkOptions(j, setup)
	}
	if err == nil && setup.GetNewClasses() && (setup.GetPositive() != "" || j.Spec.AgainstRest || j.Settings.GetRule() != pb.Rule_RULE_FIXED) {
		err = fault.Invalid("setup.new_classes", "more than two classes take the fixed rule, and no ${setup.positive}")
	}
	if err != nil {
		return nil, err
	}
	return j, j.Spec.Reserve(c.Lease)
}

func (c Checker) learnFromModel(j *Job, setup *pb.LearnSetup) error {
	if err := c.goOn(j, setup.GetModel(), "setup.positive", setup); err != nil {
		return err
	}
	if names := setup.GetFeatureNames(); len(names) > 0 && !slices.Equal(names, j.Spec.Columns()) {
		return fault.Invalid("setup.feature_names", "the rows must have the model's features, %s, in that order",
			fault.QuoteList(j.Spec.Columns()))
	}
	switch m, stated := j.Spec.Map, int(setup.GetFeatures()); {
	case !j.Spec.Encoder.Plain() && stated != 0:
		return fault.Invalid("setup.features", "the model takes a table")
	case !j.Spec.Encoder.Plain():
		j.Spec.Map = new(*m) // A wide one must be the run's own.
	case m.Wide() && (stated == 0 || stated >= m.Features):
		j.Spec.Map = &feature.Map{Degree: 1, Features: cmp.Or(stated, data.MaxSparseFeatures), Indices: m.Indices}
	case stated != 0 && stated != len(m.Inputs):
		return fault.Invalid("setup.features", "it is %d, but the model has %d", stated, m.Width())
	}
	j.absent, _ = j.absence(j.Spec.Classes, j.Spec.Case) // A label need not be one of the model's.
	for _, class := range setup.GetClasses() {
		if j.Spec.Find(class) < 0 && !setup.GetNewClasses() && (j.absent == nil || !j.absent(class)) {
			return fault.At("setup.classes", j.Spec.Unknown(fault.NoRow, class))
		}
	}
	return nil
}

func (c Checker) learnAfresh(ctx context.Context, j *Job, setup *pb.LearnSetup, part *pb.Dataset) (err error) {
	spec := &j.Spec
	if spec.Labeling, err = j.labelingOf(setup); err != nil {
		return err
	}
	var inputs feature.Map
	if isTable(part) && len(setup.GetFeatureNames()) == 0 && setup.GetFeatures() == 0 {
		err = c.withTable(part, 0, func(table *data.Set, _ []data.Row) (err error) {
			spec.Encoder, spec.Reports, err = feature.FitStream(ctx, table)
			return err
		})
		if spec.Encoder == nil {
			return cmp.Or(err, fault.Invalid("part", "there are no rows"))
		}
		inputs = inputsOfEncoder(spec.Encoder) // A bad row after the first is met again in its turn.
	} else if inputs, err = c.inputsOf(setup, part); err != nil {
		return err
	}
	spec.Map, err = run.NewMap(c.Lease, spec.Labeling, inputs, spec.Lift.Degree)
	return err
}

// inputsOf finds the features of a Learn stream, as [run.NewMap] takes them.
func (c Checker) inputsOf(setup *pb.LearnSetup, part *pb.Dataset) (inputs feature.Map, err error) {
	names, features := setup.GetFeatureNames(), int(setup.GetFeatures())
	if len(names) > 0 && features != 0 && features != len(names) {
		return inputs, fault.Invalid("setup.features", "it is %d, but there are %d names", features, len(names))
	} else if len(names) > 0 {
		return feature.Map{Inputs: names}, fault.At("setup.feature_names", data.CheckNames(names))
	}
	switch rows := part.GetRows(); {
	case features != 0:
	case isSparse(part):
		features, err = statedFeatures(part, "part")
		features = cmp.Or(features, data.MaxSparseFeatures)
	default:
		if features = int(part.GetPacked().GetFeatures()); len(rows) > 0 {
			features = len(rows[0].GetX())
		}
		if err = c.Lease.CheckFeatures("part", float64(features)); features < 1 {
			err = fault.At("part", fault.InvalidRow(0, "a row needs at least one feature"))
		}
	}
	if err != nil || features > data.MaxFeatures {
		return feature.Map{Features: features}, err
	}
	return feature.Map{Inputs: data.DefaultNames(features)}, nil
}

func (j *Job) labelingOf(setup *pb.LearnSetup) (l label.Labeling, err error) {
	given, positive := setup.GetClasses(), setup.GetPositive()
	l.Case = label.Case(setup.GetLabelCase())
	if len(given) == 0 && positive != "" {
		if l.Classes, err = data.SortClasses([]string{positive}, l.Case); err != nil {
			return l, fault.At("setup.positive", err)
		}
		j.absent, _ = j.absence(l.Classes, l.Case) // Any label may occur.
		return label.OneAgainstRest(l.Classes[0], l.Case), nil
	}
	if l.Classes, err = data.SortClasses(given, l.Case); err != nil {
		return l, fault.At("setup.classes", err)
	}
	if j.absent, err = j.absence(l.Classes, l.Case); err != nil {
		return l, fault.Advise(err, fault.KindInvalid, "to pass over its rows, list it in %v too", fault.Place("setup.classes"))
	} else if j.absent != nil {
		l.Classes = slices.DeleteFunc(l.Classes, j.absent)
	}
	if n := len(l.Classes); n < 2 || n > data.MaxClasses {
		return l, fault.Invalid("setup.classes", "%d different classes; name 2 to %d, "+
			"or set one against the rest with ${setup.positive}", n, data.MaxClasses)
	}
	l, err = l.Choose(positive)
	return l, fault.At("setup.positive", err)
}
