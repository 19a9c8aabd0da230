package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// BinaryScanner is the [Scanner] for two classes.
type BinaryScanner struct {
	denseRows
	weights       linear.Classifier // one hyperplane, whose W is padded
	termsBound    float64           // at least the sum of magnitudes in any row's score
	roundingBound float64
	found         float64 // y*s of the row that Next stopped at, to within the rounding bound
	expected      []int32 // the visits of columns
	columns       []float64
	mistake       Mistake
	defined       Definition
	scores        linear.Scores // its memory
	backend       *backend
	pacer         pace.Pacer
}

// NewBinaryScanner returns zero weights for the dense rows x with labels y, each -1 or +1.
func NewBinaryScanner(x *linear.Matrix, y []int8) *BinaryScanner {
	s := &BinaryScanner{weights: linear.Classifier{{W: PaddedZeros(x.Features())}}, backend: chosen}
	s.fusion.w, s.fusion.b, s.fusion.stride = s.weights[0].W, make([]float64, 1), cap(s.weights[0].W)
	s.defined = func(into linear.Scores, row int) linear.Scores { return s.weights.Score(into, s.x.Row(row)) }
	s.Bind(&data.Problem{X: x, Y: y})
	return s
}

// Bind implements [Scanner].
func (s *BinaryScanner) Bind(p *data.Problem) {
	s.bind(p.X, p.Y, len(s.weights[0].W))
	s.expected, s.columns = nil, nil
	s.Set(s.weights[0])
}

// Weights implements [Scanner].
func (s *BinaryScanner) Weights() linear.Classifier { return s.weights }

// SetHyperplane implements [Scanner].
func (s *BinaryScanner) SetHyperplane(_ int, h linear.Hyperplane, _ []int32) bool { return s.Set(h) }

// Set replaces the weights with a copy of h, and reports whether that is finite.
func (s *BinaryScanner) Set(h linear.Hyperplane) bool {
	return s.setBounds(s.set(s.backend, &s.weights[0], h))
}

// Apply implements [Scanner].
func (s *BinaryScanner) Apply(step *linear.Step) bool { return s.Add(step.Sign()*step.Size, step.Z) }

// Add is [linear.Hyperplane.Add] on the weights, and reports whether they are still finite.
func (s *BinaryScanner) Add(size float64, z linear.Hyperplane) bool {
	return s.setBounds(s.add(s.backend, &s.weights[0], size, z))
}

// setBounds reports whether the weights are finite.
func (s *BinaryScanner) setBounds(terms float64) bool {
	s.termsBound, s.roundingBound = terms, RoundingBound(terms, s.x.Features())
	return !s.mayOverflow() || s.weights.Finite()
}

// RoundingBound bounds the gap between any row's score and its true value, or its sum in another order.
func (s *BinaryScanner) RoundingBound() float64 { return s.roundingBound }

// mayOverflow reports that a count must not stop early, or it could hide a score that is not finite.
func (s *BinaryScanner) mayOverflow() bool { return math.IsInf(s.roundingBound, 1) }

// scan passes over up to a block of visits while y*s > limit, by the vector sum. It returns how many it passed,
// whether it stopped at a row, and y*s of that row.
func (s *BinaryScanner) scan(visits []int32, limit float64) (passed int, stopped bool, ys float64) {
	count, h := min(s.block, len(visits)), &s.weights[0]
	passed, ys = s.backend.scan(s.x.Values(), s.y, visits, h.W, h.B, limit, count, s.fusion.ahead)
	return passed, passed < count, ys
}

// NextRough is like Next for the mistakes, by the vector sum alone, and also returns that y*s. It is for searches
// that need not agree from one CPU to another.
func (s *BinaryScanner) NextRough(visits []int32, from int) (visit int, ys float64) {
	for stopped := false; from < len(visits) && !stopped; from += visit {
		visit, stopped, ys = s.scan(visits[from:], 0)
	}
	return from, ys
}

// Next implements [Scanner].
func (s *BinaryScanner) Next(ctx context.Context, visits []int32, from int, t Trigger) (int, error) {
	for visit := from; visit < len(visits); {
		passed, stopped, ys := s.scan(visits[visit:], t.MinScore+s.roundingBound)
		if err := s.pacer.Step(ctx, passed*(s.x.Features()+visitWork)); err != nil {
			return visit, err
		}
		visit, s.found = visit+passed, ys
		if !stopped {
			continue
		}
		if ys < t.MinScore-s.roundingBound {
			return visit, nil
		}
		row := int(visits[visit])
		if s.scores = s.defined(s.scores, row); !s.scores.Finite() {
			return visit, overflow(row)
		}
		if t.Fires(s.scores, s.class(row)) {
			return visit, nil
		}
		visit++
	}
	return len(visits), nil
}

func (s *BinaryScanner) class(row int) int { return int(s.y[row]+1) / 2 }

// Mistake implements [Scanner].
func (s *BinaryScanner) Mistake(row int) *Mistake {
	own, m := s.class(row), &s.mistake
	m.Row, m.Raise, m.Lower, m.Mispredicted = row, s.weights.Index(own), s.weights.Index(1-own), s.found < 0
	if !(math.Abs(s.found) > s.roundingBound) {
		m.Mispredicted = s.defined(s.scores, row).Predict() != own
	}
	return m
}
