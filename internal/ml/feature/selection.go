package feature

import (
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Selection takes the rows of a set to the inputs of a map.
type Selection struct {
	positions []int32 // of each of the set's columns among the inputs, or -1; nil if they are just those
	inputs    int
}

// Select finds the inputs in the rows of set: by name if it has names of its own, and otherwise by position.
func (m *Map) Select(set *data.Set) (s Selection, err error) {
	s.inputs = len(m.Inputs) + len(m.Indices)
	features := m.Width()
	switch {
	case set.Named && !m.Wide():
		s.positions, err = byName(m.Inputs, set.FeatureNames)
	case m.Wide() && (set.Named || !set.X.Sparse()):
		err = fault.Invalid("", "the model is wide, so it takes sparse rows without names")
	case set.Features != features && !set.Open && features != data.MaxSparseFeatures:
		err = fault.Invalid("", "the rows have %d features, but the model has %d", set.Features, features)
	case m.Wide() && (set.Indices == nil || !slices.Equal(m.Indices, set.Indices)):
		s.positions = Positions(IndicesOf(set), m.Indices)
	case !m.Wide() && set.Features != features:
		s.positions = Positions(IndicesOf(set), linear.InOrder(features))
	}
	return s, err
}

// IndicesOf returns the feature that each column of a set's matrix holds.
func IndicesOf(set *data.Set) []int32 {
	if set.Indices != nil {
		return set.Indices
	}
	return linear.InOrder(set.Features)
}

// Positions returns where each of some rising indices is among others, or -1.
func Positions(indices, among []int32) []int32 {
	positions, k := slices.Repeat([]int32{-1}, len(indices)), 0
	for i, j := range indices {
		if k < len(among) && among[k] <= j {
			// Each of among is at least 1 more than the one before.
			ahead, found := slices.BinarySearch(among[k:min(len(among), k+int(j-among[k])+1)], j)
			if k += ahead; found {
				positions[i] = int32(k)
			}
		}
	}
	return positions
}

func byName(inputs, names []string) ([]int32, error) {
	if slices.Equal(inputs, names) {
		return nil, nil
	}
	positions, columns := slices.Repeat([]int32{-1}, len(names)), map[string]int{}
	for j, name := range names {
		columns[name] = j
	}
	for k, name := range inputs {
		j, found := columns[name]
		if !found {
			return nil, fault.Invalid("", "the model's feature %s is missing; there are %s", fault.Quote(name), fault.QuoteList(names))
		}
		positions[j] = int32(k)
	}
	return positions, nil
}

// Copies reports whether Matrix makes a new one.
func (s Selection) Copies() bool { return s.positions != nil }

// Row returns the inputs in a row, which are valid until the next call with the same memory.
func (s Selection) Row(memory *linear.Vector, row linear.Vector) linear.Vector {
	switch {
	case s.positions == nil:
		return row
	case row.Indices != nil:
		*memory = row.Renumber(*memory, s.positions)
	default:
		memory.Values = slices.Grow(memory.Values[:0], s.inputs)[:s.inputs]
		for j, position := range s.positions {
			if position >= 0 {
				memory.Values[position] = row.Values[j]
			}
		}
	}
	return *memory
}

// Matrix returns the inputs in all the rows of x.
func (s Selection) Matrix(x *linear.Matrix) *linear.Matrix {
	if s.positions == nil {
		return x
	} else if x.Sparse() {
		return x.Renumber(s.positions, s.inputs)
	}
	selected := linear.NewMatrix(s.inputs, x.Rows())
	var memory linear.Vector
	for i := range x.Rows() {
		selected.Append(s.Row(&memory, x.Vector(i)).Values)
	}
	return selected
}
