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

// reduce returns (high*2^64 + low) modulo the prime. 2^62 is 57 more than that, so what lies above 62 bits folds down.
func reduce(high, low uint64) uint64 {
	const mask, excess = 1<<62 - 1, 57
	carry, folded := bits.Mul64(high, 4*excess)
	sum := low&mask + folded&mask + (low>>62+folded>>62+4*carry)*excess
	if sum = sum&mask + sum>>62*excess; sum >= prime {
		sum -= prime
	}
	return sum
}

func multiply(a, b uint64) uint64 { return reduce(bits.Mul64(a, b)) }

// lessProduct returns a - b*c.
func lessProduct(a, b, c uint64) uint64 {
	high, low := bits.Mul64(prime-b, c)
	low, carry := bits.Add64(low, a, 0)
	return reduce(high+carry, low)
}

// wideDot returns a.b in three words, from the lowest.
func wideDot(a, b []uint64) (s0, s1, s2 uint64) {
	b = b[:len(a)]
	for i, v := range a {
		high, low := bits.Mul64(v, b[i])
		var carry uint64
		s0, carry = bits.Add64(s0, low, 0)
		s1, carry = bits.Add64(s1, high, carry)
		s2, _ = bits.Add64(s2, 0, carry)
	}
	return s0, s1, s2
}

// lessDot returns a - b.c.
func lessDot(a uint64, b, c []uint64) uint64 {
	s0, s1, s2 := wideDot(b, c)
	return reduce(0, a+prime-reduce(reduce(s2, s1), s0))
}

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
		b[i] = lessDot(b[i], f.lu[i][:i], b)
	}
	for i := len(b) - 1; i >= 0; i-- {
		b[i] = multiply(lessDot(b[i], f.lu[i][i+1:len(b)], b[i+1:]), f.lu[i][i])
	}
}

// Rank returns the rank of vectors modulo a large prime. That is never more than their
// true rank, and is less only by a rare chance.
func Rank(ctx context.Context, vectors [][]Number) (int, error) {
	f, err := factor(ctx, equations(vectors), len(vectors))
	return f.rank, err
}
