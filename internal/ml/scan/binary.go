package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

const (
	// blockValues bounds the values that one call into assembly reads. Assembly
	// cannot be preempted, so this bounds the wait for a cancel or for the
	// garbage collector to some tens of microseconds.
	blockValues = 1 << 17
	// prefetchValues is how far ahead of the scan rows are fetched: 16 KiB.
	prefetchValues = 1 << 11
	// visitWork is what a visit costs beside its features, counted in features.
	visitWork = 16
	// widest is the float64 values in the widest vector.
	widest = 8
)

// BinaryScanner is the [Scanner] for two classes. It is the one door to the unchecked back ends.
type BinaryScanner struct {
	denseRows
	weights       linear.Classifier // one hyperplane, whose W is padded
	termsBound    float64           // at least the sum of magnitudes in any row's score
	roundingBound float64
	found         float64 // y*s of the row that Next stopped at, to within the rounding bound
	mistake       Mistake
	defined       Definition
	scores        linear.Scores // its memory
	backend       *backend
	pacer         pace.Pacer
}

// denseRows is what a scanner knows of its rows.
type denseRows struct {
	x                *linear.Matrix
	y                []int8
	columnMaxAbs     []float64 // padded
	squaredNormBound float64   // of any z
	block, ahead     int       // blockValues and prefetchValues, in rows
}

func newDenseRows(x *linear.Matrix, y []int8) denseRows {
	if len(y) != x.Rows() {
		panic("scan: labels do not match rows")
	}
	d := x.Features()
	maxAbs := padded(d)
	copy(maxAbs, x.MaxAbs())
	return denseRows{x, y, maxAbs, dot(maxAbs, maxAbs) + 1, max(1, blockValues/d), max(1, prefetchValues/d)}
}

// NewBinaryScanner returns zero weights for the dense rows x with labels y, each -1 or +1.
func NewBinaryScanner(x *linear.Matrix, y []int8) *BinaryScanner {
	s := &BinaryScanner{weights: linear.Classifier{{W: padded(x.Features())}}, backend: chosen}
	s.defined = func(into linear.Scores, row int) linear.Scores { return s.weights.Score(into, s.x.Row(row)) }
	s.bind(newDenseRows(x, y))
	return s
}

// Bind implements [Scanner].
func (s *BinaryScanner) Bind(p *data.Problem) { s.bind(newDenseRows(p.X, p.Y)) }

func (s *BinaryScanner) bind(rows denseRows) {
	if rows.x.Sparse() || rows.x.Features() != len(s.weights[0].W) {
		panic("scan: rows do not match weights")
	}
	s.denseRows = rows
	s.Set(s.weights[0])
}

// padded returns n zeros, with more zeros behind them up to a whole number of
// the widest vectors, so that assembly needs no mask to read or write them.
func padded(n int) []float64 {
	return make([]float64, n, (n+widest-1)/widest*widest)
}

// Weights implements [Scanner].
func (s *BinaryScanner) Weights() linear.Classifier { return s.weights }

// SetHyperplane implements [Scanner].
func (s *BinaryScanner) SetHyperplane(_ int, h linear.Hyperplane, _ []int32) bool { return s.Set(h) }

// Set replaces the weights with a copy of h, and reports whether that is finite.
func (s *BinaryScanner) Set(h linear.Hyperplane) bool {
	own := &s.weights[0]
	copy(own.W, h.W[:len(own.W)])
	own.B = h.B
	// Adding -0 times a magnitude changes no bit, not even the sign of a zero.
	return s.setBounds(s.backend.add(own.W, s.columnMaxAbs, s.columnMaxAbs, math.Copysign(0, -1)))
}

// Apply implements [Scanner].
func (s *BinaryScanner) Apply(step *linear.Step) bool { return s.Add(step.Sign()*step.Size, step.Z) }

// Add is [linear.Hyperplane.Add] on the weights, and reports whether they are still finite.
func (s *BinaryScanner) Add(size float64, z linear.Hyperplane) bool {
	own := &s.weights[0]
	own.B += float64(size * z.B)
	return s.setBounds(s.backend.add(own.W, z.W[:len(own.W)], s.columnMaxAbs, size))
}

// setBounds takes the sum of |w[j]| * columnMaxAbs[j], and reports whether the weights are finite.
func (s *BinaryScanner) setBounds(terms float64) bool {
	s.termsBound = terms + math.Abs(s.weights[0].B)
	s.roundingBound = roundingBound(s.termsBound, s.x.Features())
	return !s.mayOverflow() || s.weights.Finite()
}

// roundingBound takes a bound on the sum of magnitudes in any row's score. It is +Inf if a sum could overflow.
//
// A sum of d+1 rounded terms, in any order and fused or not, is within about
// (d+1) * 2^-53 of that bound from the true value, so two such sums are within
// twice that of each other. The result doubles it again, to cover the rounding of
// the bound and of the comparisons, and adds a constant for products that
// underflow.
func roundingBound(terms float64, features int) float64 {
	if terms < math.MaxFloat64/2 {
		return terms*(float64(features+2)*0x1p-51) + 0x1p-1000
	}
	return math.Inf(1)
}

// RoundingBound bounds the gap between any row's score and its true value, or its sum in another order.
func (s *BinaryScanner) RoundingBound() float64 { return s.roundingBound }

// mayOverflow reports that a count must not stop early, or it could hide a score that is not finite.
func (s *BinaryScanner) mayOverflow() bool { return math.IsInf(s.roundingBound, 1) }

// scan passes over up to a block of visits while y*s > limit, by the vector sum. It returns how many it passed,
// whether it stopped at a row, and y*s of that row.
func (s *BinaryScanner) scan(visits []int32, limit float64) (passed int, stopped bool, ys float64) {
	count, h := min(s.block, len(visits)), &s.weights[0]
	passed, ys = s.backend.scan(s.x.Values(), s.y, visits, h.W, h.B, limit, count, s.ahead)
	return passed, passed < count, ys
}

// estimate returns y*s of the first of visits, to within the rounding bound, and prefetches the rows to come.
func (s *BinaryScanner) estimate(visits []int32) float64 {
	_, ys := s.backend.scan(s.x.Values(), s.y, visits, s.weights[0].W, s.weights[0].B, math.Inf(1), 1, s.ahead)
	return ys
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
