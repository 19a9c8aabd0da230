package server

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/lift"
	"github.com/perceptron/perceptron/internal/scale"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// runRequest is what Train and Pocket requests have in common.
type runRequest interface {
	GetDataset() *pb.Dataset
	GetSettings() *pb.Settings
	GetStream() *pb.StreamOptions
	GetModel() *pb.Model
	GetHoldout() *pb.Holdout
	GetResume() *pb.Resume
}

// job is a request to train that has been checked.
type job struct {
	*call
	problem
	rpc      algorithm
	settings train.Settings
	echo     *pb.Settings
	stream   *pb.StreamOptions
	replay   *replay
	// digest is that of all the rows that the result's weights have learned from, or nil if they are not known.
	digest *dataset.Digest
}

func (c *call) newJob(rpc algorithm, request runRequest) (*job, error) {
	model := request.GetModel()
	j := &job{call: c, rpc: rpc, echo: withDefaults(rpc, request.GetSettings(), model)}
	set, err := c.dataset("dataset", request.GetDataset())
	if err != nil {
		return nil, err
	}
	var from kernel.Classifier
	if positive := request.GetDataset().GetPositive(); model != nil {
		j.shape, from, err = c.continueFrom(model, j.echo, "dataset.positive", positive)
		j.Case = cmp.Or(label.Case(request.GetDataset().GetLabelCase()), j.Case)
	} else {
		j.shape, err = c.shapeOf(set, request.GetDataset(), "settings.degree", j.echo.GetDegree())
	}
	if err != nil {
		return nil, err
	}
	if err := j.configure(model, from, request.GetStream(), request.GetResume()); err != nil {
		return nil, blameModel(err, inherited(rpc, request.GetSettings(), model))
	}
	return j, j.takeRows(set, request.GetHoldout(), model)
}

// takeRows splits the rows, and then fits the features to those that are trained on.
func (j *job) takeRows(set *dataset.Set, holdout *pb.Holdout, model *pb.Model) (err error) {
	if set, j.task, err = j.selectTask(j.shape, "dataset", set); err != nil {
		return err
	}
	if err := j.split(&j.problem, set, holdout, j.settings.Seed); err != nil {
		return err
	}
	if err := j.follow(model, dataset.DigestOf(j.task.Rows, j.task.Class, set.Hash)); err != nil {
		return err
	}
	shift, err := j.centre(model == nil)
	if err != nil {
		return err
	}
	if j.origin, err = j.liftTask(j.shape, j.task); err != nil {
		return err
	}
	if j.held != nil {
		j.held.X = j.task.X
	}
	switch {
	case shift != nil:
		j.settings.Scaler, err = scale.NewShifted(j.ctx, j.task.X, j.task.Rows, shift)
	case j.echo.GetStandardize() && j.settings.Scaler == nil:
		j.settings.Scaler, err = scale.New(j.ctx, j.task.X, j.task.Rows, !j.settings.NoBias)
	}
	if err != nil || holdout.GetTest() == nil {
		return err
	}
	return j.takeTest(holdout.GetTest(), model)
}

// follow sets the job's training rows, which have this digest, after those of a model, or nil.
func (j *job) follow(model *pb.Model, rows dataset.Digest) error {
	before := digestOf(model)
	again := before != nil && *before == rows
	switch {
	case model == nil || again:
		j.digest = &rows
	case j.held != nil:
		return fault.Invalid("holdout.fraction", "the model may have been trained on the rows that this would hold out; "+
			"split the same data as its own run did, or give rows that it has never seen in holdout.test")
	case before != nil:
		j.digest = new(*before + rows)
	}
	was, now := model.GetTraining().GetSettings(), j.training(train.State{}).GetSettings()
	if !again || was.GetOrder() != now.GetOrder() || was.GetSeed() != now.GetSeed() || j.settings.Order == train.Cyclic {
		j.settings.Prior.DrawnEpochs = 0
	}
	return nil
}

// digestOf returns the digest of the rows that a model has learned from, or nil.
func digestOf(model *pb.Model) *dataset.Digest {
	if t := model.GetTraining(); t != nil && t.RowsDigest != nil {
		return new(dataset.Digest(t.GetRowsDigest()))
	}
	return nil
}

// centre centres the features of a standardized run before they are lifted. It returns the shift that carries the
// weights back to the features as given; or, where that would lose their digits, it centres the lift of a new model.
func (j *job) centre(newModel bool) (*lift.Shift, error) {
	if !j.echo.GetStandardize() || j.settings.Scaler != nil || j.settings.NoBias || j.lift.Degree == 1 || j.lift.Centre != nil {
		return nil, nil
	}
	c, err := scale.Centre(j.ctx, j.task.X, j.task.Rows, j.lift.Degree)
	switch {
	case err != nil || !slices.ContainsFunc(c.Means, func(mean float64) bool { return mean != 0 }):
	case c.Expandable:
		return j.lift.Shift(c.Means), nil
	case newModel:
		j.lift, err = j.lift.About("settings.degree", c.Means)
	}
	return nil, err
}

func (j *job) takeTest(test *pb.Dataset, model *pb.Model) error {
	set, err := j.dataset(testField, test)
	if err == nil {
		set, j.held, err = j.selectTask(j.shape, testField, set)
	}
	if err == nil {
		_, err = j.liftTask(j.shape, j.held)
	}
	if before := digestOf(model); err == nil && before != nil && *before == dataset.DigestOf(j.held.Rows, j.held.Class, set.Hash) {
		return fault.Invalid(testField, "these are the rows that the model was trained on, so they cannot judge it")
	}
	return inTest(err)
}

// configure checks all that does not depend on the rows. from is the weights of model, or nil.
func (j *job) configure(model *pb.Model, from kernel.Classifier, stream *pb.StreamOptions, resume *pb.Resume) (err error) {
	if j.settings, err = j.checkSettings(j.echo, j.shape, from); err != nil {
		return err
	}
	if j.settings.Prior, err = j.checkState(model.GetTraining(), from); err != nil {
		return err
	}
	prior := j.settings.Prior
	if j.echo.GetStandardize() {
		j.settings.Scaler = prior.Scaler
	}
	biased := slices.ContainsFunc(prior.Running, func(w kernel.Weights) bool { return w.B != 0 })
	if j.settings.NoBias && (biased || prior.Scaler != nil && prior.Scaler.Centres()) {
		return fault.Invalid("settings.no_bias", "the model has a bias")
	}
	if j.stream, err = streamOptions(stream); err != nil {
		return err
	}
	if err := checkCombinations(j.rpc, j.echo, j.stream, j.shape, prior.Scaler != nil); err != nil {
		return err
	}
	if j.replay, err = newReplay(resume, j.stream.GetFromUpdate(), j.settings.Clock); err != nil {
		return err
	}
	// A run has about this many copies of its weights, scaled, averaged and pocketed.
	const copies = 20
	return j.lease.Take("dataset", copies*8*float64(kernel.Planes(len(j.Classes))*len(j.lift.Names)))
}
