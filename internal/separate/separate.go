package separate

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/lift"
)

// Answer is a verdict on a whole task, and what follows from it.
type Answer struct {
	Verdict
	Bounds Bounds
}

// Task decides about a task of two classes. It fails only if ctx ends, and the answer that
// it returns even then is sound. origin is nil unless the task's rows are lifted.
func Task(ctx context.Context, task *dataset.Task, origin *lift.Origin, noBias bool) (Answer, error) {
	frame, err := NewFrame(ctx, task.X, task.Rows, noBias)
	if err != nil {
		return Answer{}, err
	}
	frame.Origin = origin
	j := NewJudge(frame, task.Y, Standard{LargestMargin: true, Exact: true})
	var a Answer
	switch a.Verdict, err = j.Decide(ctx, task.Rows); {
	case err != nil:
	case a.Separator != nil:
		a.Bounds, err = j.bounds(ctx, task.Rows, *a.Separator)
	case a.Witness != nil:
		a.Witness, err = j.insist(ctx, task.Rows, a.Witness)
	}
	return a, err
}

// insist looks for an exact witness in place of one that holds only to rounding. Typed
// decimals often lie on a line that their binary values just miss, and where the classes
// really overlap, other rows show it.
func (j *Judge) insist(ctx context.Context, rows []int32, first *Witness) (*Witness, error) {
	const attempts, mostFeatures = 8, 200
	rows = slices.Clone(rows)
	for w, attempt := first, 0; w != nil && attempt < attempts && j.frame.Dim <= mostFeatures; attempt++ {
		if w.Exact {
			return w, nil
		}
		heaviest := w.Rows[slices.Index(w.Coefficients, slices.Max(w.Coefficients))]
		rows = slices.DeleteFunc(rows, func(row int32) bool { return row == heaviest })
		verdict, err := j.Decide(ctx, rows)
		if err != nil {
			return first, err
		}
		w = verdict.Witness
	}
	return first, nil
}
