package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// Decide is like [Run.Separate], but on large sparse rows it gives up the widest margin for a quick verdict, unless the
// caller is patient. It takes from budget what [Spec.Reserve] has left for later.
func (r *Run) Decide(ctx context.Context, budget Budget, patient bool) (separate.Answer, error) {
	if !r.trainsFirst() {
		return r.Separate(ctx)
	}
	quick, columns, err := r.separateByTraining(ctx)
	if err != nil {
		return separate.Answer{}, err
	} else if patient || !quick.Separable {
		solver := r.solverNeed()
		solver.Why = fault.Textf("a short run of the perceptron has not separated the rows, and ") + solver.Why
		var solved separate.Answer
		if err = solver.take(budget); err == nil {
			solved, err = r.Separate(ctx)
		}
		if !quick.Separable || solved.Separator != nil && solved.Width.Margin >= quick.Width.Margin {
			return solved, err
		}
	}
	r.solvable = columns
	return quick, nil
}

// trainsFirst reports whether a verdict on sparse rows would take the solver minutes, or be beyond it. Such rows, as texts
// are, can most often be separated, and the perceptron shows that in a moment.
func (s *Spec) trainsFirst() bool {
	const mostWork = 1 << 34
	if !s.Verdict || !s.sparse() || len(s.Classes) > 2 {
		return false
	}
	rows, features := float64(s.Data.X.Rows()), float64(len(occurring(s.Data.X).Indices))
	return features > data.MaxFeatures || rows*features*min(rows, features) > mostWork
}

// separateByTraining is undecided unless a short run converges. Its [Solvable] has no rows, and a column for each weight
// that is not 0.
func (r *Run) separateByTraining(ctx context.Context) (answer separate.Answer, s *Solvable, err error) {
	const mostValues, leastEpochs, mostEpochs = 1 << 29, 20, 1000
	p, features := *r.Training, r.Training.X.Features()
	p.Weight = nil
	trainer := train.New(&p, train.Settings{
		Rate: 1, Order: train.Shuffle, NoBias: r.Settings.NoBias, Frugal: r.Settings.Frugal,
		MaxEpochs: int64(min(max(mostValues/len(p.X.Values()), leastEpochs), mostEpochs)),
	}, train.StartAt(linear.NewClassifier(2, features), nil))
	if trainer.Finish(ctx) != nil || trainer.Stop() != train.Converged {
		return answer, nil, context.Cause(ctx) // The solver may do better after an overflow too.
	}
	w := trainer.State().Weights[0]
	if answer.Separable, answer.Width.Margin, err = separate.CheckSparse(ctx, &p, w); answer.Separable {
		s = &Solvable{Columns: []int32{}, features: features}
		for j, wj := range w.W {
			if wj != 0 {
				s.Columns = append(s.Columns, int32(j))
			}
		}
		answer.Separator = new(s.Narrow(w))
	}
	return answer, s, err
}
