package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// sparseScanner is the [Scanner] for sparse rows.
type sparseScanner struct {
	*data.Problem
	weights   linear.Classifier
	byFeature *ByFeature    // nil with two classes
	largest   float64       // at least the magnitude of any weight or bias
	scores    linear.Scores // of the row that Next stopped at
	work      int           // of a visit, for each hyperplane
	proxied   Definition    // nil unless it is a proxy
	mistake   Mistake
	lastPass  sparsePass
	stale     bool // whether that must be made again
	sharing   sharing
	backend   *backend
	pacer     pace.Pacer

	// What [Pack] makes with two classes, and with more.
	packed         *packedRows
	rough          []float32
	roughByFeature *roughByFeature

	packing *packing // nil unless [PackAhead] has begun a copy that Pack has not taken
}

func newSparseScanner(p *data.Problem) *sparseScanner {
	s := &sparseScanner{scores: make(linear.Scores, p.Classes), backend: chosen}
	for range linear.Hyperplanes(p.Classes) {
		s.weights = append(s.weights, linear.Hyperplane{W: linear.Allocate[float64](p.X.Features())})
	}
	if p.Classes > 2 {
		s.byFeature = newByFeature(s.weights)
	}
	s.Bind(p)
	return s
}

func (s *sparseScanner) Weights() linear.Classifier { return s.weights }

func (s *sparseScanner) Bind(p *data.Problem) {
	if !p.X.Sparse() || p.X.Features() != len(s.weights[0].W) || len(p.Y) != p.X.Rows() {
		panic("scan: rows do not match weights")
	}
	s.Problem, s.work, s.packed, s.rough, s.roughByFeature = p, p.X.RowLength()+visitWork, nil, nil, nil
	s.stale, s.packing = true, nil
}

func (s *sparseScanner) SetHyperplane(k int, h linear.Hyperplane, at []int32) bool {
	linear.Scatter(s.weights[k].W, h.W, at)
	s.weights[k].B = h.B
	return s.note(k, at)
}

func (s *sparseScanner) Apply(step *linear.Step) bool {
	s.weights.Apply(step)
	finite := true
	for k := range step.Changes {
		finite = s.note(k, step.At) && finite
	}
	return finite
}

// note follows a change of hyperplane k at some indices, or at any if at is nil. It reports whether the new weights
// are finite.
func (s *sparseScanner) note(k int, at []int32) bool {
	w, size := s.weights[k].W, uint64(0)
	if at == nil {
		size = linear.Magnitude(linear.MaxAbs(w))
	}
	for _, j := range at {
		size = max(size, linear.Magnitude(w[j]))
	}
	return s.follow(k, at, size)
}

// follow is note, given the largest [linear.Magnitude] of those weights.
func (s *sparseScanner) follow(k int, at []int32, size uint64) bool {
	if s.byFeature != nil {
		s.byFeature.follow(k, at)
	}
	if s.roughByFeature != nil {
		s.roughByFeature.follow(k, at)
	} else if s.packed != nil {
		s.packed.follow(s.rough, s.weights[k].W, at)
	}
	return s.raise(k, size)
}

// raise keeps s.largest up with the bias of hyperplane k, and with weights of this [linear.Magnitude]. It reports whether
// they are finite.
func (s *sparseScanner) raise(k int, size uint64) bool {
	if size = max(size, linear.Magnitude(s.weights[k].B)); size > math.Float64bits(s.largest) {
		s.largest, s.stale = math.Float64frombits(size), true
	}
	return linear.Finite(math.Float64frombits(size))
}

// roundingBound is like that of a [BinaryScanner].
func (s *sparseScanner) roundingBound() float64 {
	largest, longest := s.X.Extremes()
	return RoundingBound(s.largest*(1+largest*float64(longest)), longest)
}

func (s *sparseScanner) Next(ctx context.Context, visits []int32, from int, t Trigger) (int, error) {
	for visit := from; visit < len(visits); {
		passed, stopped := s.scan(visits[visit:], t.MinScore)
		if err := s.pacer.Step(ctx, 4*(passed+1)*s.work*len(s.weights)); err != nil {
			return visit, err
		}
		if visit += passed; !stopped {
			continue
		}
		row := int(visits[visit])
		if s.settle(row); !s.scores.Finite() {
			return visit, overflow(row)
		}
		if t.Fires(s.scores, int(s.Class[row])) {
			return visit, nil
		}
		visit++
	}
	s.sharing.crew.Wait() // The caller may now reuse the memory of the rows.
	return len(visits), nil
}

// scan passes over some visits to rows whose class surely leads by more than minScore. If it stops at one, it leaves scores
// whose lead is on the same side of minScore and of 0 as that of the defined ones, or else a NaN for settle.
func (s *sparseScanner) scan(visits []int32, minScore float64) (passed int, stopped bool) {
	if s.byFeature != nil {
		return s.scanMany(visits, minScore)
	}
	passed, stopped, ys := s.sharing.scan(s.pass(minScore), visits, s.work)
	if !stopped {
		return passed, false
	}
	s.scores[1] = ys * float64(s.Y[visits[passed]])
	return passed, true
}

// settle works out the defined scores of the row that scan has stopped at, if it has left them in doubt.
func (s *sparseScanner) settle(row int) {
	if s.proxied != nil && math.IsNaN(s.scores[1]) {
		s.scores = s.proxied(s.scores, row)
	} else if math.IsNaN(s.scores[1]) {
		s.scores = s.weights.ScoreOf(s.scores, s.X.Vector(row))
	}
}

// scanMany is scan for more than two classes, and leaves the defined scores.
func (s *sparseScanner) scanMany(visits []int32, minScore float64) (passed int, stopped bool) {
	largest, _ := s.X.Extremes()
	bound, rough := s.roundingBound(), s.roughByFeature != nil && max(s.largest, largest) < mostRough
	visits = visits[:s.block(visits)]
	for passed, row := range visits {
		x, own := s.X.Vector(int(row)), int(s.Class[row])
		if rough && s.roughByFeature.leastLead(x, own, s.largest) > minScore+2*bound {
			continue
		}
		if s.scores = s.byFeature.Score(s.scores, x); math.IsInf(bound, 1) || !leads(s.scores, own, minScore) {
			return passed, true
		}
	}
	return len(visits), false
}

// block returns how many of some visits hold about blockValues.
func (s *sparseScanner) block(visits []int32) int {
	return min(len(visits), 1+blockValues/s.work/len(s.weights))
}

// leads reports whether a class leads by more than minScore, which is not negative. It takes no branch on the scores.
func leads(scores linear.Scores, own int, minScore float64) bool {
	behind, mine := 0, scores[own]
	for _, score := range scores {
		if mine-score > minScore {
			behind++
		}
	}
	return behind == len(scores)-1
}

// pass returns one that is valid until the scanner next changes.
func (s *sparseScanner) pass(minScore float64) *sparsePass {
	const aheadValues = 400
	p := &s.lastPass
	if s.stale {
		*p, s.stale = sparsePass{s.backend, s.X, s.Y, s.weights[0], 0, s.roundingBound(), 2 + aheadValues/s.work, nil, nil}, false
		if s.largest < mostRough {
			p.packed, p.rough = s.packed, s.rough
		}
	}
	p.h.B, p.minScore = s.weights[0].B, minScore
	return p
}

func (s *sparseScanner) Mistake(row int) *Mistake {
	s.mistake = mistakeOf(s.weights, s.scores, row, int(s.Class[row]))
	return &s.mistake
}

func (s *sparseScanner) Errors(ctx context.Context, rows []int32, most int) (int, error) {
	defer s.sharing.crew.Wait()
	return countFused(ctx, s, rows, most, math.IsInf(s.roundingBound(), 1))
}
