package scan

import (
	"context"
	"math/bits"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// denseSieve is the [Sieve] for dense rows. It takes half their memory.
type denseSieve struct {
	singleRows
	marks           [][2]uint32
	w               []float32
	rows, uncertain []int32
}

func newDenseSieve(ctx context.Context, p data.Problem) (*denseSieve, error) {
	p.Weight = nil
	s := &denseSieve{singleRows: newSingleRows(&p, sheetRows), marks: make([][2]uint32, (len(p.Rows)+sheetRows-1)/sheetRows)}
	s.w = make([]float32, s.width)
	return s, s.fill(ctx, p.Rows)
}

func (s *denseSieve) Sift(ctx context.Context, h linear.Hyperplane, minScore float64) (rows, uncertain []int32, err error) {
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
