package scan

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// BatchCounter finds the cost of a sequence of weights, for a caller that wants only those that cost less than
// any before. Given many at once, it rules out most of them for far less than a count of each.
type BatchCounter struct {
	problem *data.Problem
	scanner Scanner
	batch   linear.Classifier // a hyperplane for each of the weights; the rest of the array is spare
	added   int64             // over all batches
	bounded bool              // whether bounds and exact are those of the batch
	bounds  []int             // lower bounds on the costs, in the unit of the tiles
	exact   []int             // the indices of the bounds that are the errors themselves

	tiles        *tiledRows
	nextArranged int64 // the count of weights at which the tiles' rows are sorted again
}

const (
	// A batch does not repay its cost on fewer rows, or on fewer weights.
	leastBatchedRows, leastBatch = 64, 16
	longestBatch, batchValues    = 512, 1 << 18
)

// batchLength returns the weights in a batch, or 0 if batches do not suit a problem of this shape.
func batchLength(rows, features, classes int) int {
	if classes != 2 || rows < leastBatchedRows {
		return 0
	}
	return min(max(batchValues/features, leastBatch), longestBatch, rows)
}

// BatchCounterBytes returns the memory that a [BatchCounter] takes.
func BatchCounterBytes(rows, features, classes int) float64 {
	const arranging = 2 + 4*4 // a row's key, its worth, and its place in the old, the sorted and the new order
	length := batchLength(rows, features, classes)
	if length == 0 {
		return 0
	}
	return float64(rows+tileRows)*float64(4*(features+1)+arranging) + 1<<18 + 16*float64(length*features)
}

// NewBatchCounter returns an empty batch, or nil if batches do not suit the problem.
func NewBatchCounter(p *data.Problem) *BatchCounter {
	length := batchLength(len(p.Rows), p.X.Features(), p.Classes)
	if length == 0 || p.X.Sparse() {
		return nil
	}
	batch := make(linear.Classifier, 0, length)
	return &BatchCounter{problem: p, scanner: New(p, nil), batch: batch, bounds: make([]int, length)}
}

// Clear empties the batch.
func (c *BatchCounter) Clear() { c.batch, c.exact, c.bounded = c.batch[:0], c.exact[:0], false }

// Full reports whether there is no room for Add.
func (c *BatchCounter) Full() bool { return len(c.batch) == cap(c.batch) }

// Add appends a copy of weights, and returns it. It is valid until Clear.
func (c *BatchCounter) Add(weights linear.Classifier) linear.Classifier {
	n := len(c.batch)
	c.batch, c.added = c.batch[:n+1], c.added+1
	c.batch[n].W, c.batch[n].B = append(c.batch[n].W[:0], weights[0].W...), weights[0].B
	return c.batch[n : n+1]
}

// Cost is like [CostOf] for the batch's i-th weights. Within a batch, most must never rise.
func (c *BatchCounter) Cost(ctx context.Context, i int, most float64) (Cost, error) {
	if !c.bounded && c.added >= leastBatch {
		if err := c.bound(ctx, most); err != nil {
			return Cost{}, err
		}
		c.bounded = true
	}
	if bound := c.bounds[i]; bound > 0 && bound >= c.tiles.units(most) {
		return Cost{Weight: most}, nil
	} else if slices.Contains(c.exact, i) {
		return Cost{bound, float64(bound)}, nil
	}
	c.scanner.SetHyperplane(0, c.batch[i], nil)
	return CostOf(ctx, c.scanner, c.problem, most)
}

func (c *BatchCounter) bound(ctx context.Context, mostCost float64) error {
	if c.tiles == nil {
		c.tiles = newTiledRows(c.problem)
	}
	most := c.tiles.units(mostCost)
	if c.added >= c.nextArranged {
		// The weights wander around their sum, so its worst rows are the hardest.
		guide := linear.Hyperplane{W: make([]float64, c.problem.X.Features())}
		for _, h := range c.batch {
			guide.Add(1, h)
		}
		if err := c.tiles.arrange(ctx, guide); err != nil {
			return err
		}
		c.nextArranged = 8 * c.added
	}
	if err := c.tiles.lowerBounds(ctx, c.batch, most, c.bounds); err != nil || c.problem.Weight != nil {
		return err
	}
	// The weights whose bound is the lowest so far nearly always have the fewest errors so far. Count them together.
	var records []linear.Hyperplane
	c.exact = c.exact[:0]
	for i, h := range c.batch {
		if bound := c.bounds[i]; 0 < bound && bound < most {
			most, records, c.exact = bound, append(records, h), append(c.exact, i)
		}
	}
	if records == nil {
		return nil
	}
	errors, err := c.tiles.errors(ctx, records)
	for k := 0; err == nil && k < len(errors); k++ {
		c.bounds[c.exact[k]] = errors[k]
	}
	return err
}
