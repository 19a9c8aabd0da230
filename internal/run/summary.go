package run

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/train"
)

// Summary sums up the trials of one candidate.
type Summary struct {
	Runs, Converged                int
	Updates, Errors, HeldOutErrors Distribution // the last is empty if no rows are held out
	// Of all the runs together.
	Rows, HeldOutRows int64
	// With folds: for each class, the rows that were held out and the errors among them.
	Sizes, ByClass []int64
}

// Distribution describes some counts.
type Distribution struct {
	Mean, Deviation float64 // the second is that of a sample, and 0 for one count
	Least, Most     int64
	// Bins[i] is how many are from First + i*Width up to the next bin.
	First, Width int64
	Bins         []int64
}

// Summarize hands each trial to visit, and sums them up.
func (t *Trials) Summarize(ctx context.Context, visit func(Trial) error) (*Summary, error) {
	s := &Summary{}
	if t.Folds > 0 {
		s.Sizes, s.ByClass = t.problem.Sizes(), make([]int64, t.problem.Classes)
	}
	for k := range s.Sizes {
		s.Sizes[k] *= int64(t.Repeats)
	}
	var updates, errors, heldOut []int64
	err := t.Run(ctx, func(trial Trial) error {
		s.Runs, s.Rows, s.HeldOutRows = s.Runs+1, s.Rows+int64(trial.Rows), s.HeldOutRows+int64(trial.HeldOutRows)
		if trial.Stop == train.Converged {
			s.Converged++
		}
		updates, errors = append(updates, trial.Updates), append(errors, int64(trial.Errors))
		if trial.HeldOutRows > 0 {
			heldOut = append(heldOut, int64(len(trial.Wrong)))
		}
		for i := 0; t.Folds > 0 && i < len(trial.Wrong); i++ {
			s.ByClass[t.problem.Class[trial.Wrong[i]]]++
		}
		return visit(trial)
	})
	s.Updates, s.Errors, s.HeldOutErrors = describe(updates), describe(errors), describe(heldOut)
	return s, err
}

func describe(counts []int64) (d Distribution) {
	const mostBins = 20
	if len(counts) == 0 {
		return d
	}
	d.Least, d.Most, d.Width = slices.Min(counts), slices.Max(counts), 1
	for i := 0; d.Most/d.Width-d.Least/d.Width >= mostBins; i++ {
		d.Width = d.Width * []int64{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10 and so on
	}
	d.First, d.Bins = d.Least/d.Width*d.Width, make([]int64, d.Most/d.Width-d.Least/d.Width+1)
	sum, squares, n := 0.0, 0.0, float64(len(counts))
	for _, count := range counts {
		sum += float64(count)
		d.Bins[(count-d.First)/d.Width]++
	}
	d.Mean = sum / n
	for _, count := range counts {
		gap := float64(count) - d.Mean
		squares += float64(gap * gap)
	}
	d.Deviation = math.Sqrt(squares / max(1, n-1))
	return d
}
