package wire

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Job is a request to train that has been checked.
type Job struct {
	Spec run.Spec
	// The request's settings and stream options, with the model's settings and all defaults filled in.
	Settings *pb.Settings
	Stream   *pb.StreamOptions
	Resume   *pb.Resume
	Trials   *run.Trials // nil unless there are folds, repeats or candidates
	Origin   *pb.Origin  // of a named model; nil to keep that of the one that the job goes on from
	Untimed  bool        // the run is the replay of one that has had its time limit
	// UnknownLabel is, in Learn, that of the last row if it was refused for being no class.
	UnknownLabel string
	choice       *run.Choice // that Fit has made of this job, or nil
	rpc          RPC
	model        *pb.Model // the header of the one that the job goes on from, or nil
	// Of Learn: whether a label has the class weight 0, if any has; and the classes of the labels so far.
	absent  func(label string) bool
	classOf map[data.Label]int32
	sparse  *bool          // whether the rows are, once one has come
	spare   *linear.Matrix // the memory of each part of sparse rows
}

// RunRequest is what Train and Pocket requests have in common.
type RunRequest interface {
	trainingRequest
	GetDataset() *pb.Dataset
	GetHoldout() *pb.Holdout
	GetResume() *pb.Resume
}

// trainingRequest is what those have in common with Learn's setup.
type trainingRequest interface {
	GetSettings() *pb.Settings
	GetStream() *pb.StreamOptions
	GetModel() *pb.Model
}

func (c Checker) newJob(rpc RPC, request trainingRequest) (*Job, error) {
	header, err := c.header(request.GetModel())
	j := &Job{rpc: rpc, Settings: resolveSettings(rpc, request.GetSettings(), header), model: header}
	j.Stream = resolveStream(request.GetStream())
	return j, cmp.Or(err, checkWeighting(j.Settings.GetClassWeight()), j.takeFeatureSettings())
}

func resolveStream(given *pb.StreamOptions) *pb.StreamOptions {
	options := &pb.StreamOptions{Every: new(int64(1))}
	proto.Merge(options, given)
	return options
}

// takeFeatureSettings gives the specification those that [run.Spec.Fit] needs.
func (j *Job) takeFeatureSettings() (err error) {
	s := j.Settings
	j.Spec.Settings.Seed, j.Spec.Standardize = s.GetSeed(), s.GetStandardize()
	j.Spec.Lift, err = liftOf(s.GetDegree(), s.Radial, s.RadialWidth)
	return err
}

// Changes reports whether updates and improvements carry only the weights that have changed.
func (j *Job) Changes() bool { return j.Stream.GetChanges() || j.Spec.Large() }

// Packs reports whether updates are sent as snapshots.
func (j *Job) Packs() bool { return j.Stream.GetPacked() && !j.Changes() }

// Run checks a request to Train or Pocket, and leases the memory of its run.
func (c Checker) Run(ctx context.Context, rpc RPC, request RunRequest, folds, repeat *int32) (*Job, error) {
	j, err := c.fitted(ctx, rpc, request)
	if err == nil {
		err = c.checkTrials(j, folds, repeat)
	}
	if err != nil {
		return nil, err
	}
	return j, j.Spec.Reserve(c.Lease)
}

// fitted returns the job of a request, with its features fitted.
func (c Checker) fitted(ctx context.Context, rpc RPC, request RunRequest) (j *Job, err error) {
	if j, err = c.newJob(rpc, request); err != nil {
		return nil, err
	}
	d := request.GetDataset()
	j.Resume, j.Spec.Solve, j.Spec.Curve = request.GetResume(), j.Stream.GetBounds(), j.Stream.GetCurve()
	if j.Spec.Data, err = c.dataset("dataset", d); err != nil {
		return nil, err
	}
	whole := j.Spec.Data
	if j.Spec.Data, err = pairOf(whole, d); err != nil {
		return nil, err
	}
	labelCase := label.Case(cmp.Or(d.GetLabelCase(), j.model.GetLabelCase()))
	// A label that a model's own settings name need not occur.
	if j.Spec.Data, err = j.present(j.Spec.Data, labelCase); err != nil && request.GetSettings().GetClassWeight() != nil {
		return nil, err
	}
	if err := c.dropAbsentFeatures(&j.Spec); err != nil {
		return nil, err
	}
	if request.GetModel() != nil {
		err = c.goOn(j, request.GetModel(), "dataset.positive", d)
	} else {
		j.Spec.Labeling, err = labelingOf(j.Spec.Data, d)
	}
	if err == nil {
		err = c.checkHoldout(&j.Spec, request.GetHoldout())
		j.Spec.Test, _ = j.present(j.Spec.Test, labelCase)
		if test := j.Spec.Test; test != nil && test.Unlabelled == nil && d.GetClasses() != nil {
			// A label that is new to the data is still refused.
			among := label.Labeling{Classes: whole.Classes, Case: labelCase}
			j.Spec.Test = test.Without(func(name string) bool { return among.Find(name) >= 0 && j.Spec.Find(name) < 0 })
		}
	}
	if err == nil {
		err = j.Spec.Fit(ctx, c.Lease)
	}
	if err == nil {
		err = c.checkOptions(j, request)
	}
	return j, err
}

// labelChoices is the part of a request that says how labels become classes.
type labelChoices interface {
	GetPositive() string
	GetLabelCase() pb.LabelCase
}

// goOn checks the model that a job goes on from, against the request's other choices.
func (c Checker) goOn(j *Job, m *pb.Model, positiveField fault.Place, labels labelChoices) error {
	shared, err := c.model(m, true)
	if err != nil {
		return err
	}
	from, m := new(shared.Model), shared.header
	switch positive := labels.GetPositive(); {
	case j.Settings.GetDegree() != m.GetDegree():
		return fault.Invalid("settings.degree", "it is %d, but the model's is %d; leave it out",
			j.Settings.GetDegree(), m.GetDegree())
	case j.Settings.Radial != nil:
		return fault.Invalid("settings.radial", "the model has its own features; leave it out")
	case positive != "" && (len(from.Classes) != 2 || from.Find(positive) != 1):
		return fault.Invalid(positiveField, "the model has its own classes, %s; leave it out", fault.QuoteList(from.Classes))
	}
	from.Case = cmp.Or(label.Case(labels.GetLabelCase()), from.Case)
	j.Spec.From, j.Spec.Schema = from, from.Schema
	was, now := m.GetTraining().GetSettings(), j.keptSettings()
	if was.GetOrder() != now.GetOrder() || was.GetSeed() != now.GetSeed() {
		from.State.Earlier.Epochs = 0 // The orders come from another sequence.
	}
	return nil
}

// checkOptions checks all that does not depend on the rows.
func (c Checker) checkOptions(j *Job, request trainingRequest) error {
	err := cmp.Or(c.checkSettings(j), j.checkClassWeights(), j.checkStream(), j.checkCombinations(), checkResume(j.Resume))
	return blameModel(err, inherited(j.rpc, request.GetSettings(), j.model))
}

func (j *Job) checkStream() error {
	o := j.Stream
	switch {
	case j.rpc == Learn && (o.GetCurve() || o.GetBounds() || o.FromUpdate != nil || o.GetVisits()):
		return fault.Invalid("stream", "only every, max_events_per_second, changes and packed apply to Learn")
	case o.GetPacked() && (o.GetChanges() || o.GetBounds()):
		return fault.Invalid("stream.packed", "a snapshot has whole weights and no more, so it goes with neither %v nor %v",
			fault.Place("stream.changes"), fault.Place("stream.bounds"))
	case o.MaxVisits != nil && !o.GetVisits():
		return fault.Invalid("stream.max_visits", "it limits ${stream.visits}, which is not set")
	}
	return cmp.Or(checkAtLeast("stream.every", o.Every, 0), checkAtLeast("stream.from_update", o.FromUpdate, 1),
		checkAtLeast("stream.max_visits", o.MaxVisits, 1), checkPositive("stream.max_events_per_second", o.MaxEventsPerSecond))
}

func checkResume(r *pb.Resume) error {
	if s := r.GetLastWeights().GetSnapshots(); s != nil && (s.GetHyperplanes() < 1 || s.GetFeatures() < 0) {
		return fault.Invalid("resume.last_weights", "the snapshot does not have the shape that it came with")
	}
	if used := r.GetTimeUsed().AsDuration(); used < 0 {
		return fault.Invalid("resume.time_used", "%v is negative", used)
	}
	if last := r.GetLastWeights(); last != nil && last.GetUpdate() == nil && last.GetPocket() == nil && last.GetSnapshots().Len() != 1 {
		return fault.Invalid("resume.last_weights", "it must be an update, a pocket event or one snapshot")
	}
	return nil
}

func (c Checker) checkHoldout(spec *run.Spec, h *pb.Holdout) (err error) {
	spec.Holdout = h.GetFraction()
	switch test := h.GetTest(); {
	case h == nil:
	case (test == nil) == (h.Fraction == nil):
		return fault.Invalid("holdout", "set one of ${holdout.test} and ${holdout.fraction}")
	case test.GetPositive() != "":
		return fault.Invalid("holdout.test.positive", "the test rows take the classes of the run")
	case test.GetClasses() != nil:
		return fault.Invalid("holdout.test.classes", "the test rows follow ${dataset.classes}")
	case test.GetLabelCase() != pb.LabelCase_LABEL_CASE_UNSPECIFIED:
		return fault.Invalid("holdout.test.label_case", "the test rows follow ${dataset.label_case}")
	case test != nil:
		spec.Test, err = c.dataset("holdout.test", test)
	case !(0 < spec.Holdout && spec.Holdout < 1):
		return fault.Invalid("holdout.fraction", "%v is not above 0 and below 1", spec.Holdout)
	}
	return err
}
