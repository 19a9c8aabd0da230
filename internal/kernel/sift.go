package kernel

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/pace"
)

// Floors sets floors[i] to no more than the errors of candidates[i], on all cores.
// It stops counting for a candidate once the floor reaches enough.
func (s *Screen) Floors(ctx context.Context, candidates []Weights, enough int, floors []int) error {
	jobs := s.workers(len(candidates))
	return pace.Each(jobs, jobs, func(_, job int) error {
		from, to := job*len(candidates)/jobs, (job+1)*len(candidates)/jobs
		return s.sift(ctx, candidates[from:to], enough, floors[from:to])
	})
}

// Errors counts the errors of candidates exactly, on all cores. It goes back to the rows themselves only for the
// chunks in which some score is within the tolerance of zero. No score may overflow, which a floor above 0 shows.
func (s *Screen) Errors(ctx context.Context, candidates []Weights) ([]int, error) {
	chunkRows, panel := s.chunkRows(), s.newPanel(len(candidates))
	for i, w := range candidates {
		s.convert(panel.lane(i), w)
	}
	counts := make([][]int, s.workers(max(lanes, len(candidates))*2))
	err := pace.Each(len(counts), len(counts), func(_, job int) (err error) {
		plane, wrong, doubtful := NewPlane(s.x, s.y), new([lanes]int32), new([lanes]int32)
		counts[job] = make([]int, len(candidates))
		for first := job * chunkRows; first < len(s.rows) && err == nil; first += len(counts) * chunkRows {
			tiles := s.tiles[first*s.width : min((first+chunkRows)*s.width, len(s.tiles))]
			err = plane.pacer.Step(ctx, len(tiles)*len(candidates)/4)
			for i := 0; i < len(candidates) && err == nil; i++ {
				if i%lanes == 0 {
					s.backend.below(tiles, panel.group(i), float32(-s.tolerance), wrong)
					s.backend.below(tiles, panel.group(i), float32(s.tolerance), doubtful)
				}
				errors := int(wrong[i%lanes])
				if doubtful[i%lanes] != wrong[i%lanes] {
					plane.Set(candidates[i])
					errors, err = plane.Errors(ctx, s.rows[first:min(first+chunkRows, len(s.rows))], math.MaxInt)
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
// screening a few thousand rows.
func (s *Screen) workers(candidates int) int {
	const valuesPerWorker = 1 << 23
	return pace.Workers(1 + candidates*len(s.tiles)/valuesPerWorker)
}

// chunkRows returns how many rows are fetched once for all the candidates.
func (s *Screen) chunkRows() int {
	const chunkValues, leastTiles = 1 << 12, 16
	return max(leastTiles, chunkValues/(tileRows*s.width)) * tileRows
}

// panel is the weights of some candidates: group by group, then column by column, then lane by lane.
type panel struct {
	values []float32
	width  int
}

func (s *Screen) newPanel(candidates int) panel {
	return panel{make([]float32, (candidates+lanes-1)/lanes*lanes*s.width), s.width}
}

func (p panel) group(slot int) []float32 { return p.values[slot/lanes*lanes*p.width:][:lanes*p.width] }
func (p panel) lane(slot int) []float32  { return p.group(slot)[slot%lanes:] }

// sift takes the rows a chunk at a time, so that each is fetched once for all the
// candidates that are still in.
func (s *Screen) sift(ctx context.Context, candidates []Weights, enough int, floors []int) error {
	// Slot k of the panel holds candidate live[k].
	chunk, panel, live := s.chunkRows()*s.width, s.newPanel(len(candidates)), make([]int, 0, len(candidates))
	for i, w := range candidates {
		if floors[i] = 0; s.convert(panel.lane(len(live)), w) {
			live = append(live, i)
		}
	}
	var pacer pace.Pacer
	counts := new([lanes]int32)
	for start := 0; start < len(s.tiles) && len(live) > 0; start += chunk {
		tiles := s.tiles[start:min(start+chunk, len(s.tiles))]
		if err := pacer.Step(ctx, len(tiles)*len(live)/8); err != nil {
			return err
		}
		for first := 0; first < len(live); first += lanes {
			s.backend.below(tiles, panel.group(first), float32(-s.tolerance), counts)
			for k, i := range live[first:min(first+lanes, len(live))] {
				floors[i] += int(counts[k])
			}
		}
		// The last candidate fills the lane of one that is out.
		for slot := len(live) - 1; slot >= 0; slot-- {
			if last := len(live) - 1; floors[live[slot]] >= enough {
				to, from := panel.lane(slot), panel.lane(last)
				for j := 0; j < s.width*lanes; j += lanes {
					to[j] = from[j]
				}
				live[slot], live = live[last], live[:last]
			}
		}
	}
	return nil
}

// convert writes w for the screen's columns to a lane, or reports that its scores
// may overflow. It divides the weights by the sum of their magnitudes, and by enough
// more that the tolerance also covers the rounding of the defined score.
func (s *Screen) convert(lane []float32, w Weights) bool {
	bias, size, reach := w.B, 0.0, math.Abs(w.B)
	for j, wj := range w.W {
		bias += wj * s.middle[j]
		size += math.Abs(wj) * s.half[j]
		reach += math.Abs(wj) * s.x.reach[j]
	}
	inverse := 1 / (size + math.Abs(bias) + 4*slackOf(reach, s.x.features)/s.tolerance)
	if !(inverse > 0x1p-1000) {
		return false
	}
	for j, wj := range w.W {
		lane[j*lanes] = float32(wj * s.half[j] * inverse)
	}
	lane[len(w.W)*lanes] = float32(bias * inverse)
	return true
}
