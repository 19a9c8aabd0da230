package linear

import (
	"math"
	"slices"
)

// Matrix is rows of finite features, one after another in memory. Once it is
// filled, any number of goroutines may read it.
type Matrix struct {
	values          []float64
	features        int
	lowest, highest []float64 // in each column
}

// NewMatrix returns an empty matrix with room for capacity rows.
func NewMatrix(features, capacity int) *Matrix {
	return &Matrix{
		values:   Allocate[float64](features * capacity)[:0],
		features: features,
		lowest:   slices.Repeat([]float64{math.MaxFloat64}, features),
		highest:  slices.Repeat([]float64{-math.MaxFloat64}, features),
	}
}

// Reserve makes room for capacity rows in all.
func (m *Matrix) Reserve(capacity int) {
	if size := m.features * capacity; size > cap(m.values) {
		m.values = append(Allocate[float64](size)[:0], m.values...)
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
			if !Finite(v) {
				return j
			}
			lowest[j], highest[j] = min(lowest[j], v), max(highest[j], v)
		}
	}
	m.values = append(m.values, x...)
	return -1
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return len(m.values) / m.features }

// Features returns the length of a row.
func (m *Matrix) Features() int { return m.features }

// Row returns row i, which the caller must not change.
func (m *Matrix) Row(i int) []float64 { return m.values[i*m.features:][:m.features] }

// Values returns all the rows, which the caller must not change.
func (m *Matrix) Values() []float64 { return m.values }

// Range returns the least and the greatest value in column j.
func (m *Matrix) Range(j int) (lowest, highest float64) { return m.lowest[j], m.highest[j] }

// MaxAbs returns a new row with the largest magnitude in each column.
func (m *Matrix) MaxAbs() []float64 {
	row := make([]float64, m.features)
	for j := range row {
		row[j] = max(0, -m.lowest[j], m.highest[j])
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
