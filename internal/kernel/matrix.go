package kernel

import (
	"math"
	"slices"
)

// Matrix is rows of finite features, one after another in memory. Once it is
// filled, any number of goroutines may read it.
type Matrix struct {
	values          []float64
	features        int
	reach           []float64 // the largest magnitude in each column; padded
	lowest, highest []float64 // in each column
}

// NewMatrix returns an empty matrix with room for capacity rows.
func NewMatrix(features, capacity int) *Matrix {
	return &Matrix{
		values:   allocate[float64](features * capacity)[:0],
		features: features,
		reach:    padded(features),
		lowest:   slices.Repeat([]float64{math.MaxFloat64}, features),
		highest:  slices.Repeat([]float64{-math.MaxFloat64}, features),
	}
}

// Reserve makes room for capacity rows in all.
func (m *Matrix) Reserve(capacity int) {
	if size := m.features * capacity; size > cap(m.values) {
		m.values = append(allocate[float64](size)[:0], m.values...)
	}
}

// Append copies x in as a new row and returns -1. If a value is not finite, it
// adds no row and returns that value's index.
func (m *Matrix) Append(x []float64) (bad int) {
	if len(x) != m.features {
		panic("kernel: row of the wrong length")
	}
	lowest, highest := m.lowest[:len(x)], m.highest[:len(x)]
	for j, v := range x {
		if !(lowest[j] <= v && v <= highest[j]) {
			if !Finite(v) {
				return j
			}
			lowest[j], highest[j], m.reach[j] = min(lowest[j], v), max(highest[j], v), max(m.reach[j], math.Abs(v))
		}
	}
	m.values = append(m.values, x...)
	return -1
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return len(m.values) / m.features }

// Features returns the length of a row.
func (m *Matrix) Features() int { return m.features }

// Reach returns the largest magnitude in each column, which the caller must not change.
func (m *Matrix) Reach() []float64 { return m.reach }

// Row returns row i, which the caller must not change.
func (m *Matrix) Row(i int) []float64 {
	return m.values[i*m.features : (i+1)*m.features : len(m.values)]
}

// padded returns n zeros, with more zeros behind them up to a whole number of
// the widest vectors, so that assembly needs no mask to read or write them.
func padded(n int) []float64 {
	const widest = 8
	return make([]float64, n, (n+widest-1)/widest*widest)
}
