package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// Checked is how a model does on some rows.
type Checked struct {
	Separates bool
	Margin    float64 // 0 if it does not separate them
	Worst     []ScoredRow
}

// ScoredRow is a row of two classes, and its score.
type ScoredRow struct {
	Row   int32
	Y     int8
	Score float64
}

// Check judges the model of a fitted specification on its dense rows of two classes, and finds so many of the worst.
func Check(ctx context.Context, spec Spec, worst int) (c Checked, err error) {
	r, err := prepare(ctx, spec)
	if err != nil {
		return c, err
	}
	p, w := r.Training, r.From.Weights[0]
	lead := func(s ScoredRow) float64 { return float64(s.Y) * s.Score }
	var pacer pace.Pacer
	var enough *ScoredRow // No row that does as well as this one is wanted.
	trim := func() {
		slices.SortStableFunc(c.Worst, func(a, b ScoredRow) int { return cmp.Compare(lead(a), lead(b)) })
		c.Worst = c.Worst[:min(worst, len(c.Worst))]
	}
	for _, row := range p.Rows {
		scored := ScoredRow{row, p.Y[row], w.Score(p.X.Row(int(row)))}
		if !linear.Finite(scored.Score) {
			return c, fault.Overflow(int(row), "the score is not finite")
		} else if err := pacer.Step(ctx, len(w.W)); err != nil {
			return c, err
		} else if worst == 0 || enough != nil && lead(scored) >= lead(*enough) {
			continue
		}
		if c.Worst = append(c.Worst, scored); len(c.Worst) == 2*worst {
			trim()
			enough = new(c.Worst[worst-1])
		}
	}
	trim()
	c.Separates, c.Margin, err = separate.Check(ctx, p, r.origin, w)
	return c, err
}
