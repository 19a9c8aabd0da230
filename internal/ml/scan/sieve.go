package scan

import (
	"context"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// Sieve finds the rows that a hyperplane may get wrong, among dense rows of two classes. It takes half their memory, and
// repays its making after a few passes.
type Sieve struct {
	singleRows
	marks           [][2]uint32
	w               []float32
	rows, uncertain []int32
}

// SieveBytes returns the memory of a [Sieve].
func SieveBytes(rows, features int) float64 { return 4 * float64(rows+sheetRows) * float64(features+4) }

// NewSieve returns one for a problem.
func NewSieve(ctx context.Context, p data.Problem) (*Sieve, error) {
	p.Weight = nil
	s := &Sieve{singleRows: newSingleRows(&p, sheetRows), marks: make([][2]uint32, (len(p.Rows)+sheetRows-1)/sheetRows)}
	s.w = make([]float32, s.width)
	return s, s.fill(ctx, p.Rows)
}

// Sift returns some rows in the problem's order, among which are all whose y*s is at most minScore or not finite. It also
// returns the places among those of any whose y*s is not surely below minScore. Both are valid until the next call.
func (s *Sieve) Sift(ctx context.Context, h linear.Hyperplane, minScore float64) (rows, uncertain []int32, err error) {
	factor := s.factor(h)
	if factor == 0 {
		return append(s.rows[:0], s.Rows...), linear.InOrder(len(s.Rows)), nil
	}
	s.convert(s.w, 1, h, factor)
	limit, sheet := min(max(minScore*factor, -2), 2), sheetRows*s.width // No score is beyond 1.
	err = pace.Ranges(ctx, len(s.marks), sheet/4, 1, func(from, to int) error {
		s.backend.markSheets(s.values[from*sheet:to*sheet], s.w, float32(limit-2*s.tolerance), float32(limit+2*s.tolerance), s.marks[from:to])
		return nil
	})
	s.marks[len(s.marks)-1][1] &= 1<<((len(s.Rows)-1)%sheetRows+1) - 1
	rows, uncertain = s.rows[:0], s.uncertain[:0]
	for i, marks := range s.marks {
		sure, suspects, n := marks[0], marks[1], len(rows)
		for left := suspects &^ sure; left != 0; left &= left - 1 {
			uncertain = append(uncertain, int32(n+bits.OnesCount32(suspects&(left&-left-1))))
		}
		for own := s.Rows[i*sheetRows:]; suspects != 0; suspects &= suspects - 1 {
			rows = append(rows, own[bits.TrailingZeros32(suspects)])
		}
	}
	s.rows, s.uncertain = rows, uncertain
	return rows, uncertain, err
}

// SumMistakes returns the sum of y*z over the rows of p that set off a trigger of minScore, each times its weight, and
// their number. p must be the same each time, and have the scanner's rows. biasZ is the last value of a z.
func (s *BinaryScanner) SumMistakes(ctx context.Context, p *data.Problem, minScore, biasZ float64) (sum linear.Hyperplane, mistakes int, err error) {
	if s.sieve == nil {
		own := *p
		own.X = s.x
		sieve, err := NewSieve(ctx, own)
		if err != nil {
			return sum, 0, err
		}
		s.sieve = sieve
	}
	rows, uncertain, err := s.sieve.Sift(ctx, s.weights[0], minScore)
	if h := s.weights[0]; h.B == 0 && linear.MaxAbs(h.W) == 0 && minScore >= 0 {
		uncertain = nil // A run starts so, with every row a mistake.
	}
	for i := 0; i < len(uncertain) && err == nil; i++ {
		var passed int
		if passed, err = s.Next(ctx, rows[uncertain[i]:][:1], 0, Trigger{MinScore: minScore}); passed == 1 {
			rows[uncertain[i]] = noRow
		}
	}
	if len(uncertain) > 0 {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return row == noRow })
	}
	sum.W = PaddedZeros(s.x.Features())
	var times [256]float64
	for some := range slices.Chunk(rows, min(len(times), 8+prefetchValues/len(sum.W))) {
		if err != nil {
			break
		}
		for i, row := range some {
			times[i] = float64(s.y[row]) * p.WeightOf(int(row))
			sum.B += float64(times[i] * biasZ)
		}
		s.backend.sumRows(sum.W, s.x.Values(), some, times[:len(some)])
		err = s.pacer.Step(ctx, len(some)*(len(sum.W)+visitWork))
	}
	return sum, len(rows), err
}
