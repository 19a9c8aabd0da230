package kernel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
)

// The shape of a screen's inner loop: so many rows against so many hyperplanes.
const (
	tileRows = 8
	lanes    = 16
)

// Screen finds, for many hyperplanes at once, a floor under the errors of each.
//
// It holds y*z in float32, with every column moved and scaled to lie between -1
// and 1, and counts a row only if it is wrong by more than all rounding could
// explain. A hyperplane is dropped as soon as its floor is high enough, which is
// soon, because the rows that are most often wrong come first.
type Screen struct {
	x         *Matrix
	y         []int8
	rows      []int32
	middle    []float64 // of each column's range
	half      []float64 // half of that range
	width     int       // the features and the bias
	tiles     []float32 // tile, then column, then row within the tile
	tolerance float64   // bounds float32's error, for weights whose magnitudes sum to 1
	backend   *backend
}

// ScreenBytes returns the memory that a screen takes.
func ScreenBytes(rows, features int) float64 {
	return float64(rows+tileRows) * float64(4*(features+1)+16)
}

// NewScreen returns a screen of these rows. Call Arrange before Floors.
func NewScreen(x *Matrix, y []int8, rows []int32) *Screen {
	s := &Screen{x: x, y: y, rows: rows, width: x.features + 1, backend: chosen}
	s.tolerance = float64(s.width+4) * 0x1p-23
	s.tiles = allocate[float32]((len(rows) + tileRows - 1) / tileRows * tileRows * s.width)
	s.middle, s.half = slices.Clone(x.Row(int(rows[0]))), slices.Clone(x.Row(int(rows[0])))
	lowest, highest := s.middle, s.half
	for _, row := range rows {
		for j, v := range x.Row(int(row)) {
			if v < lowest[j] {
				lowest[j] = v
			} else if v > highest[j] {
				highest[j] = v
			}
		}
	}
	for j := range lowest {
		middle := lowest[j]/2 + highest[j]/2
		s.middle[j], s.half[j] = middle, max(highest[j]-middle, middle-lowest[j], 0x1p-1000)
	}
	return s
}

// Arrange puts first the rows on which guide does worst. That changes the speed of
// Floors, and no floor that it leaves below its limit.
func (s *Screen) Arrange(ctx context.Context, guide Weights) error {
	const rowsPerJob = 64 * tileRows
	type ranked struct {
		ys  float64
		row int32
	}
	plane, order := NewPlane(s.x, s.y), make([]ranked, len(s.rows))
	plane.backend = s.backend
	plane.Set(guide)
	inJobs := func(visit func(i int)) error {
		return pace.Each((len(order)+rowsPerJob-1)/rowsPerJob, func(_, job int) error {
			for i := job * rowsPerJob; i < min(len(order), (job+1)*rowsPerJob); i++ {
				visit(i)
			}
			return context.Cause(ctx)
		})
	}
	if err := inJobs(func(i int) { order[i] = ranked{plane.estimate(s.rows[i:]), s.rows[i]} }); err != nil {
		return err
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.ys, b.ys) })
	inverse := make([]float64, len(s.half))
	for j, half := range s.half {
		inverse[j] = 1 / half
	}
	return inJobs(func(i int) {
		row, cells := int(order[i].row), s.tiles[i/tileRows*tileRows*s.width+i%tileRows:]
		y := float64(s.y[row])
		for j, v := range s.x.Row(row) {
			cells[j*tileRows] = float32(y * (v - s.middle[j]) * inverse[j])
		}
		cells[s.x.features*tileRows] = float32(y)
	})
}

// Floors sets floors[i] to no more than the errors of candidates[i], on all cores.
// It stops counting for a candidate once the floor reaches enough.
func (s *Screen) Floors(ctx context.Context, candidates []Weights, enough int, floors []int) error {
	// Starting a goroutine costs more than screening a few thousand rows.
	const valuesPerWorker = 1 << 23
	jobs := pace.Workers(1 + len(candidates)*len(s.tiles)/valuesPerWorker)
	return pace.Each(jobs, func(_, job int) error {
		from, to := job*len(candidates)/jobs, (job+1)*len(candidates)/jobs
		return s.sift(ctx, candidates[from:to], enough, floors[from:to])
	})
}

// sift takes the rows a chunk at a time, so that each is fetched once for all the
// candidates that are still in.
func (s *Screen) sift(ctx context.Context, candidates []Weights, enough int, floors []int) error {
	const chunkValues, leastTiles = 1 << 12, 16
	chunk := max(leastTiles, chunkValues/(tileRows*s.width)) * tileRows * s.width
	// Group g of the panel holds, column by column, the weights of live[g*lanes:].
	panel, live := make([]float32, (len(candidates)+lanes-1)/lanes*lanes*s.width), make([]int, 0, len(candidates))
	lane := func(slot int) []float32 { return panel[slot/lanes*lanes*s.width+slot%lanes:] }
	for i, w := range candidates {
		if floors[i] = 0; s.convert(lane(len(live)), w) {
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
			s.backend.below(tiles, lane(first)[:lanes*s.width], float32(-s.tolerance), counts)
			for k, i := range live[first:min(first+lanes, len(live))] {
				floors[i] += int(counts[k])
			}
		}
		// The last candidate fills the lane of one that is out.
		for slot := len(live) - 1; slot >= 0; slot-- {
			if last := len(live) - 1; floors[live[slot]] >= enough {
				to, from := lane(slot), lane(last)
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
