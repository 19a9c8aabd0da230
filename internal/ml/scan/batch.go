package scan

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// BatchCounter finds the cost of a sequence of weights, for a caller that wants only those that cost less than
// any before. Given many at once, it rules out most of them for far less than a count of each.
type BatchCounter struct {
	problem *data.Problem
	scanner Scanner
	batch   batch
	added   int64   // over all batches
	bounded bool    // whether bounds and exact are those of the batch
	bounds  []int   // lower bounds on the costs, in the bounder's units; the rest of the array is spare
	exact   []int   // the indices of the bounds that are the errors themselves
	slack   float64 // by which the last count passed its bound

	bounder      bounder
	nextArranged int64 // the count of weights at which its rows are sorted again
}

// batch is a sequence of weights, which share the hyperplanes that do not change.
type batch struct {
	hyperplanes []linear.Hyperplane // the rest of the array is spare
	indices     []int32             // among those, of each hyperplane of each of the weights
	weights     []linear.Hyperplane // those at the indices
}

// A bounder finds lower bounds on the costs of many weights at once. It drops each as soon as its bound is high enough,
// which is soon, because the rows that are most often wrong come first.
type bounder interface {
	// arrange puts first the rows on which guide does worst. That changes the speed of countUntil, and no bound that it
	// leaves below enough.
	arrange(ctx context.Context, guide linear.Classifier) error
	// countUntil adds to each of bounds no more than the cost of the batch's weights, from one on. It stops at enough.
	countUntil(ctx context.Context, b *batch, from, enough int, bounds []int) error
	units(cost float64) int
	workers(hyperplanes int) int
}

const (
	// A batch does not repay its cost on fewer rows, or on fewer weights.
	leastBatchedRows, leastBatch = 64, 16
	longestBatch, batchValues    = 512, 1 << 18
)

// batchLength returns the weights in a batch, or 0 if batches do not suit a problem of this shape.
func batchLength(rows, features, classes int) int {
	if rows < leastBatchedRows {
		return 0
	}
	return min(max(batchValues/(features+classes), leastBatch), longestBatch, rows)
}

// IsNarrow reports whether a pass over all the features of a sparse row, in vectors, costs about as much as a visit to it,
// and whether there is room for its zeros.
func IsNarrow(x *linear.Matrix, features int) bool {
	const mostCells = 1 << 26
	return features <= 2*widest*(x.RowLength()+visitWork) && x.Rows()*features <= mostCells
}

// BatchCounterBytes returns the memory that a [BatchCounter] takes.
func BatchCounterBytes(rows, features, classes int) float64 {
	const arranging = 2 + 4*4 // a row's key, its worth, and its place in the old, the sorted and the new order
	length := batchLength(rows, features, classes)
	if length == 0 {
		return 0
	}
	hyperplanes := length
	if classes > 2 {
		hyperplanes = 2 * (length + classes)
	}
	return float64(rows+sheetRows*classes)*float64(4*(features+1)+arranging) + 1<<18 + float64(16*hyperplanes*features+36*length*classes)
}

// NewBatchCounter returns an empty batch, or nil if batches do not suit the problem.
func NewBatchCounter(p *data.Problem) *BatchCounter {
	length := batchLength(len(p.Rows), p.X.Features(), p.Classes)
	if length == 0 || p.X.Sparse() && !IsNarrow(p.X, p.X.Features()) {
		return nil
	}
	c := &BatchCounter{problem: p, scanner: New(p, nil), bounds: make([]int, 0, length), bounder: newTiledRows(p)}
	if c.batch.weights = make([]linear.Hyperplane, 0, length*linear.Hyperplanes(p.Classes)); p.Classes > 2 {
		c.bounder = newRowsByClass(p)
	}
	return c
}

// Clear empties the batch.
func (c *BatchCounter) Clear() {
	c.batch = batch{c.batch.hyperplanes[:0], c.batch.indices[:0], c.batch.weights[:0]}
	c.bounds, c.exact, c.bounded = c.bounds[:0], c.exact[:0], false
}

// Full reports whether there is no room for Add.
func (c *BatchCounter) Full() bool { return len(c.bounds) == cap(c.bounds) }

// Add appends a copy of weights, and returns it. It is valid until Clear. Of many classes, only two may have changed
// since the last weights of the batch.
func (c *BatchCounter) Add(weights linear.Classifier, raised, lowered int) linear.Classifier {
	b, n := &c.batch, len(weights)
	for k, h := range weights {
		i := len(b.hyperplanes)
		if n > 1 && len(c.bounds) > 0 && k != raised && k != lowered {
			i = int(b.indices[len(b.indices)-n])
		} else {
			b.hyperplanes = slices.Grow(b.hyperplanes, 1)[:i+1]
			b.hyperplanes[i].W, b.hyperplanes[i].B = append(b.hyperplanes[i].W[:0], h.W...), h.B
		}
		b.indices, b.weights = append(b.indices, int32(i)), append(b.weights, b.hyperplanes[i])
	}
	c.bounds, c.added = append(c.bounds, 0), c.added+1
	return c.weights(len(c.bounds) - 1)
}

func (c *BatchCounter) weights(i int) linear.Classifier {
	n := linear.Hyperplanes(c.problem.Classes)
	return c.batch.weights[i*n:][:n:n]
}

// Cost is like [CostOf] for the batch's i-th weights. Within a batch, most must never rise.
func (c *BatchCounter) Cost(ctx context.Context, i int, most float64) (Cost, error) {
	if !c.bounded && c.added >= leastBatch {
		if err := c.bound(ctx, c.bounder.units(most)); err != nil {
			return Cost{}, err
		}
		c.bounded = true
	}
	if bound := c.bounds[i]; bound > 0 && bound >= c.bounder.units(most) {
		return Cost{Weight: most}, nil
	}
	if err := c.countTogether(ctx, i, most); err != nil {
		return Cost{}, err
	} else if slices.Contains(c.exact, i) {
		return Cost{c.bounds[i], float64(c.bounds[i])}, nil
	}
	Set(c.scanner, c.weights(i))
	cost, err := CostOf(ctx, c.scanner, c.problem, most)
	if c.bounds[i] > 0 {
		c.slack = cost.Weight - float64(c.bounds[i])
	}
	return cost, err
}

// countTogether turns the bound of the i-th weights into their errors, if a few that follow will need the same.
func (c *BatchCounter) countTogether(ctx context.Context, i int, most float64) error {
	const leastTogether = 3
	tiles, twoClasses := c.bounder.(*tiledRows)
	if !twoClasses || c.problem.Weight != nil || c.bounds[i] == 0 || slices.Contains(c.exact, i) {
		return nil
	}
	var group []int
	var hyperplanes []linear.Hyperplane
	for lowest := most; i < len(c.bounds) && len(group) < lanes; i++ {
		// Weights whose bound is well above an earlier one will have lost to those.
		if bound := float64(c.bounds[i]); 0 < bound && bound < min(most, lowest+c.slack) && !slices.Contains(c.exact, i) {
			group, hyperplanes, lowest = append(group, i), append(hyperplanes, c.batch.hyperplanes[i]), min(lowest, bound)
		}
	}
	if len(group) < leastTogether {
		return nil
	}
	errors, err := tiles.errors(ctx, hyperplanes)
	for k := 0; err == nil && k < len(group); k++ {
		c.slack, c.bounds[group[k]], c.exact = float64(errors[k]-c.bounds[group[k]]), errors[k], append(c.exact, group[k])
	}
	return err
}

func (c *BatchCounter) bound(ctx context.Context, most int) error {
	if c.added >= c.nextArranged {
		// The weights wander around their sum, so its worst rows are the hardest.
		guide := linear.NewClassifier(c.problem.Classes, c.problem.X.Features())
		for i, h := range c.batch.weights {
			guide[i%len(guide)].Add(1, h)
		}
		if err := c.bounder.arrange(ctx, guide); err != nil {
			return err
		}
		c.nextArranged = 8 * c.added
	}
	clear(c.bounds)
	jobs := min(len(c.bounds), c.bounder.workers(len(c.batch.hyperplanes)))
	return pace.Each(ctx, jobs, jobs, func(job int) error {
		from, to := job*len(c.bounds)/jobs, (job+1)*len(c.bounds)/jobs
		return c.bounder.countUntil(ctx, &c.batch, from, most, c.bounds[from:to])
	})
}
