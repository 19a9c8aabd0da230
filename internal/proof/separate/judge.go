// Package separate decides whether a hyperplane separates some rows. The solver only
// proposes: a verdict is given when its proof has been checked on the rows as they are.
package separate

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// Verdict is an answer with its proof. The zero value is undecided.
type Verdict struct {
	// Separable without a Separator means that real weights exist, and no float64 weights were found.
	Separable bool
	Separator *linear.Hyperplane // makes no mistake, in exact arithmetic and as scores are computed
	Witness   *Witness
}

// Standard says what a [Judge] asks of a proof.
type Standard struct {
	// LargestMargin goes on to the best separator in the frame's scale.
	LargestMargin bool
	// PreferExact tries a witness in exact arithmetic before it tries the error bound, which is far quicker.
	PreferExact bool
	// OrDecimals accepts a witness that holds for the decimals as typed and not for their float64 values.
	OrDecimals bool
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
	scanner       *scan.BinaryScanner
	checkWork     int64
	support       []int32 // the rows that the solver's last answer rests on
	// Proposal is the solver's last hyperplane, checked or not.
	Proposal linear.Hyperplane
}

// NewJudge returns a judge of the labels y, one for each row of the frame.
func NewJudge(frame *Frame, y []int8, standard Standard) *Judge {
	return &Judge{
		Standard: standard, frame: frame, y: y, solver: hull.NewSolver(frame.Dim),
		scanner:  scan.NewBinaryScanner(frame.X, y),
		Proposal: linear.Hyperplane{W: make([]float64, frame.X.Features())},
	}
}

// x returns a row as it was given.
func (j *Judge) x(row int32) []float64 { return j.frame.X.Row(int(row)) }

// Work returns a count of the operations so far, which is the same from run to run.
func (j *Judge) Work() int64 { return j.solver.Work + j.checkWork }

// Decide fails only if ctx ends. The verdict that it returns even then is sound.
func (j *Judge) Decide(ctx context.Context, rows []int32) (Verdict, error) {
	const attempts = 6
	loose := j.ErrorsOnly && j.frame.NoBias
	var proposals []linear.Hyperplane
	for frame, attempt := j.frame, 1; ; attempt++ {
		nearest, err := j.solver.Solve(ctx, hull.Problem{
			Z: frame.Z, Y: j.y, Rows: rows, Loose: loose, AnyMargin: !j.LargestMargin,
		})
		if err != nil || len(rows) == 0 {
			return Verdict{}, err
		}
		repeated := attempt > 1 && slices.Equal(sorted(j.support), sorted(nearest.Rows))
		j.support = append(j.support[:0], nearest.Rows...)
		if !nearest.AtOrigin() {
			w := frame.propose(nearest)
			j.Proposal, proposals = w, append(proposals, w)
			if ok, err := j.Separates(ctx, rows, w); err != nil {
				return Verdict{}, err
			} else if ok {
				return Verdict{Separable: true, Separator: &w}, nil
			}
		}
		if len(nearest.Rows) == 0 {
			break
		}
		focus := combinationOf(nearest).significant().rows
		if witness, err := j.witness(ctx, rows, frame, nearest); witness != nil || err != nil {
			return Verdict{Witness: witness}, err
		}
		if repeated || attempt == attempts {
			break
		}
		frame = j.spareFrame()
		j.checkWork += int64(16 * len(rows) * frame.Dim)
		if err := frame.zoom(ctx, rows, focus); err != nil {
			return Verdict{}, err
		}
	}
	if loose {
		return Verdict{}, nil // The best boundary may pass through rows, so there need be no proof of either kind.
	}
	return j.decideNearTie(ctx, rows, proposals)
}

// Confirm reports whether some rows are a witness, given about the coefficients with which their y*z add up to zero.
func (j *Judge) Confirm(ctx context.Context, rows []int32, coefficients []float64) (bool, error) {
	w, err := j.prove(ctx, []combination{{rows, coefficients}}, nil, j.frame.Decimals)
	return w != nil, err
}

func sorted(rows []int32) []int32 { return slices.Sorted(slices.Values(rows)) }

// spareFrame returns a frame that the judge may write, since others may be reading the one that it was given.
func (j *Judge) spareFrame() *Frame {
	if j.zoomed == nil {
		f := j.frame
		j.zoomed = &Frame{X: f.X, NoBias: f.NoBias, Dim: f.Dim, Z: make([]float64, len(f.Z))}
		j.zoomed.lengths = make([]float64, len(j.y))
	}
	return j.zoomed
}

// Separates reports whether y*s > 0 on every one of rows, both exactly and as scores are
// computed. A score further from zero than the scanner's rounding bound is certain in both ways,
// so only the others need math/big.
func (j *Judge) Separates(ctx context.Context, rows []int32, w linear.Hyperplane) (bool, error) {
	if !j.scanner.Set(w) {
		return false, nil
	}
	for visit := 0; ; visit++ {
		var err error
		if visit, err = j.scanner.Next(ctx, rows, visit, scan.Trigger{MinScore: j.scanner.RoundingBound()}); err != nil {
			return false, context.Cause(ctx) // Otherwise a score has overflowed.
		}
		if visit == len(rows) {
			break
		}
		if !j.separatesRow(rows[visit], w) {
			return false, nil
		}
	}
	// The rounding bound also covers the rounding of monomials, but not their underflow.
	for i := 0; j.frame.Origin != nil && i < len(rows); i++ {
		if ctx.Err() != nil || j.frame.Origin.MayUnderflow(rows[i]) && !j.separatesRow(rows[i], w) {
			return false, context.Cause(ctx)
		}
	}
	return true, nil
}

// separatesRow reports whether y*s > 0 on one row, both as computed and in exact arithmetic.
func (j *Judge) separatesRow(row int32, w linear.Hyperplane) bool {
	y := j.y[row]
	return float64(y)*w.Score(j.x(row)) > 0 && j.frame.canBeExact(1, j.frame.Dim) &&
		exact.Sign(append(slices.Clip(w.W), w.B), j.frame.Exact(row)) == int(y)
}
