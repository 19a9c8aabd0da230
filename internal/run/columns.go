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
	pages    []*[pageSize]int32 // 1 more than the column of each feature; 0 if it has none
	capacity int                // the columns that weights have room for
	take     func(bytes float64) error
}

func newColumns(spec *Spec, take func(bytes float64) error) (*columns, error) {
	c := &columns{Spec: spec, capacity: spec.Map.Len(), take: take}
	known := spec.Map.Indices
	spec.Map.Indices = make([]int32, 0, len(known))
	_, err := c.of(known)
	return c, err
}

// of returns the column of each of some features.
func (c *columns) of(indices []int32) ([]int32, error) {
	numbered, known, pages := make([]int32, len(indices)), c.Map.Indices, 0
	for i, j := range indices {
		if missing := int(j/pageSize) + 1 - len(c.pages); missing > 0 {
			c.pages = append(c.pages, make([]*[pageSize]int32, missing)...)
		}
		page := c.pages[j/pageSize]
		if page == nil {
			page, pages = new([pageSize]int32), pages+1
			c.pages[j/pageSize] = page
		}
		if page[j%pageSize] == 0 {
			known = append(known, j)
			page[j%pageSize] = int32(len(known))
		}
		numbered[i] = page[j%pageSize] - 1
	}
	err := c.take(float64(4 * pageSize * pages))
	if err == nil && len(known) > c.capacity {
		err = c.grow(len(known))
	}
	if err == nil {
		c.Map.Indices = known
	}
	return numbered, err
}

func (c *columns) grow(needed int) error {
	most := data.MaxWeights/linear.Hyperplanes(len(c.Classes)) - 1
	if needed > most {
		return fault.TooLarge(fault.Data, "%d classes of the %d features so far pass the limit of %d weights",
			len(c.Classes), needed, data.MaxWeights)
	}
	capacity := min(2*needed, most, c.Map.Features)
	if err := c.take(c.WeightBytes(capacity - c.capacity)); err != nil {
		return err
	}
	c.capacity = capacity
	return nil
}

// number returns x with columns in place of its features. After a fault it returns no rows.
func (c *columns) number(x *linear.Matrix) (*linear.Matrix, error) {
	indices, _ := x.Compressed()
	numbered, err := c.of(indices)
	if err != nil {
		return linear.NewSparseMatrix(c.capacity), err
	}
	return x.Reindexed(numbered, c.capacity), nil
}

// sort returns the map and a state of its weights, with the columns in the order of their features.
func (c *columns) sort(state train.State) (*feature.Map, train.State) {
	known := c.Map.Indices
	ranks := linear.NewRanks(c.Map.Features, known)
	sorted := &feature.Map{Degree: 1, Features: c.Map.Features, Indices: ranks.Indices}
	return sorted, state.Renumber(ranks.Of(make([]int32, len(known)), known), sorted.Len())
}
