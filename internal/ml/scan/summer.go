package scan

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// Summer adds up the mistakes of a scanner of two classes, for the batch rule.
type Summer struct {
	problem *data.Problem
	scanner Scanner
	sieve   Sieve
	pacer   pace.Pacer
}

// NewSummer takes a scanner, and the problem that it is bound to.
func NewSummer(ctx context.Context, s Scanner, p *data.Problem) (*Summer, error) {
	sieve, err := NewSieve(ctx, *p)
	return &Summer{problem: p, scanner: s, sieve: sieve}, err
}

// Sum returns the sum of y*z over the rows that set off a trigger of minScore, each times its weight, and their number.
// biasZ is the last value of a z.
func (s *Summer) Sum(ctx context.Context, minScore, biasZ float64) (sum linear.Hyperplane, mistakes int, err error) {
	rows, err := s.mistakes(ctx, minScore)
	p, length := s.problem, s.problem.X.RowLength()+1
	sum.W = linear.Allocate[float64](Padded(p.X.Features()))[:p.X.Features()]
	var times [256]float64
	for some := range slices.Chunk(rows, min(len(times), 8+prefetchValues/length)) {
		if err != nil {
			break
		}
		for i, row := range some {
			times[i] = float64(p.Y[row]) * p.WeightOf(int(row))
			sum.B += float64(times[i] * biasZ)
		}
		addRows(sum.W, p.X, some, times[:len(some)])
		err = s.pacer.Step(ctx, len(some)*(length+visitWork))
	}
	return sum, len(rows), err
}

// addRows adds each times[i] * the row rows[i] to sums, which is padded.
func addRows(sums []float64, x *linear.Matrix, rows []int32, times []float64) {
	if !x.Sparse() {
		chosen.sumRows(sums, x.Values(), rows, times)
		return
	}
	for i, row := range rows {
		v := x.Vector(int(row))
		addAt(sums, times[i], v.Indices, v.Values)
	}
}

func (s *Summer) mistakes(ctx context.Context, minScore float64) ([]int32, error) {
	h := s.scanner.Weights()[0]
	if h.B == 0 && minScore >= 0 && linear.MaxAbs(h.W) == 0 { // A run starts so, with every row a mistake.
		return s.problem.Rows, nil
	}
	rows, uncertain, err := s.sieve.Sift(ctx, h, minScore)
	for i := 0; i < len(uncertain) && err == nil; i++ {
		var passed int
		if passed, err = s.scanner.Next(ctx, rows[uncertain[i]:][:1], 0, Trigger{MinScore: minScore}); passed == 1 {
			rows[uncertain[i]] = noRow
		}
	}
	if len(uncertain) > 0 {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return row == noRow })
	}
	return rows, err
}
