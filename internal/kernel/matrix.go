package kernel

import "math"

// Matrix is rows of finite features, one after another in memory. Once it is
// filled, any number of goroutines may read it.
type Matrix struct {
	values   []float64
	features int
	reach    []float64 // the largest magnitude in each column; padded
}

// NewMatrix returns an empty matrix with room for capacity rows.
func NewMatrix(features, capacity int) *Matrix {
	return &Matrix{
		values:   allocate[float64](features * capacity)[:0],
		features: features,
		reach:    padded(features),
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
	for j, v := range x {
		if size := math.Abs(v); !(size <= m.reach[j]) {
			if !Finite(v) {
				return j
			}
			m.reach[j] = size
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
func (m *Matrix) Row(i int) []float64 {
	return m.values[i*m.features : (i+1)*m.features : len(m.values)]
}

// padded returns n zeros, with more zeros behind them up to a whole number of
// the widest vectors, so that assembly needs no mask to read or write them.
func padded(n int) []float64 {
	const widest = 8
	return make([]float64, n, (n+widest-1)/widest*widest)
}
