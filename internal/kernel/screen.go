package kernel

import (
	"context"
	"math"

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
	rows      []int32   // in the order of the tiles
	middle    []float64 // of each column's range
	half      []float64 // half of that range
	width     int       // the features and the bias
	tiles     []float32 // tile, then column, then row within the tile
	tolerance float64   // bounds float32's error, for weights whose magnitudes sum to 1
	backend   *backend
}

// ScreenBytes returns the memory that a screen takes.
func ScreenBytes(rows, features int) float64 {
	const arranging = 2 + 3*4 // a row's key, and its place in the old, the sorted and the new order
	return float64(rows+tileRows)*float64(4*(features+1)+arranging) + 1<<18
}

// NewScreen returns a screen of these rows. Call Arrange before Floors.
func NewScreen(x *Matrix, y []int8, rows []int32) *Screen {
	s := &Screen{x: x, y: y, rows: rows, width: x.features + 1, backend: chosen}
	s.tolerance = float64(s.width+4) * 0x1p-23
	s.tiles = allocate[float32]((len(rows) + tileRows - 1) / tileRows * tileRows * s.width)
	for j, lowest := range x.lowest {
		middle := lowest/2 + x.highest[j]/2
		s.middle, s.half = append(s.middle, middle), append(s.half, max(x.highest[j]-middle, middle-lowest, 0x1p-1000))
	}
	return s
}

// Arrange puts first the rows on which guide does worst. That changes the speed of
// Floors, and no floor that it leaves below its limit.
func (s *Screen) Arrange(ctx context.Context, guide Weights) error {
	const rowsPerJob = 64 * tileRows
	plane, keys := NewPlane(s.x, s.y), make([]uint16, len(s.rows))
	plane.backend = s.backend
	plane.Set(guide)
	inJobs := func(visit func(i int)) error {
		jobs := (len(keys) + rowsPerJob - 1) / rowsPerJob
		return pace.Each(pace.Workers(jobs), jobs, func(_, job int) error {
			for i := job * rowsPerJob; i < min(len(keys), (job+1)*rowsPerJob); i++ {
				visit(i)
			}
			return context.Cause(ctx)
		})
	}
	// A key is the leading bits of y*s, turned so that it rises with it.
	if err := inJobs(func(i int) {
		ys := int64(math.Float64bits(plane.estimate(s.rows[i:])))
		keys[i] = uint16((ys ^ (ys>>63 | math.MinInt64)) >> 48)
	}); err != nil {
		return err
	}
	s.rows = inTurn(sortedBy(keys, s.rows), s.y)
	inverse := make([]float64, len(s.half))
	for j, half := range s.half {
		inverse[j] = 1 / half
	}
	return inJobs(func(i int) {
		plane.estimate(s.rows[i:]) // It prefetches the rows to come.
		row, cells := int(s.rows[i]), s.tiles[i/tileRows*tileRows*s.width+i%tileRows:]
		y := float64(s.y[row])
		for j, v := range s.x.Row(row) {
			cells[j*tileRows] = float32(y * (v - s.middle[j]) * inverse[j])
		}
		cells[s.x.features*tileRows] = float32(y)
	})
}

// sortedBy is a counting sort of rows, each of which has a key.
func sortedBy(keys []uint16, rows []int32) []int32 {
	places, sorted := make([]int32, 1<<16+1), make([]int32, len(rows))
	for _, key := range keys {
		places[int(key)+1]++
	}
	for key := range 1 << 16 {
		places[key+1] += places[key]
	}
	for i, key := range keys {
		sorted[places[key]] = rows[i]
		places[key]++
	}
	return sorted
}

// inTurn takes rows from each class in turn, while both last. Weights that swing from side to side err on one class
// at a time, and would otherwise have to pass all the hard rows of the other.
func inTurn(rows []int32, y []int8) []int32 {
	mixed := make([]int32, 0, len(rows))
	var next [2]int
	for len(mixed) < len(rows) {
		for class, label := range [2]int8{-1, 1} {
			for next[class] < len(rows) && y[rows[next[class]]] != label {
				next[class]++
			}
			if next[class] < len(rows) {
				mixed = append(mixed, rows[next[class]])
				next[class]++
			}
		}
	}
	return mixed
}
