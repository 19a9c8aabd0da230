package wire

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// checkTrials gives a job the trials that its request asks for, if any.
func (c Checker) checkTrials(j *Job, folds, repeat *int32) error {
	switch {
	case folds == nil && repeat == nil:
		return nil
	case j.Settings.GetTimeLimit() != nil:
		return fault.Invalid("settings.time_limit", "runs that the clock cuts short cannot be compared; "+
			"with ${folds} or ${repeat}, use ${settings.max_epochs} or ${settings.max_updates}")
	case folds != nil && j.Spec.From != nil:
		return fault.Invalid("folds", "the model may have been trained on the rows that a fold would hold out")
	}
	return c.newTrials(j, []run.Spec{j.Spec}, folds, *cmp.Or(repeat, new(int32(1))))
}

func (c Checker) newTrials(j *Job, candidates []run.Spec, folds *int32, repeat int32) (err error) {
	const mostRuns, mostFolds, rowBytes = 100_000, 10_000, 64
	count := int64(*cmp.Or(folds, new(int32)))
	if folds != nil {
		err = checkAtLeast("folds", &count, 2)
	}
	switch err = cmp.Or(err, checkAtLeast("repeat", new(int64(repeat)), 1)); {
	case err != nil:
		return err
	case count > mostFolds:
		return fault.TooLarge("folds", "%d is past the limit of %d", count, mostFolds)
	case max(1, count)*int64(repeat) > mostRuns:
		return fault.TooLarge("repeat", "%d runs in all; the limit is %d", max(1, count)*int64(repeat), mostRuns)
	}
	if err := c.Lease.Take("folds", rowBytes*float64(j.Spec.Data.X.Rows())+8*float64(count)*float64(len(j.Spec.Classes))); err != nil {
		return err
	}
	j.Trials, err = run.NewTrials(candidates, int(repeat), int(count), func() (run.Budget, func()) {
		lease := c.Lease.Beside()
		return lease, lease.Release
	})
	return err
}

// Trial returns the event for one of the job's trials.
func (j *Job) Trial(t run.Trial) *pb.Event {
	trial := &pb.TrialRun{
		Seed: &t.Seed, Converged: t.Stop == train.Converged, Epochs: &t.Epochs, Updates: &t.Updates,
		Rows: int64(t.Rows), Errors: new(int64(t.Errors)), HeldOutRows: int64(t.HeldOutRows),
	}
	if j.Trials.Folds > 0 {
		trial.Fold = int32(t.Fold + 1)
	}
	if t.HeldOutRows > 0 {
		trial.HeldOutErrors = new(int64(len(t.Wrong)))
	}
	return &pb.Event{Kind: &pb.Event_Trial{Trial: trial}}
}

// Summary says how the job's trials have ended.
func (j *Job) Summary(s *run.Summary) *pb.TrialSummary {
	summary := &pb.TrialSummary{
		Runs: int64(s.Runs), Folds: int32(j.Trials.Folds), RarestClass: j.rarestClass(), Converged: new(int64(s.Converged)),
		MeanUpdates: &s.Updates.Mean, Updates: spreadOf(s.Updates), MeanErrors: &s.Errors.Mean, Errors: spreadOf(s.Errors),
		Rows: s.Rows, HeldOutRows: s.HeldOutRows,
	}
	if s.HeldOutRows > 0 {
		summary.MeanHeldOutErrors, summary.HeldOutErrors = &s.HeldOutErrors.Mean, spreadOf(s.HeldOutErrors)
	}
	if s.Sizes != nil {
		summary.CrossValidated = byClass(j.Spec.Classes, slices.Index(s.Sizes, slices.Max(s.Sizes)), s.Sizes, s.ByClass)
	}
	return summary
}

func (j *Job) rarestClass() string {
	if j.Trials.Rarest < 0 {
		return ""
	}
	return j.Spec.Classes[j.Trials.Rarest]
}

func spreadOf(d run.Distribution) *pb.Spread {
	return &pb.Spread{Deviation: d.Deviation, Least: d.Least, Most: d.Most, FirstBin: d.First, BinWidth: d.Width, Histogram: d.Bins}
}
