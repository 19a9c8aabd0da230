package scan

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// singleRows is a problem's rows in float32, with every column moved and scaled to lie between -1 and 1, and then a
// column for the bias. With two classes each is multiplied by its y. They are in blocks, column by column.
//
// A score on them is only ever trusted beyond a tolerance that all rounding could not explain.
type singleRows struct {
	*data.Problem
	values       []float32
	height       int       // the rows of a block
	width        int       // the features and the bias
	middle, half []float64 // of each column's range, and half of that range
	maxAbs       []float64 // of each column
	tolerance    float64   // bounds float32's error, for terms whose magnitudes sum to 1
	longest      float64   // the greatest squared length of a row, without its last column
	backend      *backend

	worth []int32 // the weight of the row in each place, rounded down to whole units; nil if all are 1
	unit  float64
}

func newSingleRows(p *data.Problem, height int) singleRows {
	s := singleRows{Problem: p, height: height, width: p.X.Features() + 1, backend: chosen, unit: 1}
	// Each term is rounded twice on its way in, and at most width times in the sum. Two roundings are left for a comparison.
	s.tolerance = float64(s.width+4) * 0x1p-24 * 1.01
	if p.Weight != nil {
		const unitsBits = 19 // so that those of a chunk add up within an int32
		_, exponent := math.Frexp(slices.Max(p.Weight))
		s.unit = math.Ldexp(1, max(exponent-unitsBits, -1000))
	}
	least, greatest := p.X.Ranges()
	for j, lowest := range least {
		highest := greatest[j]
		middle := lowest/2 + highest/2
		s.middle, s.half = append(s.middle, middle), append(s.half, max(highest-middle, middle-lowest, 0x1p-1000))
		s.maxAbs = append(s.maxAbs, max(0, -lowest, highest))
	}
	return s
}

// units returns the fewest whole units that reach a cost.
func (s *singleRows) units(cost float64) int { return int(min(math.Ceil(cost/s.unit), 1<<62)) }

// noRow is a place that stays empty, and scores 0.
const noRow = -1

// fill copies in some rows, on all cores. Each time there must be as many, and the same places must be empty.
func (s *singleRows) fill(ctx context.Context, rows []int32) error {
	if places := (len(rows) + s.height - 1) / s.height * s.height; s.values == nil {
		if s.values = linear.Allocate[float32](places * s.width); s.Weight != nil {
			s.worth = make([]int32, places)
		}
	}
	inverse := make([]float64, len(s.half))
	for j, half := range s.half {
		inverse[j] = 1 / half
	}
	var mu sync.Mutex
	return pace.Ranges(ctx, len(rows), 4*s.width, sheetRows, func(from, to int) error {
		longest := 0.0
		var x []float64
		for i := from; i < to; i++ {
			row, y := int(rows[i]), 1.0
			if row == noRow {
				continue
			} else if s.Classes == 2 {
				y = float64(s.Y[row])
			}
			if s.worth != nil {
				s.worth[i] = int32(s.Weight[row] / s.unit)
			}
			if s.X.Sparse() {
				x = s.X.Vector(row).Dense(x, len(inverse))
			} else {
				x = s.X.Row(row)
			}
			place := i & (s.height - 1)
			cells, middle, inverse, at := s.values[(i-place)*s.width+place:], s.middle[:len(x)], inverse[:len(x)], 0
			squares := 0.0
			for j, v := range x {
				v = (v - middle[j]) * inverse[j]
				cells[at], at, squares = float32(y*v), at+s.height, squares+v*v
			}
			if cells[at] = float32(y); squares > longest {
				longest = squares
			}
		}
		mu.Lock()
		defer mu.Unlock()
		s.longest = max(s.longest, longest)
		return nil
	})
}

// factor returns what to multiply w by, or 0 if its scores may overflow. The magnitudes in a filled row's score then sum to
// less than 1, with room left so that the tolerance also covers the rounding of the defined score.
func (s *singleRows) factor(w linear.Hyperplane) float64 {
	bias, size, squares, terms := w.B, 0.0, 0.0, math.Abs(w.B)
	for j, wj := range w.W {
		bias += wj * s.middle[j]
		scaled := math.Abs(wj) * s.half[j]
		size, squares, terms = size+scaled, squares+scaled*scaled, terms+math.Abs(wj)*s.maxAbs[j]
	}
	if squares > 0x1p-900 { // By Cauchy and Schwarz. The 1 keeps each weight within float32's range.
		size = min(size, math.Sqrt(squares)*math.Sqrt(max(1, s.longest)))
	}
	if factor := 1 / (size + math.Abs(bias) + 4*RoundingBound(terms, len(w.W))/s.tolerance); factor > 0x1p-1000 {
		return factor
	}
	return 0
}

// convert writes w for the scaled columns, times no more than its factor, to every stride-th value of into.
func (s *singleRows) convert(into []float32, stride int, w linear.Hyperplane, factor float64) {
	bias := w.B
	for j, wj := range w.W {
		bias += wj * s.middle[j]
		into[j*stride] = float32(wj * s.half[j] * factor)
	}
	into[len(w.W)*stride] = float32(bias * factor)
}

// workers returns among how many to share the work on so many hyperplanes. Starting a goroutine costs more than
// counting on a few thousand rows.
func (s *singleRows) workers(hyperplanes int) int {
	const valuesPerWorker = 1 << 22
	return pace.Workers(1 + hyperplanes*len(s.values)/valuesPerWorker)
}

// chunkRows returns how many rows are fetched once for a whole batch of weights.
func (s *singleRows) chunkRows() int {
	const chunkValues, leastRows = 1 << 12, 128
	return max(leastRows, chunkValues/s.width/s.height*s.height)
}

// hardestFirst returns the problem's rows, about in the order of their leads under guide.
func (s *singleRows) hardestFirst(ctx context.Context, guide linear.Classifier) ([]int32, error) {
	keys := make([]uint16, len(s.Rows))
	err := pace.Ranges(ctx, len(keys), len(guide)*s.width, 1, func(from, to int) error {
		scores := ScoreRows(nil, guide, s.X, s.Rows[from:to])
		for i, row := range s.Rows[from:to] {
			lead := scores[i] * float64(s.Y[row])
			if len(guide) > 1 {
				lead = linear.Scores(scores[i*len(guide):][:len(guide)]).Lead(int(s.Class[row]))
			}
			keys[from+i] = uint16(rankOf(lead)>>48 + 1<<15)
		}
		return nil
	})
	places, sorted := make([]int32, 1<<16+1), make([]int32, len(keys))
	for _, key := range keys {
		places[int(key)+1]++
	}
	for key := range 1 << 16 {
		places[key+1] += places[key]
	}
	for i, key := range keys {
		sorted[places[key]] = s.Rows[i]
		places[key]++
	}
	return sorted, err
}
