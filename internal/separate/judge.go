// Package separate decides whether a hyperplane separates some rows. The solver only
// proposes: a verdict is given when its proof has been checked on the rows as they are.
package separate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/exact"
	"github.com/perceptron/perceptron/internal/hull"
	"github.com/perceptron/perceptron/internal/kernel"
)

// Verdict is an answer with its proof. If it has neither, the question is undecided.
type Verdict struct {
	Separator *kernel.Weights // makes no mistake, in exact arithmetic and as scores are computed
	Witness   *Witness
}

// Standard says how much a [Judge] asks of a proof.
type Standard struct {
	// LargestMargin goes on to the best separator in the frame's scale.
	LargestMargin bool
	// Exact tries a witness in exact arithmetic, and not only to within rounding.
	Exact bool
	// ErrorsOnly accepts only a witness that forces an error. Without a bias, one of
	// positive rows alone forces just a mistake.
	ErrorsOnly bool
}

// Judge decides about any rows of a frame, under labels that may change between calls.
// It is for one goroutine.
type Judge struct {
	Standard
	frame, zoomed *Frame
	y             []int8
	solver        *hull.Solver
	plane         *kernel.Plane
	exactWork     int64
	// Proposal is the solver's last hyperplane, checked or not.
	Proposal kernel.Weights
}

// NewJudge returns a judge of the labels y, one for each row of the frame.
func NewJudge(frame *Frame, y []int8, standard Standard) *Judge {
	return &Judge{
		Standard: standard, frame: frame, y: y, solver: hull.NewSolver(frame.Dim), plane: kernel.NewPlane(frame.X, y),
		Proposal: kernel.Weights{W: make([]float64, frame.X.Features())},
	}
}

// Work returns a count of the operations so far, which is the same from run to run.
func (j *Judge) Work() int64 { return j.solver.Work + j.exactWork }

// Decide fails only if ctx ends. The verdict that it returns even then is sound.
func (j *Judge) Decide(ctx context.Context, rows []int32) (Verdict, error) {
	const attempts = 6
	frame := j.frame
	for attempt := 1; ; attempt++ {
		nearest, err := j.solver.Solve(ctx, hull.Problem{
			Z: frame.Z, Y: j.y, Rows: rows, Loose: j.ErrorsOnly && frame.NoBias, AnyMargin: !j.LargestMargin,
		})
		if err != nil {
			return Verdict{}, err
		}
		verdict, err := j.check(ctx, frame, rows, nearest)
		if err != nil || verdict != (Verdict{}) || attempt == attempts || len(nearest.Rows) == 0 {
			return verdict, err
		}
		if j.zoomed == nil {
			j.zoomed = &Frame{X: frame.X, NoBias: frame.NoBias, Dim: frame.Dim, Z: make([]float64, len(frame.Z)), lengths: make([]float64, len(j.y))}
		}
		frame = j.zoomed
		j.exactWork += int64(16 * len(rows) * frame.Dim)
		if err := frame.zoom(ctx, rows, heavy(nearest.Rows, nearest.Coefficients)); err != nil {
			return Verdict{}, err
		}
	}
}

func (j *Judge) check(ctx context.Context, frame *Frame, rows []int32, nearest hull.Nearest) (Verdict, error) {
	if !nearest.AtOrigin() {
		// The nearest rows get y*s = 1, unless that takes weights too large to hold.
		floats.Scale(1/(nearest.Distance*nearest.Distance), nearest.Normal)
		w := frame.Weights(nearest.Normal)
		if !w.Finite() {
			floats.Scale(0x1p-200, nearest.Normal)
			w = frame.Weights(nearest.Normal)
		}
		j.Proposal = w
		if ok, err := j.Separates(ctx, rows, w); err != nil {
			return Verdict{}, err
		} else if ok {
			return Verdict{Separator: &w}, nil
		}
	}
	if len(nearest.Rows) == 0 {
		return Verdict{}, nil
	}
	coefficients := slices.Clone(nearest.Coefficients)
	if frame.lengths != nil {
		for i, row := range nearest.Rows {
			coefficients[i] /= frame.lengths[row]
		}
	}
	witness, err := j.witness(ctx, nearest.Rows, coefficients, nearest.Coefficients)
	return Verdict{Witness: witness}, err
}

// Separates reports whether y*s > 0 on every one of rows, both exactly and as scores are
// computed. A score further from zero than the plane's slack is certain in both ways,
// so only the others need math/big.
func (j *Judge) Separates(ctx context.Context, rows []int32, w kernel.Weights) (bool, error) {
	if !j.plane.Set(w) {
		return false, nil
	}
	for visit := 0; ; visit++ {
		var err error
		if visit, err = j.plane.Next(ctx, rows, visit, kernel.Trigger{MinScore: j.plane.Slack()}); err != nil {
			return false, context.Cause(ctx) // Otherwise a score has overflowed.
		}
		if visit == len(rows) {
			break
		}
		if !j.clears(rows[visit], w) {
			return false, nil
		}
	}
	// The slack also covers the rounding of monomials, but not their underflow.
	for i := 0; j.frame.Origin != nil && i < len(rows); i++ {
		if ctx.Err() != nil || j.frame.Origin.MayUnderflow(rows[i]) && !j.clears(rows[i], w) {
			return false, context.Cause(ctx)
		}
	}
	return true, nil
}

func (j *Judge) clears(row int32, w kernel.Weights) bool {
	y := j.y[row]
	return float64(y)*w.Score(j.frame.X.Row(int(row))) > 0 && j.frame.canBeExact(1) &&
		exact.Sign(append(exact.Vector(w.W), exact.Of(w.B)), j.frame.Exact(row)) == int(y)
}
