package separate

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Answer is a verdict on a whole problem, and what follows from it.
type Answer struct {
	Verdict
	Joint  linear.Classifier // takes the place of the Separator, for more than two classes
	Width  Width
	Bounds Bounds
}

// Decide decides about a problem. It fails only if ctx ends, and the answer that
// it returns even then is sound. origin is nil unless the problem's features are monomials.
func Decide(ctx context.Context, problem *data.Problem, origin *Origin, noBias bool) (Answer, error) {
	frame, err := NewFrame(ctx, problem.X, problem.Rows, noBias)
	if err != nil {
		return Answer{}, err
	}
	if frame.Origin = origin; problem.Classes > 2 {
		return decideJoint(ctx, problem, frame)
	}
	j := NewJudge(frame, problem.Y, Standard{PreferExact: true, OrDecimals: true})
	var a Answer
	a.Verdict, err = j.Decide(ctx, problem.Rows)
	switch {
	case err != nil:
	case a.Separator != nil:
		if a.Width, err = j.widen(ctx, problem.Rows, a.Separator); err == nil {
			a.Bounds, err = j.bounds(ctx, problem, *a.Separator)
		}
	case a.Witness != nil:
		a.Witness, err = j.preferFloatWitness(ctx, problem.Rows, a.Witness)
	}
	return a, err
}

// preferFloatWitness looks for a witness on the float64 values in place of one on the decimals. Typed
// decimals often lie on a line that their binary values just miss, and where the classes
// really overlap, other rows show it.
func (j *Judge) preferFloatWitness(ctx context.Context, rows []int32, first *Witness) (*Witness, error) {
	const attempts, mostFeatures = 8, 200
	rows = slices.Clone(rows)
	for w, attempt := first, 0; w != nil && attempt < attempts && j.frame.Dim <= mostFeatures; attempt++ {
		if !w.Decimals {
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
