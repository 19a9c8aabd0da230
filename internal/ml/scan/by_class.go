package scan

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// rowsByClass is the [bounder] for many classes. The rows of a sheet have one class. An update changes two hyperplanes,
// so it keeps a chunk's scores from one of the weights to the next, and works out only those that have changed.
type rowsByClass struct {
	singleRows
	own []int32 // the class of each sheet
}

func newRowsByClass(p *data.Problem) *rowsByClass {
	return &rowsByClass{singleRows: newSingleRows(p, sheetRows)}
}

func (r *rowsByClass) arrange(ctx context.Context, guide linear.Classifier) error {
	sorted, err := r.hardestFirst(ctx, guide)
	if err != nil {
		return err
	}
	rows, waiting := make([]int32, 0, len(sorted)+r.Classes*sheetRows), make([][]int32, r.Classes)
	r.own = r.own[:0]
	place := func(class int32) {
		rows = append(append(rows, waiting[class]...), slices.Repeat([]int32{noRow}, sheetRows-len(waiting[class]))...)
		r.own, waiting[class] = append(r.own, class), waiting[class][:0]
	}
	for _, row := range sorted {
		class := r.Class[row]
		if waiting[class] = append(waiting[class], row); len(waiting[class]) == sheetRows {
			place(class)
		}
	}
	for class, left := range waiting {
		if len(left) > 0 {
			place(int32(class))
		}
	}
	return r.fill(ctx, rows)
}

func (r *rowsByClass) countUntil(ctx context.Context, b *batch, from, enough int, bounds []int) error {
	// Scores are compared with each other, so all the hyperplanes have the same factor.
	factor, weights := math.Inf(1), make([]float32, len(b.hyperplanes)*r.width)
	for _, h := range b.hyperplanes {
		factor = min(factor, r.factor(h))
	}
	if factor == 0 {
		return nil
	}
	converted := func(i int32) []float32 { return weights[int(i)*r.width:][:r.width] }
	for i, h := range b.hyperplanes {
		r.convert(converted(int32(i)), 1, h, factor)
	}
	const mostScores = 1 << 12
	stride := max(2*sheetRows, min(r.chunkRows(), mostScores/r.Classes/sheetRows*sheetRows))
	scores, scored := make([]float32, r.Classes*stride), make([]int32, r.Classes) // and which hyperplanes those are of
	live, counts := linear.InOrder(len(bounds)), new([lanes]int32)
	var changed []int
	var pacer pace.Pacer
	for first := 0; first < len(r.own)*sheetRows && len(live) > 0; first += stride {
		own := r.own[first/sheetRows : min((first+stride)/sheetRows, len(r.own))]
		sheets, worth := r.values[first*r.width:][:len(own)*sheetRows*r.width], r.worth[min(first, len(r.worth)):]
		if err := pacer.Step(ctx, len(live)*stride*(2*r.width+r.Classes)/8); err != nil {
			return err
		}
		for n, i := range live {
			changed = changed[:0]
			for k, wanted := range b.indices[(from+int(i))*r.Classes:][:r.Classes] {
				if n == 0 || scored[k] != wanted {
					scored[k], changed = wanted, append(changed, k)
				}
			}
			for pair := 0; pair < len(changed); pair += 2 {
				j, k := changed[pair], changed[min(pair+1, len(changed)-1)]
				r.backend.scoreSheets(sheets, converted(scored[j]), converted(scored[k]), scores[j*stride:], scores[k*stride:])
			}
			clear(counts[:])
			r.backend.behind(scores, stride, own, worth, float32(2*r.tolerance), counts)
			count := 0
			for _, c := range counts {
				count += int(c)
			}
			bounds[i] += count
		}
		live = slices.DeleteFunc(live, func(i int32) bool { return bounds[i] >= enough })
	}
	return nil
}
