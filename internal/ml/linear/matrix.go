package linear

import (
	"math"
	"slices"
)

// Matrix is rows of finite features, one after another in memory. Once it is
// filled, any number of goroutines may read it.
type Matrix struct {
	// Gaps lets dense rows have NaN, as the cells of a table do. Nothing can be scored until those are filled.
	Gaps bool

	gapped          []bool // whether each column has had one
	values          []float64
	features        int
	lowest, highest []float64 // in each column of dense rows

	// Of sparse rows: where each starts in values, the feature of each value, and the [Matrix.Extremes].
	starts  []int
	indices []int32
	largest float64
	longest int
}

// NewMatrix returns an empty matrix with room for capacity rows.
func NewMatrix(features, capacity int) *Matrix {
	return &Matrix{
		values:   denseRoom(features * capacity),
		features: features,
		gapped:   make([]bool, features),
		lowest:   slices.Repeat([]float64{math.MaxFloat64}, features),
		highest:  slices.Repeat([]float64{-math.MaxFloat64}, features),
	}
}

// denseRoom returns room for n values. Behind it are a few more, so that a vector can be read from any of them.
func denseRoom(n int) []float64 {
	const widestVector = 8
	return Allocate[float64](n + widestVector)[:0:n]
}

// Reserve makes room for capacity rows in all.
func (m *Matrix) Reserve(capacity int) {
	if m.Sparse() {
		m.starts = slices.Grow(m.starts, max(0, capacity-m.Rows()))
	} else if size := m.features * capacity; size > cap(m.values) {
		m.values = append(denseRoom(size), m.values...)
	}
}

// Append copies x in as a new row and returns -1. If a value is not finite, it
// adds no row and returns that value's index.
func (m *Matrix) Append(x []float64) (bad int) {
	if len(x) != m.features {
		panic("linear: row of the wrong length")
	}
	lowest, highest := m.lowest[:len(x)], m.highest[:len(x)]
	for j, v := range x {
		if !(lowest[j] <= v && v <= highest[j]) {
			if m.Gaps && math.IsNaN(v) {
				m.gapped[j] = true
				continue
			} else if !Finite(v) {
				return j
			}
			lowest[j], highest[j] = min(lowest[j], v), max(highest[j], v)
		}
	}
	if len(m.values) == cap(m.values) {
		m.Reserve(m.Rows() + m.Rows()/4 + 1)
	}
	m.values = append(m.values, x...)
	return -1
}

// Parts divides the room of an empty dense matrix among empty ones of so many rows, which can be filled at the same time.
func (m *Matrix) Parts(rows int) (parts []*Matrix) {
	for room := range slices.Chunk(m.values[:cap(m.values)], rows*m.features) {
		part := NewMatrix(m.features, 0)
		part.values, parts = room[:0], append(parts, part)
	}
	return parts
}

// Join gives the matrix the rows of its parts, up to the end of the first that is not full.
func (m *Matrix) Join(parts []*Matrix) {
	for _, part := range parts {
		m.values = m.values[:len(m.values)+len(part.values)]
		for j := range m.lowest {
			m.lowest[j], m.highest[j] = min(m.lowest[j], part.lowest[j]), max(m.highest[j], part.highest[j])
		}
		if len(part.values) < cap(part.values) {
			return
		}
	}
}

// NewFullMatrix returns so many dense rows of zeros, for its maker to write over. It gives sizes as the magnitudes of its
// columns.
func NewFullMatrix(rows int, sizes []float64) *Matrix {
	m := NewMatrix(len(sizes), rows)
	m.values = m.values[:cap(m.values)]
	for j, size := range sizes {
		m.lowest[j], m.highest[j] = -size, size
	}
	return m
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int {
	if m.Sparse() {
		return len(m.starts) - 1
	}
	return len(m.values) / m.features
}

// Features returns the length of a row.
func (m *Matrix) Features() int { return m.features }

// Row returns row i of a dense matrix, which the caller must not change.
func (m *Matrix) Row(i int) []float64 { return m.values[i*m.features:][:m.features] }

// Vector returns row i, which the caller must not change.
func (m *Matrix) Vector(i int) Vector {
	if !m.Sparse() {
		return Vector{Values: m.Row(i)}
	}
	return Vector{m.indices[m.starts[i]:m.starts[i+1]], m.values[m.starts[i]:m.starts[i+1]]}
}

// RowLength returns the mean number of values that a row holds.
func (m *Matrix) RowLength() int { return len(m.values) / max(1, m.Rows()) }

// Values returns all the rows, which the caller must not change.
func (m *Matrix) Values() []float64 { return m.values }

// Ranges returns the least and the greatest value in each column, which the caller must not change. Sparse rows take a
// pass, and count as having a 0.
func (m *Matrix) Ranges() (lowest, highest []float64) {
	if !m.Sparse() {
		return m.lowest, m.highest
	}
	lowest, highest = make([]float64, m.features), make([]float64, m.features)
	for i, j := range m.indices {
		lowest[j], highest[j] = min(lowest[j], m.values[i]), max(highest[j], m.values[i])
	}
	return lowest, highest
}

// HasGap reports whether column j of a dense matrix has a NaN.
func (m *Matrix) HasGap(j int) bool { return m.gapped[j] }

// MaxAbs returns a new row with the largest magnitude in each column.
func (m *Matrix) MaxAbs() []float64 {
	lowest, highest := m.Ranges()
	row := make([]float64, m.features)
	for j := range lowest {
		row[j] = max(0, -lowest[j], highest[j])
	}
	return row
}

// InOrder returns the rows 0 to n-1.
func InOrder(n int) []int32 {
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	return order
}
