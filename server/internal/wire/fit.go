package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Contest is a request to Fit that has been checked.
type Contest struct {
	*Job             // with the default settings, and the trials of all the candidates
	candidates []Job // not yet fitted
	given      []*pb.Settings
	checker    Checker
}

// Fit checks a request, and chooses its candidates if it has none.
func (c Checker) Fit(ctx context.Context, request *pb.FitRequest) (*Contest, error) {
	const defaultFolds = 5
	common := &pb.Settings{Seed: request.Seed, ClassWeight: request.GetClassWeight()}
	base, err := c.fitted(ctx, Train, &pb.TrainRequest{Dataset: request.GetDataset(), Holdout: request.GetHoldout(), Settings: common})
	if err != nil {
		return nil, settingsIn("", err)
	}
	contest := &Contest{Job: base, given: request.GetCandidates(), checker: c}
	if len(contest.given) > evaluate.MaxCandidates {
		return nil, fault.TooLarge("candidates", "there are %d; the limit is %d", len(contest.given), evaluate.MaxCandidates)
	} else if len(contest.given) == 0 {
		usual, err := base.Spec.Candidates()
		if err != nil {
			return nil, err
		}
		for _, candidate := range usual {
			contest.given = append(contest.given, settingsOf(candidate))
		}
	}
	var specs []run.Spec
	for k, given := range contest.given {
		j, err := c.candidate(*base, common, given, request)
		if err != nil {
			return nil, settingsIn(fault.Place(fmt.Sprintf("candidates[%d].", k)), err)
		}
		contest.candidates, specs = append(contest.candidates, j), append(specs, j.Spec)
	}
	return contest, c.newTrials(base, specs, cmp.Or(request.Folds, new(int32(defaultFolds))), 1)
}

// candidate returns a copy of the job with other settings.
func (c Checker) candidate(j Job, common, given *pb.Settings, request *pb.FitRequest) (Job, error) {
	const shared = "it is the same for all the candidates, so give it once, outside them"
	const start = "each fold may have other features, so a candidate has no starting weights"
	switch {
	case given.Seed != nil:
		return j, fault.Invalid("settings.seed", shared)
	case given.GetClassWeight() != nil:
		return j, fault.Invalid("settings.class_weight", shared)
	case given.GetTimeLimit() != nil:
		return j, fault.Invalid("settings.time_limit", "runs that the clock cuts short cannot be compared; "+
			"use ${settings.max_epochs} or ${settings.max_updates}")
	case len(given.GetWeights()) > 0:
		return j, fault.Invalid("settings.weights", start)
	case given.Bias != nil:
		return j, fault.Invalid("settings.bias", start)
	}
	settings := proto.CloneOf(given)
	proto.Merge(settings, common)
	j.Settings, j.Stream, j.Resume = resolveSettings(Train, settings, nil), &pb.StreamOptions{Every: new(int64(0))}, request.GetResume()
	proto.Merge(j.Stream, request.GetStream())
	j.Spec.Solve = j.Stream.GetBounds()
	if err := j.takeFeatureSettings(); err != nil {
		return j, err
	}
	return j, cmp.Or(checkAtLeast(fault.Degree, new(int64(j.Spec.Lift.Degree)), 1), c.checkOptions(&j, &pb.TrainRequest{Settings: settings}))
}

// settingsIn names a setting as a field of another message, whose path is prefix.
func settingsIn(prefix fault.Place, err error) error {
	return fault.Change(err, func(f *fault.Error) {
		if name, isSetting := strings.CutPrefix(string(pathOf(f.Place)), "settings"); isSetting {
			f.Place = fault.Place(strings.TrimSuffix(string(prefix)+strings.TrimPrefix(name, "."), "."))
		}
	})
}

func settingsOf(c run.Candidate) *pb.Settings {
	s := &pb.Settings{
		Standardize: c.Standardize, Order: pb.Order_ORDER_SHUFFLE, Average: true, Rate: &c.Rate, MinScore: 1, MaxEpochs: &c.Epochs,
	}
	if c.Degree > 0 {
		s.Degree = new(int32(c.Degree))
	}
	if c.Bumps > 0 {
		s.Radial = new(int32(c.Bumps))
	}
	return s
}

// Plan returns the first event.
func (c *Contest) Plan() *pb.Event {
	plan := &pb.Plan{Candidates: c.given, Folds: int32(c.Trials.Folds), RarestClass: c.rarestClass(), Rows: int64(len(c.Spec.Split.Training))}
	return &pb.Event{Kind: &pb.Event_Plan{Plan: plan}}
}

// Score returns the event for a candidate's.
func (c *Contest) Score(s run.Score) *pb.Event {
	score := &pb.Score{Candidate: new(int32(s.Candidate))}
	if f, failed := errors.AsType[*fault.Error](s.Failure); failed {
		score.Failure = f.Cause.Spell(spell)
	} else {
		score.Errors, score.WeightedErrors = new(int64(s.Errors)), c.ifWeighted(s.Cost)
	}
	return &pb.Event{Kind: &pb.Event_Score{Score: score}}
}

// Winner returns the job of the candidate that has been chosen, and leases the memory of its run.
func (c *Contest) Winner(ctx context.Context, choice run.Choice) (*Job, error) {
	j := &c.candidates[choice.Winner]
	j.choice = &choice
	if spec := &j.Spec; spec.Lift != c.Spec.Lift {
		if err := spec.Fit(ctx, c.checker.Lease); err != nil {
			return nil, err
		}
	}
	return j, j.Spec.Reserve(c.checker.Lease)
}

// choiceOf takes the evaluation of the winner on its training rows.
func (j *Job) choiceOf(training *pb.Evaluation) *pb.Choice {
	c := j.choice
	if c == nil {
		return nil
	}
	choice := &pb.Choice{
		Candidate: new(int32(c.Winner)), ExpectedError: &c.Share, ExpectedErrorLow: &c.Low, ExpectedErrorHigh: &c.High,
		ExpectedWeightedError: j.ifWeighted(c.Weighted), BaselineError: new(float64(training.GetBaselineErrors()) / float64(training.GetRows())),
	}
	for k, share := range c.ByClass {
		choice.ByClass = append(choice.ByClass, &pb.ClassShare{Label: j.Spec.Classes[k], Share: ifFinite(share)})
	}
	return choice
}
