package train

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
)

// Prescale returns a standardized copy of rows for [Trainer.ScanPrescaled], or nil if their sizes are extreme. Sparse rows
// must have two classes.
//
// With m = (|x|*unit + |centre|) / spread for each feature, let M be the sum of |w|*m and |b|. The score of the folded
// weights on x, and that of w on the copy, are each within (d+4) * 2^-53 * M of the true one. So with 2m for the
// copy's ranges, a scanner's rounding bound covers the gap between them. Under a shift, |x| stands for all the terms of
// its monomial multiplied out, and each of those is rounded up to d*(degree+1) times more.
func Prescale(ctx context.Context, x *linear.Matrix, s *feature.Scaler) (*linear.Matrix, error) {
	const extreme = 0x1p50 // Below it, the bound's constant covers a folded weight that underflows.
	sizes, roundings := x.MaxAbs(), 2.0
	if s.Shift != nil {
		sizes, roundings = s.Shift.TermSizes(sizes), roundings+feature.MaxShiftDegree
	}
	for j, size := range sizes {
		sizes[j] = roundings * max(1, (float64(size*s.Unit[j])+math.Abs(s.Centre[j]))/s.Spread[j])
		if !(max(size, sizes[j], s.Unit[j]/s.Spread[j]) < extreme) {
			return nil, nil
		}
	}
	if x.Sparse() {
		return prescaleSparse(ctx, x, s, slices.Max(sizes))
	}
	scaled := linear.NewFullMatrix(x.Rows(), sizes)
	return scaled, pace.Ranges(ctx, x.Rows(), 4*x.Features(), 1, func(from, to int) error {
		for i := from; i < to; i++ {
			s.Apply(scaled.Row(i), x.Row(i))
		}
		return nil
	})
}

func prescaleSparse(ctx context.Context, x *linear.Matrix, s *feature.Scaler, size float64) (*linear.Matrix, error) {
	scaled, centred := linear.NewSparseMatrix(x.Features()), s.Centred()
	scaled.Reserve(x.Rows())
	scaled.ReserveValues(len(x.Values()) + x.Rows()*len(centred))
	scaled.RaiseLargest(size)
	var row linear.Vector
	var pacer pace.Pacer
	for i := range x.Rows() {
		row = x.Vector(i).Listing(row, centred)
		s.ApplyAt(row.Values, row.Values, row.Indices)
		scaled.AppendSparse(row)
		if err := pacer.Step(ctx, 16*len(row.Values)); err != nil {
			return nil, err
		}
	}
	return scaled, nil
}

// prescaled spares a run the scaling of each mistake's row, and the folding of the weights after each update. The run
// keeps its bits, since the folded weights still decide every row that is in doubt.
type prescaled struct {
	rows    *linear.Matrix
	own     scan.Scanner // of the user's rows, with the weights as they were after so many
	updates int64
	folded  []float64
}

// ScanPrescaled has a new trainer work on the rows of [Prescale], if it safely can.
func (t *Trainer) ScanPrescaled(rows *linear.Matrix) {
	const extreme = 0x1p200 // No number of steps below it can make a weight overflow, whether folded or not.
	s, step := &t.state, t.settings.Rate
	if t.problem.Weight != nil {
		step *= slices.Max(t.problem.Weight)
	}
	large := func(h linear.Hyperplane) bool { return max(slices.Max(h.W), -slices.Min(h.W), math.Abs(h.B)) > extreme }
	if t.settings.Rule == Absolute || step > extreme || slices.ContainsFunc(s.Scaled, large) ||
		!slices.EqualFunc(s.Weights, rescale(s.Scaled, s.Scaler, nil), linear.Hyperplane.Equal) {
		return
	}
	p := *t.problem
	p.X, t.prescaled = rows, &prescaled{rows: rows, own: t.scanner, updates: s.Updates, folded: make([]float64, 2*rows.Features())}
	t.scanner = scan.NewProxy(&p, s.Scaled, func(into linear.Scores, row int) linear.Scores {
		t.fold()
		return s.Weights.ScoreOf(into, t.problem.X.Vector(row))
	})
	if s.Scaled, t.weights = t.scanner.Weights(), t.scanner; s.Sums != nil {
		t.weights = averaged{t.weights, s}
	}
	t.fused = t.newFused()
}

// fold brings the weights in the user's units up to date.
func (t *Trainer) fold() {
	p, s := t.prescaled, &t.state
	if p == nil || p.updates == s.Updates {
		return
	}
	for k, h := range s.Scaled {
		if s.Updates > p.updates+1 || t.cause == nil || k == t.cause.Raise || k == t.cause.Lower {
			p.own.SetHyperplane(k, s.Scaler.Fold(p.folded[:len(h.W)], h), nil)
		}
	}
	p.updates = s.Updates
}
