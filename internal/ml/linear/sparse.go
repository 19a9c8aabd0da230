package linear

import (
	"math"
	"math/bits"
	"slices"
)

// NewSparseMatrix returns an empty matrix that holds only the values that are not 0, in compressed sparse row form.
func NewSparseMatrix(features int) *Matrix {
	return &Matrix{features: features, starts: []int{0}, indices: []int32{}}
}

// Sparse reports whether the rows are sparse.
func (m *Matrix) Sparse() bool { return m.starts != nil }

// Clear removes all the rows of a sparse matrix, and keeps their memory for rows of so many features.
func (m *Matrix) Clear(features int) {
	*m = Matrix{features: features, values: m.values[:0], indices: m.indices[:0], starts: m.starts[:1]}
}

// ReserveValues makes room in a sparse matrix for capacity values in all.
func (m *Matrix) ReserveValues(capacity int) {
	if capacity > cap(m.values) {
		m.values = append(Allocate[float64](capacity)[:0], m.values...)
		m.indices = append(Allocate[int32](capacity)[:0], m.indices...)
	}
}

// AppendSparse is like Append, for a row whose values are in the order in which they are to be summed.
func (m *Matrix) AppendSparse(x Vector) (bad int) {
	// In bits less 1, a zero wraps round to the top, so one comparison passes every value that needs no more thought.
	zeros, limit := false, Magnitude(m.largest)
	for i, v := range x.Values {
		switch size := Magnitude(v); {
		case size-1 < limit:
		case size == 0:
			zeros = true
		case !Finite(v):
			return i
		default:
			limit, m.largest = size, math.Abs(v)
		}
	}
	if !zeros {
		m.indices, m.values = append(m.indices, x.Indices...), append(m.values, x.Values...)
	}
	for i := 0; zeros && i < len(x.Values); i++ {
		if x.Values[i] != 0 {
			m.indices, m.values = append(m.indices, x.Indices[i]), append(m.values, x.Values[i])
		}
	}
	m.starts, m.longest = append(m.starts, len(m.values)), max(m.longest, len(x.Values))
	return -1
}

// Compressed returns the indices of a sparse matrix's values, and where each row starts among them and the last ends.
func (m *Matrix) Compressed() (indices []int32, starts []int) { return m.indices, m.starts }

// Extremes returns the largest magnitude in a sparse matrix, and the most values in any of its rows.
func (m *Matrix) Extremes() (largest float64, longest int) { return m.largest, m.longest }

// RaiseLargest has Extremes give no less than size from now on.
func (m *Matrix) RaiseLargest(size float64) { m.largest = max(m.largest, size) }

// Reindexed returns a sparse matrix of so many features, with the same values at other indices.
func (m Matrix) Reindexed(indices []int32, features int) *Matrix {
	m.indices, m.features = indices, features
	return &m
}

// Renumber returns a copy of a sparse matrix with so many features, and each row as [Vector.Renumber] makes it.
func (m *Matrix) Renumber(positions []int32, features int) *Matrix {
	renumbered := NewSparseMatrix(features)
	renumbered.Reserve(m.Rows())
	renumbered.ReserveValues(len(m.values))
	var row Vector
	for i := range m.Rows() {
		row = m.Vector(i).Renumber(row, positions)
		renumbered.AppendSparse(row)
	}
	return renumbered
}

// Dense returns a sparse matrix with its zeros filled in, and a dense one as it is.
func (m *Matrix) Dense() *Matrix {
	if !m.Sparse() {
		return m
	}
	dense := NewMatrix(m.features, m.Rows())
	var row []float64
	for i := range m.Rows() {
		row = m.Vector(i).Dense(row, dense.features)
		dense.Append(row)
	}
	return dense
}

// Ranks numbers the different indices in some lists, in rising order. It takes under two bits for each feature.
type Ranks struct {
	Indices []int32 // each once
	occurs  []uint64
	before  []int32 // the indices below each word of occurs
}

// NewRanks takes lists of indices from 0 up to features. If they are all empty it counts 0 as one, since a row needs
// a feature.
func NewRanks(features int, lists ...[]int32) *Ranks {
	r := &Ranks{occurs: make([]uint64, features/64+1), before: make([]int32, features/64+2)}
	for _, list := range lists {
		for _, j := range list {
			r.occurs[j>>6] |= 1 << (j & 63)
		}
	}
	if !slices.ContainsFunc(lists, func(list []int32) bool { return len(list) > 0 }) {
		r.occurs[0] = 1
	}
	for i, word := range r.occurs {
		r.before[i+1] = r.before[i] + int32(bits.OnesCount64(word))
	}
	r.Indices = slices.Grow([]int32{}, int(r.before[len(r.occurs)]))
	for i, word := range r.occurs {
		for ; word != 0; word &= word - 1 {
			r.Indices = append(r.Indices, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return r
}

// Of returns the place in Indices of each of list, written to into, which is as long and may be list itself.
func (r *Ranks) Of(into, list []int32) []int32 {
	for i, j := range list {
		into[i] = r.before[j>>6] + int32(bits.OnesCount64(r.occurs[j>>6]&(1<<(j&63)-1)))
	}
	return into
}
