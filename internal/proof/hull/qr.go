package hull

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// qr is the thin factorization Q*R of the active columns, kept up as they come and go.
// The target f is the last unit vector, so Q'*f is the last entry of each of Q's columns.
type qr struct {
	// The columns of each. Those past their length are spare memory.
	q, r [][]float64
}

func (f *qr) reset() { f.q, f.r = f.q[:0], f.r[:0] }

// spare returns the memory behind the last of columns, emptied.
func spare(columns [][]float64) []float64 {
	if len(columns) == cap(columns) {
		return nil
	}
	return columns[:len(columns)+1][len(columns)][:0]
}

// push adds a column, unless the others span it to within rounding.
func (f *qr) push(column []float64) bool {
	q, r := append(spare(f.q), column...), append(spare(f.r), make([]float64, len(f.q)+1)...)
	size := length(q)
	rest := f.project(q, r)
	if rest < size/8 {
		rest = f.project(q, r) // So much has cancelled that what is left is not orthogonal.
	}
	if len(f.q) == len(column) || rest <= size*noise/16 {
		return false
	}
	floats.Scale(1/rest, q)
	r[len(f.q)] = rest
	f.q, f.r = append(f.q, q), append(f.r, r)
	return true
}

// project takes from v its part along each column of Q, adds those parts to along unless
// it is nil, and returns the length that is left.
func (f *qr) project(v, along []float64) float64 {
	for i, q := range f.q {
		part := floats.Dot(q, v)
		floats.AddScaled(v, -part, q)
		if along != nil {
			along[i] += part
		}
	}
	return length(v)
}

func length(v []float64) float64 { return math.Sqrt(floats.Dot(v, v)) }

// remove takes out column i, and rotates R back into a triangle.
func (f *qr) remove(i int) {
	last, removed := len(f.r)-1, f.r[i]
	copy(f.r[i:], f.r[i+1:])
	f.r[last] = removed
	vector := func(v []float64) blas64.Vector { return blas64.Vector{N: len(v), Inc: 1, Data: v} }
	for j := i; j < last; j++ {
		c, s, _, _ := blas64.Rotg(f.r[j][j], f.r[j][j+1])
		for _, r := range f.r[j:last] {
			r[j], r[j+1] = c*r[j]+s*r[j+1], c*r[j+1]-s*r[j]
		}
		f.r[j] = f.r[j][:j+1]
		blas64.Rot(vector(f.q[j]), vector(f.q[j+1]), c, s)
	}
	f.q, f.r = f.q[:last], f.r[:last]
}

// solve overwrites u with the coefficients that bring the columns nearest to f.
func (f *qr) solve(u []float64) []float64 {
	u = u[:0]
	for _, q := range f.q {
		u = append(u, q[len(q)-1])
	}
	for j, r := range slices.Backward(f.r) {
		u[j] /= r[j]
		floats.AddScaled(u[:j], -u[j], r[:j])
	}
	return u
}

// residual overwrites v with the part of f that the columns do not span, and returns its
// length.
func (f *qr) residual(v []float64) float64 {
	clear(v)
	v[len(v)-1] = 1
	for _, q := range f.q {
		floats.AddScaled(v, -q[len(q)-1], q)
	}
	if size := length(v); size > 1.0/64 {
		return size
	}
	// Projecting again makes a short residual right in proportion to its own length.
	// Without that, margins below 1e-8 would be lost.
	return f.project(v, nil)
}
