package run

import (
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// pageSize is the number of features whose columns are allocated together.
const pageSize = 64

// columns gives each feature of an endless stream of wide rows a column, when it first occurs. It lists the features
// in the Indices of a specification's map.
type columns struct {
	*Spec
	// A feature's entry in table is 1 more than its column, or 0 if it has none. Entries come in pages, and the first
	// page stays empty, to stand for all those that no feature has needed.
	table    []int32
	pages    []int32 // where each starts in table; nil until one is needed
	direct   int32   // features below this are their own columns, and have no entry
	capacity int     // the columns that weights have room for
	take     func(bytes float64) error
}

func newColumns(spec *Spec, take func(bytes float64) error) (*columns, error) {
	c := &columns{Spec: spec, table: make([]int32, pageSize), capacity: spec.Map.Len(), take: take}
	if err := take(float64(4 * c.pageCount())); err != nil {
		return nil, err
	}
	known := spec.Map.Indices
	spec.Map.Indices = make([]int32, 0, len(known))
	_, err := c.of(known)
	return c, err
}

func (c *columns) pageCount() int { return c.Map.Features/pageSize + 1 }

// of returns the column of each of some features.
func (c *columns) of(indices []int32) ([]int32, error) {
	if c.pages == nil && len(indices) > 0 {
		c.pages = make([]int32, c.pageCount())
	}
	numbered, known, size := make([]int32, len(indices)), c.Map.Indices, cap(c.table)
	// A pass with no branches lets the cache misses overlap.
	for i, j := range indices {
		numbered[i] = c.table[c.pages[j/pageSize]+j%pageSize] - 1
	}
	for i, j := range indices {
		if j < c.direct {
			numbered[i] = j
		}
		if numbered[i] >= 0 {
			continue
		}
		if c.pages[j/pageSize] == 0 {
			c.pages[j/pageSize], c.table = int32(len(c.table)), append(c.table, make([]int32, pageSize)...)
		}
		entry := &c.table[c.pages[j/pageSize]+j%pageSize]
		if *entry == 0 {
			known = append(known, j)
			*entry = int32(len(known))
		}
		numbered[i] = *entry - 1
	}
	err := c.take(float64(4 * (cap(c.table) - size)))
	if err == nil && len(known) > c.capacity {
		err = c.grow(len(known), 2*len(known))
	}
	if err == nil {
		c.Map.Indices = known
	}
	return numbered, err
}

func (c *columns) grow(needed, wanted int) error {
	most := data.MaxWeights/linear.Hyperplanes(len(c.Classes)) - 1
	if needed > most {
		return fault.TooLarge(fault.Data, "%d classes of the %d features so far pass the limit of %d weights",
			len(c.Classes), needed, data.MaxWeights)
	}
	capacity := min(wanted, most, c.Map.Features)
	if err := c.take(c.WeightBytes(capacity - c.capacity)); err != nil {
		return err
	}
	c.capacity = capacity
	return nil
}

// number returns x with columns in place of its features. After a fault it returns no rows.
func (c *columns) number(x *linear.Matrix) (*linear.Matrix, error) {
	indices, _ := x.Compressed()
	var err error
	if !c.takeDirectly(x) {
		indices, err = c.of(indices)
	}
	if err != nil {
		return linear.NewSparseMatrix(c.capacity), err
	}
	return x.Reindexed(indices, c.capacity), nil
}

// takeDirectly makes the features of x their own columns, and reports whether it could. That spares a cache miss for
// each value, and is worth a weight for every feature below them if those are few and the rows come in bulk.
func (c *columns) takeDirectly(x *linear.Matrix) bool {
	const mostWeights = 5 << 19
	indices, starts := x.Compressed()
	if int(c.direct) != c.Map.Len() || c.direct == 0 && len(indices) < PartValues/4 {
		return false
	}
	highest := 0
	for _, end := range starts {
		if end > 0 { // A row's indices rise.
			highest = max(highest, int(indices[end-1]))
		}
	}
	if highest < int(c.direct) {
		return true
	}
	span := min(max(highest+1+highest/8, 2*int(c.direct)), c.Map.Features)
	if span*linear.Hyperplanes(len(c.Classes)) > mostWeights || c.grow(span, span) != nil {
		return false
	}
	c.direct, c.Map.Indices = int32(span), linear.InOrder(span)
	return true
}

// sort returns the map and a state of its weights, with the columns in the order of their features.
func (c *columns) sort(state train.State) (*feature.Map, train.State) {
	known := c.Map.Indices
	if c.direct > 0 && int(c.direct) == len(known) {
		return new(*c.Map), state
	}
	highest := int32(0)
	for _, j := range known {
		highest = max(highest, j)
	}
	ranks := linear.NewRanks(int(highest)+1, known)
	sorted := &feature.Map{Degree: 1, Features: c.Map.Features, Indices: ranks.Indices}
	return sorted, state.Renumber(ranks.Of(make([]int32, len(known)), known), sorted.Len())
}
