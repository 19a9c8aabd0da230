package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// sparseScanner is the [Scanner] for sparse rows. It sums each score in the defined order, so it needs no second look.
type sparseScanner struct {
	*data.Problem
	weights linear.Classifier
	// byFeature is a copy of the weights of many classes, with those of one feature together. A row's scores are then
	// one vector addition for each of its values.
	byFeature []float64
	largest   float64       // at least the magnitude of any weight or bias
	scores    linear.Scores // of the row that Next stopped at; padded
	zeros     []float64     // as many
	mistake   Mistake
	backend   *backend
	pacer     pace.Pacer
}

func newSparseScanner(p *data.Problem) *sparseScanner {
	s := &sparseScanner{Problem: p, scores: padded(p.Classes), zeros: padded(p.Classes), backend: chosen}
	for range linear.Hyperplanes(p.Classes) {
		s.weights = append(s.weights, linear.Hyperplane{W: linear.Allocate[float64](p.X.Features())})
	}
	if p.Classes > 2 {
		s.byFeature = linear.Allocate[float64](p.Classes * p.X.Features())
	}
	return s
}

func (s *sparseScanner) Weights() linear.Classifier { return s.weights }

func (s *sparseScanner) Bind(p *data.Problem) {
	if p.X.Features() != s.X.Features() {
		panic("scan: rows do not match weights")
	}
	s.Problem = p
}

func (s *sparseScanner) SetHyperplane(k int, h linear.Hyperplane, at []int32) bool {
	own, given, size := &s.weights[k], linear.Vector{Indices: at, Values: h.W}, magnitude(h.B)
	for i, w := range h.W {
		// Memory that is never written to is never taken.
		if j := given.Index(i); math.Float64bits(w) != math.Float64bits(own.W[j]) {
			own.W[j], size = w, max(size, magnitude(w))
			s.mirror(k, j, w)
		}
	}
	own.B = h.B
	return s.note(size)
}

func (s *sparseScanner) Apply(step *linear.Step) bool {
	var size uint64
	z := linear.Vector{Indices: step.At, Values: step.Z.W}
	for k, times := range step.Changes {
		own := &s.weights[k]
		own.B += float64(times * step.Z.B)
		size = max(size, magnitude(own.B))
		for i, v := range z.Values {
			j := z.Index(i)
			w := own.W[j] + float64(times*v)
			own.W[j], size = w, max(size, magnitude(w))
			s.mirror(k, j, w)
		}
	}
	return s.note(size)
}

func (s *sparseScanner) mirror(k, j int, w float64) {
	if s.byFeature != nil {
		s.byFeature[j*len(s.weights)+k] = w
	}
}

// magnitude returns the bits of |v|. They rise with it, and those of NaN are the highest.
func magnitude(v float64) uint64 { return math.Float64bits(v) &^ (1 << 63) }

// note takes the greatest magnitude among some new weights, and reports whether they are finite.
func (s *sparseScanner) note(size uint64) bool {
	s.largest = max(s.largest, math.Float64frombits(size))
	return linear.Finite(math.Float64frombits(size))
}

func (s *sparseScanner) Next(ctx context.Context, visits []int32, from int, t Trigger) (int, error) {
	work := (s.X.RowLength() + visitWork) * len(s.weights)
	indices, starts := s.X.Compressed()
	for visit := from; visit < len(visits); visit++ {
		passed, count := 0, min(len(visits)-visit, max(1, blockValues/work))
		if h := &s.weights[0]; s.byFeature == nil {
			passed, s.scores[1] = s.backend.scanSparse(s.X.Values(), indices, starts, s.Y, visits[visit:], h.W, h.B, t.MinScore, count)
		} else {
			s.score(s.X.Vector(int(visits[visit])))
		}
		if err := s.pacer.Step(ctx, 4*(passed+1)*work); err != nil {
			return visit, err
		}
		if visit += passed; passed == count {
			visit--
			continue
		}
		row := int(visits[visit])
		if !s.scores.Finite() {
			return visit, overflow(row)
		}
		if t.fires(s.scores, int(s.Class[row])) {
			return visit, nil
		}
	}
	return len(visits), nil
}

func (s *sparseScanner) score(x linear.Vector) {
	clear(s.scores)
	for i, j := range x.Indices {
		s.backend.add(s.scores, s.byFeature[int(j)*s.Classes:][:s.Classes], s.zeros, x.Values[i])
	}
	for k := range s.scores {
		s.scores[k] += s.weights[k].B
	}
}

func (s *sparseScanner) Mistake(row int) *Mistake {
	s.mistake = mistakeOf(s.weights, s.scores, row, int(s.Class[row]))
	return &s.mistake
}

func (s *sparseScanner) Errors(ctx context.Context, rows []int32, most int) (int, error) {
	terms := s.largest * (1 + s.X.Largest()*float64(s.X.Features()))
	return countErrors(ctx, s, rows, most, !(terms < math.MaxFloat64/2))
}
