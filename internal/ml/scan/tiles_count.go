package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// lowerBounds sets bounds[i] to no more than the cost of candidates[i] in units, on all cores.
// It stops counting for a candidate once the bound reaches enough.
func (t *tiledRows) lowerBounds(ctx context.Context, candidates []linear.Hyperplane, enough int, bounds []int) error {
	jobs := t.workers(len(candidates))
	return pace.Each(ctx, jobs, jobs, func(job int) error {
		from, to := job*len(candidates)/jobs, (job+1)*len(candidates)/jobs
		return t.countUntil(ctx, candidates[from:to], enough, bounds[from:to])
	})
}

// errors counts the errors of candidates exactly, on all cores. It goes back to the rows themselves only for the
// chunks in which some score is within the tolerance of zero. No score may overflow, which a bound above 0 shows.
func (t *tiledRows) errors(ctx context.Context, candidates []linear.Hyperplane) ([]int, error) {
	chunkRows, panel := t.chunkRows(), t.newPanel(len(candidates))
	for i, w := range candidates {
		t.convert(panel.lane(i), w)
	}
	counts := make([][]int, t.workers(max(lanes, len(candidates))*2))
	err := pace.Each(ctx, len(counts), len(counts), func(job int) (err error) {
		scanner, wrong, doubtful := NewBinaryScanner(t.x, t.y), new([lanes]int32), new([lanes]int32)
		counts[job] = make([]int, len(candidates))
		for first := job * chunkRows; first < len(t.rows) && err == nil; first += len(counts) * chunkRows {
			tiles := t.tiles[first*t.width : min((first+chunkRows)*t.width, len(t.tiles))]
			err = scanner.pacer.Step(ctx, len(tiles)*len(candidates)/4)
			for i := 0; i < len(candidates) && err == nil; i++ {
				if i%lanes == 0 {
					t.backend.below(tiles, panel.group(i), nil, float32(-t.tolerance), wrong)
					t.backend.below(tiles, panel.group(i), nil, float32(t.tolerance), doubtful)
				}
				errors := int(wrong[i%lanes])
				if doubtful[i%lanes] != wrong[i%lanes] {
					scanner.Set(candidates[i])
					errors, err = scanner.Errors(ctx, t.rows[first:min(first+chunkRows, len(t.rows))], math.MaxInt)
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

// workers returns among how many to share the work on so many candidates. Starting a goroutine costs more than
// counting on a few thousand rows.
func (t *tiledRows) workers(candidates int) int {
	const valuesPerWorker = 1 << 23
	return pace.Workers(1 + candidates*len(t.tiles)/valuesPerWorker)
}

// chunkRows returns how many rows are fetched once for all the candidates.
func (t *tiledRows) chunkRows() int {
	const chunkValues, leastTiles = 1 << 12, 16
	return max(leastTiles, chunkValues/(tileRows*t.width)) * tileRows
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

// countUntil takes the rows a chunk at a time, so that each is fetched once for all the
// candidates that are still in.
func (t *tiledRows) countUntil(ctx context.Context, candidates []linear.Hyperplane, enough int, bounds []int) error {
	// Slot k of the panel holds candidate live[k].
	chunk, panel, live := t.chunkRows()*t.width, t.newPanel(len(candidates)), make([]int, 0, len(candidates))
	for i, w := range candidates {
		if bounds[i] = 0; t.convert(panel.lane(len(live)), w) {
			live = append(live, i)
		}
	}
	var pacer pace.Pacer
	counts := new([lanes]int32)
	for start := 0; start < len(t.tiles) && len(live) > 0; start += chunk {
		tiles := t.tiles[start:min(start+chunk, len(t.tiles))]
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

// convert writes w for the tiles' columns to a lane, or reports that its scores
// may overflow. It divides the weights by the sum of their magnitudes, and by enough
// more that the tolerance also covers the rounding of the defined score.
func (t *tiledRows) convert(lane []float32, w linear.Hyperplane) bool {
	bias, size, terms := w.B, 0.0, math.Abs(w.B)
	for j, wj := range w.W {
		bias += wj * t.middle[j]
		size += math.Abs(wj) * t.half[j]
		terms += math.Abs(wj) * t.maxAbs[j]
	}
	inverse := 1 / (size + math.Abs(bias) + 4*roundingBound(terms, t.x.Features())/t.tolerance)
	if !(inverse > 0x1p-1000) {
		return false
	}
	for j, wj := range w.W {
		lane[j*lanes] = float32(wj * t.half[j] * inverse)
	}
	lane[len(w.W)*lanes] = float32(bias * inverse)
	return true
}
