package server

import (
	"github.com/perceptron/perceptron/internal/kernel"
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
	settings train.Settings
	echo     *pb.Settings
	stream   *pb.StreamOptions
	replay   *replay
}

func (c *call) newJob(rpc algorithm, request runRequest) (*job, error) {
	j := &job{call: c, echo: withDefaults(rpc, request.GetSettings(), request.GetModel())}
	set, err := c.dataset("dataset", request.GetDataset())
	if err != nil {
		return nil, err
	}
	var from kernel.Classifier
	if positive := request.GetDataset().GetPositive(); request.GetModel() != nil {
		j.shape, from, err = c.continueFrom(request.GetModel(), j.echo, "dataset.positive", positive)
	} else {
		j.shape, err = c.shapeOf(set, positive, "settings.degree", j.echo.GetDegree())
	}
	if err != nil {
		return nil, err
	}
	if err := j.configure(rpc, from, request.GetStream(), request.GetResume()); err != nil {
		return nil, err
	}
	if j.task, j.origin, err = c.newTask(j.shape, "dataset", set); err != nil {
		return nil, err
	}
	return j, c.holdOut(&j.problem, set, request.GetHoldout(), j.settings.Seed)
}

// configure checks all that does not depend on the rows.
func (j *job) configure(rpc algorithm, from kernel.Classifier, stream *pb.StreamOptions, resume *pb.Resume) (err error) {
	if j.settings, err = j.checkSettings(j.echo, j.shape, from); err != nil {
		return err
	}
	if j.stream, err = streamOptions(stream); err != nil {
		return err
	}
	if err := checkCombinations(rpc, j.echo, j.stream, j.shape); err != nil {
		return err
	}
	if j.replay, err = newReplay(resume, j.stream.GetFromUpdate(), j.settings.Clock); err != nil {
		return err
	}
	// A run has about this many copies of its weights, scaled, averaged and pocketed.
	const copies = 12
	return j.lease.Take("dataset", copies*8*float64(kernel.Planes(len(j.Classes))*len(j.lift.Names)))
}
