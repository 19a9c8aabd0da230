package exact

import (
	"context"
	"math/big"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
)

// prime is the greatest below 2^62.
const prime = 1<<62 - 57

var bigPrime = new(big.Int).SetUint64(prime)

func multiply(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	_, rest := bits.Div64(high, low, prime)
	return rest
}

// lessProduct returns a - b*c.
func lessProduct(a, b, c uint64) uint64 { return (a + prime - multiply(b, c)) % prime }

func invert(a uint64) uint64 {
	// Euclid's algorithm keeps r = t*a.
	r, nextR, t, nextT := int64(prime), int64(a), int64(0), int64(1)
	for nextR != 0 {
		q := r / nextR
		r, nextR, t, nextT = nextR, r-q*nextR, nextT, t-q*nextT
	}
	return uint64(t+prime) % prime
}

// equations returns a row of integers for each coordinate of vectors that is not zero
// throughout: the vectors' values in it, each as a multiple of one unit.
func equations(vectors [][]Number) [][]big.Int {
	var rows [][]big.Int
	for j := range vectors[0] {
		if row, _ := integers(coordinate(vectors, j)); row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func coordinate(vectors [][]Number, j int) []Number {
	values := make([]Number, len(vectors))
	for i, v := range vectors {
		values[i] = v[j]
	}
	return values
}

// factors is an LU factorization modulo the prime.
type factors struct {
	lu   [][]uint64 // with the inverse of each pivot in its place
	rank int
	// independent counts the columns before the first that depends on earlier ones.
	independent int
}

// factor eliminates, and puts the equations in the order of their pivots.
func factor(ctx context.Context, rows [][]big.Int, columns int) (factors, error) {
	f := factors{lu: make([][]uint64, len(rows)), independent: columns}
	var rest big.Int
	for i, row := range rows {
		f.lu[i] = make([]uint64, columns)
		for j := range row {
			f.lu[i][j] = rest.Mod(&row[j], bigPrime).Uint64()
		}
	}
	var pacer pace.Pacer
	for j := range columns {
		if err := pacer.Step(ctx, 16*len(rows)*columns); err != nil {
			return f, err
		}
		k := f.rank
		i := k + slices.IndexFunc(f.lu[k:], func(row []uint64) bool { return row[j] != 0 })
		if i < k {
			f.independent = min(f.independent, j)
			continue
		}
		rows[k], rows[i], f.lu[k], f.lu[i] = rows[i], rows[k], f.lu[i], f.lu[k]
		pivot := f.lu[k]
		pivot[j] = invert(pivot[j])
		for _, row := range f.lu[k+1:] {
			row[j] = multiply(row[j], pivot[j])
			for c := j + 1; c < columns && row[j] != 0; c++ {
				row[c] = lessProduct(row[c], row[j], pivot[c])
			}
		}
		f.rank++
	}
	return f, nil
}

// solve overwrites b with the solution of the first len(b) equations in as many unknowns.
func (f factors) solve(b []uint64) {
	for i := range b {
		for j, l := range f.lu[i][:i] {
			b[i] = lessProduct(b[i], l, b[j])
		}
	}
	for i := len(b) - 1; i >= 0; i-- {
		for j := i + 1; j < len(b); j++ {
			b[i] = lessProduct(b[i], f.lu[i][j], b[j])
		}
		b[i] = multiply(b[i], f.lu[i][i])
	}
}

// Rank returns the rank of vectors modulo a large prime. That is never more than their
// true rank, and is less only by a rare chance.
func Rank(ctx context.Context, vectors [][]Number) (int, error) {
	f, err := factor(ctx, equations(vectors), len(vectors))
	return f.rank, err
}
