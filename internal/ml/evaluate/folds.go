package evaluate

import (
	"cmp"
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Groups returns the rows of a problem that have the same value in group, in the order of those values. If group is
// nil, each row stands alone.
func Groups(p *data.Problem, group []int32) (groups [][]int32) {
	rows := slices.Clone(p.Rows)
	if group == nil {
		return slices.Collect(slices.Chunk(rows, 1))
	}
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(group[a], group[b]) })
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || group[rows[end]] != group[rows[start]] {
			groups, start = append(groups, rows[start:end]), end
		}
	}
	return groups
}

// Rarest returns the class that is in the fewest groups, and their number. It passes over classes with no rows.
func Rarest(p *data.Problem, groups [][]int32) (class, count int) {
	counts, last := make([]int, p.Classes), make([]int, p.Classes)
	for g, rows := range groups {
		for _, row := range rows {
			if c := p.Class[row]; last[c] != g+1 {
				counts[c], last[c] = counts[c]+1, g+1
			}
		}
	}
	count = len(groups) + 1
	for c, n := range counts {
		if n > 0 && n < count {
			class, count = c, n
		}
	}
	return class, count
}

// Folds deals at least so many groups into so many folds, with each class spread as evenly as the groups allow. It
// returns the fold of each row of the problem's matrix.
func Folds(ctx context.Context, p *data.Problem, groups [][]int32, folds int, seed uint64) ([]int32, error) {
	groups = slices.Clone(groups)
	seeds.Folds.New(seed).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	// The large groups go first, so that the small ones can even out what they leave. So too each class after the last.
	slices.SortStableFunc(groups, func(a, b []int32) int { return cmp.Or(len(b)-len(a), int(p.Class[a[0]]-p.Class[b[0]])) })
	sizes, foldOf := p.Sizes(), make([]int32, len(p.Class))
	held, total := make([][]float64, p.Classes), make([]int, folds) // held counts the rows of each class in each fold
	for c := range held {
		held[c] = make([]float64, folds)
	}
	crowding := make([]float64, folds)
	var pacer pace.Pacer
	for _, rows := range groups {
		clear(crowding)
		for _, row := range rows {
			for f, n := range held[p.Class[row]] {
				crowding[f] += n / float64(sizes[p.Class[row]])
			}
		}
		best := 0
		for f := range folds {
			if crowding[f] < crowding[best] || crowding[f] == crowding[best] && total[f] < total[best] {
				best = f
			}
		}
		for _, row := range rows {
			foldOf[row] = int32(best)
			held[p.Class[row]][best]++
		}
		if total[best] += len(rows); pacer.Step(ctx, len(rows)*folds) != nil {
			break
		}
	}
	return foldOf, context.Cause(ctx)
}
