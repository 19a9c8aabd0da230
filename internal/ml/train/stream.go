package train

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Feed has a trainer in cyclic order go on with the rows of another problem. The problem must suit
// [scan.Scanner.Bind].
func (t *Trainer) Feed(problem *data.Problem) {
	t.state.Position = Position{Counts: Counts{Updates: t.state.Updates, Visits: t.state.Visits}}
	t.scanner.Bind(problem)
	t.bind(problem)
}

// AdvanceUntil returns the next update among the first so many rows of the problem, or else [EpochEnded]. It takes the
// place of Advance for the rows of a stream, which come once and in order.
func (t *Trainer) AdvanceUntil(ctx context.Context, visits int) (*Event, error) {
	t.state.Epochs, t.visits = 1, t.problem.Rows[:visits]
	kind, err := t.next(ctx)
	return t.event(kind), err
}

// Rescale follows a change of the scaler at some indices, or at all if at is nil. The scaled weights stay as they are.
// It reports whether the user's are still finite.
func (t *Trainer) Rescale(at []int32) bool {
	finite := true
	for k := range t.state.Scaled {
		finite = t.standardized.fold(k, at) && finite
	}
	return finite
}

// Scores returns those that [State.Result] gives a row of the problem's matrix, in the memory of into. It takes time in
// the row's values alone.
func (t *Trainer) Scores(into linear.Scores, row int) linear.Scores {
	s, x := &t.state, t.row(row)
	visits := s.Earlier.Visits + s.Visits
	if s.Sums == nil || visits == 0 {
		return s.Weights.ScoreOf(into, x)
	}
	into = append(into[:0], 0)[:s.Weights.Classes()-len(s.Weights)]
	for k, h := range s.Trained() {
		sum := s.Sums[k]
		t.mean[0], t.mean[1] = linear.Gather(t.mean[0], sum.W, x.Indices), linear.Gather(t.mean[1], h.W, x.Indices)
		sum.W, h.W = t.mean[0], t.mean[1]
		mean := sum.meanInPlace(h, visits)
		if s.Scaler != nil {
			mean = s.Scaler.FoldAt(slices.Grow(mean.W, len(mean.W)), mean, x.Indices)
		}
		t.mean[0], into = mean.W, append(into, mean.Score(x.Values))
	}
	return into
}
