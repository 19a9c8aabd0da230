package run

import (
	"cmp"
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
)

// Score is a candidate's errors on the rows of all the folds, each predicted by the run that had not seen it.
type Score struct {
	Candidate int
	Errors    int
	Cost      float64 // their weight
	Failure   error   // of one of its runs
}

// Choice is the candidate to train on all the rows.
type Choice struct {
	Winner int
	evaluate.Estimate
}

// Choose cross-validates the candidates, hands each one's score to visit, and chooses the plainest that is about as
// good as any. The candidates are in order from the plainest.
func (t *Trials) Choose(ctx context.Context, visit func(Score) error) (c Choice, err error) {
	first := &t.Candidates[0]
	classWeight := first.ClassWeight
	if first.Balanced {
		classWeight = t.problem.Balance()
	}
	contest := evaluate.Contest{Groups: t.groups, Wrong: make([]uint64, len(t.problem.Class))}
	if contest.Problem, err = t.problem.Weigh(classWeight); err != nil {
		return c, fault.At(fault.Data, err)
	}
	scores := make([]Score, len(t.Candidates))
	err = t.Run(ctx, func(trial Trial) error {
		s := &scores[trial.Candidate]
		s.Candidate, s.Errors, s.Failure = trial.Candidate, s.Errors+len(trial.Wrong), cmp.Or(s.Failure, trial.Failure)
		for _, row := range trial.Wrong {
			contest.Wrong[row] |= 1 << trial.Candidate
			s.Cost += contest.Problem.WeightOf(int(row))
		}
		if trial.Fold < t.Folds-1 {
			return nil
		} else if s.Failure == nil {
			contest.Entered |= 1 << trial.Candidate
		}
		return visit(*s)
	})
	if err != nil {
		return c, err
	} else if contest.Entered == 0 {
		return c, fault.Change(scores[0].Failure, func(f *fault.Error) { f.Cause = "every candidate has failed; in the first, " + f.Cause })
	}
	c.Winner, c.Estimate, err = contest.Decide(ctx, first.Settings.Seed)
	return c, err
}
