package scan

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// errors counts the errors of candidates exactly, on all cores. It goes back to the rows themselves only for the
// chunks in which some score is within the tolerance of zero. No score may overflow, which a bound above 0 shows.
func (t *tiledRows) errors(ctx context.Context, candidates []linear.Hyperplane) ([]int, error) {
	// The tolerance, and so the share of the rows within it, grows with the width.
	const chunkValues = 1 << 12
	chunkRows, panel := max(1, chunkValues/t.width/tileRows)*tileRows, t.newPanel(len(candidates))
	for i, w := range candidates {
		t.convert(panel.lane(i), lanes, w, t.factor(w))
	}
	counts := make([][]int, t.workers(max(lanes, len(candidates))*2))
	err := pace.Each(ctx, len(counts), len(counts), func(job int) (err error) {
		wrong, doubtful := new([lanes]int32), new([lanes]int32)
		var scores []float64
		var pacer pace.Pacer
		counts[job] = make([]int, len(candidates))
		for first := job * chunkRows; first < len(t.rows) && err == nil; first += len(counts) * chunkRows {
			tiles := t.values[first*t.width : min((first+chunkRows)*t.width, len(t.values))]
			err = pacer.Step(ctx, len(tiles)*len(candidates)/4)
			for i := 0; i < len(candidates) && err == nil; i++ {
				if i%lanes == 0 {
					t.backend.below(tiles, panel.group(i), nil, float32(-t.tolerance), wrong)
					t.backend.below(tiles, panel.group(i), nil, float32(t.tolerance), doubtful)
				}
				errors := int(wrong[i%lanes])
				if doubtful[i%lanes] != wrong[i%lanes] {
					rows := t.rows[first:min(first+chunkRows, len(t.rows))]
					errors, scores = 0, ScoreRows(scores, candidates[i:i+1], t.X, rows)
					for k, score := range scores {
						if (score >= 0) != (t.Y[rows[k]] > 0) {
							errors++
						}
					}
				}
				counts[job][i] += errors
			}
		}
		return err
	})
	for _, more := range counts[1:] {
		for i, errors := range more {
			counts[0][i] += errors
		}
	}
	return counts[0], err
}

// panel is the weights of some candidates: group by group, then column by column, then lane by lane.
type panel struct {
	values []float32
	width  int
}

func (t *tiledRows) newPanel(candidates int) panel {
	return panel{make([]float32, (candidates+lanes-1)/lanes*lanes*t.width), t.width}
}

func (p panel) group(slot int) []float32 { return p.values[slot/lanes*lanes*p.width:][:lanes*p.width] }
func (p panel) lane(slot int) []float32  { return p.group(slot)[slot%lanes:] }

func (t *tiledRows) countUntil(ctx context.Context, b *batch, from, enough int, bounds []int) error {
	candidates := b.hyperplanes[from:][:len(bounds)]
	// Slot k of the panel holds candidate live[k].
	chunk, panel, live := t.chunkRows()*t.width, t.newPanel(len(candidates)), make([]int, 0, len(candidates))
	for i, w := range candidates {
		if factor := t.factor(w); factor != 0 {
			t.convert(panel.lane(len(live)), lanes, w, factor)
			live = append(live, i)
		}
	}
	var pacer pace.Pacer
	counts := new([lanes]int32)
	for start := 0; start < len(t.values) && len(live) > 0; start += chunk {
		tiles := t.values[start:min(start+chunk, len(t.values))]
		if err := pacer.Step(ctx, len(tiles)*len(live)/8); err != nil {
			return err
		}
		var worth []int32
		if t.worth != nil {
			worth = t.worth[start/t.width:]
		}
		for first := 0; first < len(live); first += lanes {
			t.backend.below(tiles, panel.group(first), worth, float32(-t.tolerance), counts)
			for k, i := range live[first:min(first+lanes, len(live))] {
				bounds[i] += int(counts[k])
			}
		}
		// The last candidate fills the lane of one that is out.
		for slot := len(live) - 1; slot >= 0; slot-- {
			if last := len(live) - 1; bounds[live[slot]] >= enough {
				to, from := panel.lane(slot), panel.lane(last)
				for j := 0; j < t.width*lanes; j += lanes {
					to[j] = from[j]
				}
				live[slot], live = live[last], live[:last]
			}
		}
	}
	return nil
}
