package capacity

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// Census counts the separable labelings of a user's own points.
//
// It adds one point at a time. Weights that separate a labeling of the points so far
// already give the next point one label, so only the other label needs the solver, and a
// labeling that fails is never extended.
type Census struct {
	frame *separate.Frame
	rows  []int32 // the points, each once
	rank  int
}

// Count is the outcome of a census.
type Count struct {
	Separable *big.Int
	Undecided int64 // labelings of the first few points, for which neither proof held
}

// NewCensus prepares a census of every row of the frame.
func NewCensus(ctx context.Context, frame *separate.Frame) (*Census, error) {
	c := &Census{frame: frame, rows: linear.InOrder(frame.X.Rows())}
	point := func(row int32) []float64 { return frame.X.Row(int(row)) }
	slices.SortFunc(c.rows, func(a, b int32) int { return slices.Compare(point(a), point(b)) })
	c.rows = slices.CompactFunc(c.rows, func(a, b int32) bool { return slices.Equal(point(a), point(b)) })
	// The rank only sharpens the estimate of the work, so it must cost little itself.
	const mostValues = 1 << 17
	c.rank = min(len(c.rows), frame.Dim)
	if len(c.rows)*frame.Dim > mostValues {
		c.rank = min(c.rank, len(c.rows)-1) // Nothing has shown them independent.
		return c, nil
	}
	var vectors [][]exact.Number
	for _, row := range c.rows {
		vectors = append(vectors, frame.Exact(row))
	}
	var err error
	c.rank, err = exact.Rank(ctx, vectors)
	return c, err
}

// Work estimates the cost of Run, in about nanoseconds. Cover's count bounds the labelings
// at each step.
func (c *Census) Work() float64 {
	if c.rank == len(c.rows) {
		return 0
	}
	p, n := float64(len(c.rows)), float64(c.frame.Dim)
	labelings, term := 0.0, 1.0 // the sum over the steps is that of binom(P, i) for i from 1 to the rank
	for i := 1.0; i <= float64(c.rank); i++ {
		term *= (p - i + 1) / i
		labelings += term
	}
	return min(labelings*(5000+20*p*n+50*n*n*float64(c.rank)), math.MaxFloat64)
}

// branch is a separable labeling of the first points.
type branch struct {
	labels    []int8
	separator *linear.Hyperplane // nil if none is known
}

// Run counts on at most workers goroutines, and calls progress with the parts that are done.
func (c *Census) Run(ctx context.Context, workers int, progress func(done, total int) error) (Count, error) {
	if c.rank == len(c.rows) {
		// Independent points take every labeling.
		return Count{Separable: powerOfTwo(int64(c.rank))}, nil
	}
	const parts, partsPerReport = 1024, 64
	walkers := make([]*walker, min(workers, partsPerReport))
	for i := range walkers {
		y := make([]int8, c.frame.X.Rows())
		walkers[i] = &walker{rows: c.rows, y: y, judge: separate.NewJudge(c.frame, y, separate.Standard{PreferExact: true})}
	}
	branches := []branch{{}}
	for depth := 0; depth < len(c.rows) && len(branches) < parts; depth++ {
		var longer []branch
		for _, b := range branches {
			if err := walkers[0].walk(ctx, b, depth+1, func(b branch) {
				longer = append(longer, branch{slices.Clone(b.labels), b.separator})
			}); err != nil {
				return Count{}, err
			}
		}
		branches = longer
	}
	done, idle := 0, make(chan *walker, len(walkers))
	for _, w := range walkers {
		idle <- w
	}
	for some := range slices.Chunk(branches, partsPerReport) {
		err := pace.Each(ctx, len(walkers), len(some), func(i int) error {
			w := <-idle
			defer func() { idle <- w }()
			return w.walk(ctx, some[i], len(c.rows), func(branch) { w.separable++ })
		})
		done += len(some)
		if err == nil && done < len(branches) {
			err = progress(done, len(branches))
		}
		if err != nil {
			return Count{}, err
		}
	}
	count := Count{Separable: new(big.Int)}
	for _, w := range walkers {
		count.Separable.Add(count.Separable, big.NewInt(2*w.separable))
		count.Undecided += 2 * w.undecided
	}
	return count, nil
}

// walker extends labelings, on one goroutine.
type walker struct {
	rows  []int32
	y     []int8
	judge *separate.Judge

	separable, undecided int64
}

// walk calls found with each separable labeling that extends b to the length points. The first
// point is always positive: the other half of the labelings are these, negated.
func (w *walker) walk(ctx context.Context, b branch, points int, found func(branch)) error {
	for i, label := range b.labels {
		w.y[w.rows[i]] = label
	}
	b.labels = slices.Grow(slices.Clip(b.labels), points-len(b.labels))
	return w.extend(ctx, b, points, found)
}

func (w *walker) extend(ctx context.Context, b branch, points int, found func(branch)) error {
	depth := len(b.labels)
	if depth == points {
		found(b)
		return nil
	}
	for _, label := range []int8{1, -1}[:min(depth+1, 2)] {
		w.y[w.rows[depth]] = label
		verdict, err := w.decide(ctx, depth, b.separator)
		switch {
		case err != nil:
		case verdict.Separable:
			err = w.extend(ctx, branch{append(b.labels, label), verdict.Separator}, points, found)
		case verdict.Witness == nil:
			w.undecided++
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decide is about the points up to and including last. known separates those before it, or is nil.
func (w *walker) decide(ctx context.Context, last int, known *linear.Hyperplane) (separate.Verdict, error) {
	if known != nil {
		if stands, err := w.judge.Separates(ctx, w.rows[last:last+1], *known); stands || err != nil {
			return separate.Verdict{Separable: stands, Separator: known}, err
		}
	}
	return w.judge.Decide(ctx, w.rows[:last+1])
}
