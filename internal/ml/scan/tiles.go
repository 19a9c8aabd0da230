package scan

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// The shape of the inner loop over tiles: so many rows against so many hyperplanes.
const (
	tileRows = 8
	lanes    = 16
)

// tiledRows finds, for many hyperplanes at once, a lower bound on the cost of each.
//
// It holds y*z in float32, with every column moved and scaled to lie between -1
// and 1, and counts a row only if it is wrong by more than all rounding could
// explain. A hyperplane is dropped as soon as its bound is high enough, which is
// soon, because the rows that are most often wrong come first.
type tiledRows struct {
	x         *linear.Matrix
	y         []int8
	rows      []int32   // in the order of the tiles
	middle    []float64 // of each column's range
	half      []float64 // half of that range
	maxAbs    []float64 // of each column
	width     int       // the features and the bias
	tiles     []float32 // tile, then column, then row within the tile
	tolerance float64   // bounds float32's error, for weights whose magnitudes sum to 1
	backend   *backend

	weight []float64 // of each row of x; nil if all are 1, and then so is worth
	worth  []int32   // the weight of each row of the tiles, rounded down to whole units
	unit   float64
}

// newTiledRows returns the rows of a problem of two classes. Call arrange before lowerBounds.
func newTiledRows(p *data.Problem) *tiledRows {
	t := &tiledRows{x: p.X, y: p.Y, rows: p.Rows, maxAbs: p.X.MaxAbs(), width: p.X.Features() + 1, backend: chosen}
	t.tolerance = float64(t.width+4) * 0x1p-23
	t.tiles = linear.Allocate[float32]((len(p.Rows) + tileRows - 1) / tileRows * tileRows * t.width)
	if t.weight, t.unit = p.Weight, 1; p.Weight != nil {
		const unitsBits = 19 // so that those of a chunk add up within an int32
		_, exponent := math.Frexp(slices.Max(p.Weight))
		t.worth, t.unit = make([]int32, len(t.tiles)/t.width), math.Ldexp(1, max(exponent-unitsBits, -1000))
	}
	for j := range t.maxAbs {
		lowest, highest := p.X.Range(j)
		middle := lowest/2 + highest/2
		t.middle, t.half = append(t.middle, middle), append(t.half, max(highest-middle, middle-lowest, 0x1p-1000))
	}
	return t
}

// units returns the fewest whole units that reach a cost.
func (t *tiledRows) units(cost float64) int { return int(min(math.Ceil(cost/t.unit), 1<<62)) }

// arrange puts first the rows on which guide does worst. That changes the speed of
// lowerBounds, and no bound that it leaves below its limit.
func (t *tiledRows) arrange(ctx context.Context, guide linear.Hyperplane) error {
	const rowsPerJob = 64 * tileRows
	scanner, keys := NewBinaryScanner(t.x, t.y), make([]uint16, len(t.rows))
	scanner.backend = t.backend
	scanner.Set(guide)
	inJobs := func(visit func(i int)) error {
		jobs := (len(keys) + rowsPerJob - 1) / rowsPerJob
		return pace.Each(ctx, pace.Workers(jobs), jobs, func(job int) error {
			for i := job * rowsPerJob; i < min(len(keys), (job+1)*rowsPerJob); i++ {
				visit(i)
			}
			return nil
		})
	}
	// A key is the leading bits of y*s, turned so that it rises with it.
	if err := inJobs(func(i int) {
		ys := int64(math.Float64bits(scanner.estimate(t.rows[i:])))
		keys[i] = uint16((ys ^ (ys>>63 | math.MinInt64)) >> 48)
	}); err != nil {
		return err
	}
	t.rows = inTurn(sortedBy(keys, t.rows), t.y)
	inverse := make([]float64, len(t.half))
	for j, half := range t.half {
		inverse[j] = 1 / half
	}
	return inJobs(func(i int) {
		scanner.estimate(t.rows[i:]) // It prefetches the rows to come.
		row, cells := int(t.rows[i]), t.tiles[i/tileRows*tileRows*t.width+i%tileRows:]
		y := float64(t.y[row])
		if t.worth != nil {
			t.worth[i] = int32(t.weight[row] / t.unit)
		}
		for j, v := range t.x.Row(row) {
			cells[j*tileRows] = float32(y * (v - t.middle[j]) * inverse[j])
		}
		cells[t.x.Features()*tileRows] = float32(y)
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
