package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// sparseSieve is the [Sieve] for sparse rows.
type sparseSieve struct {
	*sparseScanner
	marks           []mark // for each of the problem's rows
	rows, uncertain []int32
}

// mark is what a scan has shown of a row's y*s.
type mark byte

const (
	above mark = iota
	below
	inDoubt
)

func newSparseSieve(ctx context.Context, p *data.Problem) (*sparseSieve, error) {
	s := &sparseSieve{sparseScanner: newSparseScanner(p), marks: make([]mark, len(p.Rows))}
	return s, Pack(ctx, s.sparseScanner)
}

func (s *sparseSieve) Sift(ctx context.Context, h linear.Hyperplane, minScore float64) (rows, uncertain []int32, err error) {
	s.SetHyperplane(0, h, nil)
	clear(s.marks)
	pass := s.pass(minScore)
	err = pace.Ranges(ctx, len(s.Rows), s.work, 1, func(from, to int) error {
		for ; from < to; from++ {
			passed, ys := pass.scan(s.Rows[from:], to-from)
			if from += passed; from < to && math.IsNaN(ys) {
				s.marks[from] = inDoubt
			} else if from < to {
				s.marks[from] = below
			}
		}
		return nil
	})
	s.rows, s.uncertain = s.rows[:0], s.uncertain[:0]
	for i, m := range s.marks {
		if m == inDoubt {
			s.uncertain = append(s.uncertain, int32(len(s.rows)))
		}
		if m != above {
			s.rows = append(s.rows, s.Rows[i])
		}
	}
	return s.rows, s.uncertain, err
}
