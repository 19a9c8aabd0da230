package exact

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
)

// maxWork is the most that Dependence takes on: about 400 features of ordinary numbers.
const maxWork = 4e8

// Dependence returns integers, not all zero, with which vectors add up to zero. It
// returns nil if it finds none, or if the vectors are too many.
//
// It is Dixon's method: solve modulo a prime, lift the solution one digit at a time, and
// recover the fractions. Whatever that gives is then put back into every equation.
func Dependence(ctx context.Context, vectors [][]Number) ([]big.Int, error) {
	rows := equations(vectors)
	f, err := factor(ctx, rows, len(vectors))
	if err != nil || f.independent == len(vectors) {
		return nil, err
	}
	// Vector n gets the coefficient 1, and those before it are the unknowns. By Cramer's
	// rule and Hadamard's bound, no numerator or denominator has more than size bits.
	n, size := f.independent, 1
	for _, row := range rows[:n] {
		widest := 0
		for j := range n + 1 {
			widest = max(widest, row[j].BitLen())
		}
		size += widest + (bits.Len(uint(n))+1)/2
	}
	// Indicator columns give small coefficients, which a few digits find however many the vectors are.
	const small = 120
	if size > 16*small {
		if coefficients, err := solveWithin(ctx, rows, f, len(vectors), small); coefficients != nil || err != nil {
			return coefficients, err
		}
	}
	return solveWithin(ctx, rows, f, len(vectors), size)
}

// solveWithin returns a coefficient for each of the vectors, or nil unless they are fractions of at most size bits.
func solveWithin(ctx context.Context, rows [][]big.Int, f factors, vectors, size int) ([]big.Int, error) {
	n, digits := f.independent, (2*size+1)/61+1
	if float64(digits)*float64(n*n+n*size/64) > maxWork {
		return nil, nil
	}
	x, modulus, err := liftSolution(ctx, rows[:n], f, digits)
	if err != nil {
		return nil, err
	}
	coefficients := make([]big.Int, vectors)
	if !clearDenominators(coefficients, x, modulus, size) || !solves(rows, coefficients) {
		return nil, nil
	}
	return coefficients, nil
}

// limbs is a row of integers, each raised by 2^offset so that none is negative, as one list for each of their words.
type limbs struct {
	words  [][]uint64
	offset uint
}

func limbsOf(row []big.Int) (l limbs) {
	for j := range row {
		l.offset = max(l.offset, uint(row[j].BitLen()))
	}
	l.words = make([][]uint64, l.offset/64+1)
	raise, raised, bytes := new(big.Int).Lsh(big.NewInt(1), l.offset), new(big.Int), make([]byte, 8*len(l.words))
	for j := range row {
		raised.Add(&row[j], raise).FillBytes(bytes)
		for k := range l.words {
			l.words[k] = append(l.words[k], binary.BigEndian.Uint64(bytes[len(bytes)-8*(k+1):]))
		}
	}
	return l
}

// subtractDot takes from rest the product of the row with digits, whose sum is total.
func (l limbs) subtractDot(rest *big.Int, digits []uint64, total, scratch *big.Int) {
	var bytes [24]byte
	for k, words := range l.words {
		s0, s1, s2 := wideDot(words, digits)
		binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(bytes[:0], s2), s1), s0)
		rest.Sub(rest, scratch.Lsh(scratch.SetBytes(bytes[:]), uint(64*k)))
	}
	rest.Add(rest, scratch.Lsh(total, l.offset))
}

// liftSolution returns x with rows * (x, 1) = 0, modulo prime^digits.
func liftSolution(ctx context.Context, rows [][]big.Int, f factors, digits int) (x []big.Int, modulus *big.Int, err error) {
	n := len(rows)
	rest, matrix, found := make([]big.Int, n), make([]limbs, n), make([][]uint64, digits)
	for i := range rest {
		rest[i].Neg(&rows[i][n])
		matrix[i] = limbsOf(rows[i][:n])
	}
	var scratch, total big.Int
	var pacer pace.Pacer
	for k := 0; k < digits && err == nil; k++ {
		digit := make([]uint64, n)
		for i := range digit {
			digit[i] = scratch.Mod(&rest[i], bigPrime).Uint64()
		}
		f.solve(digit)
		found[k] = digit
		total.SetInt64(0)
		for _, d := range digit {
			total.Add(&total, scratch.SetUint64(d))
		}
		err = cmp.Or(pacer.Step(ctx, 16*n*n), inParts(ctx, n, func(i int, scratch *big.Int) {
			matrix[i].subtractDot(&rest[i], digit, &total, scratch)
			rest[i].Quo(&rest[i], bigPrime)
		}))
	}
	if err != nil {
		return nil, nil, err
	}
	x = make([]big.Int, n)
	err = inParts(ctx, n, func(j int, scratch *big.Int) {
		for _, digit := range slices.Backward(found) {
			x[j].Add(x[j].Mul(&x[j], bigPrime), scratch.SetUint64(digit[j]))
		}
	})
	return x, new(big.Int).Exp(bigPrime, big.NewInt(int64(digits)), nil), err
}

// inParts calls job for 0 to n-1, on the spare cores if those are many.
func inParts(ctx context.Context, n int, job func(i int, scratch *big.Int)) error {
	const size = 100
	parts := max(1, n/size)
	return pace.Each(ctx, parts, parts, func(part int) error {
		var scratch big.Int
		for i := part * n / parts; i < (part+1)*n/parts; i++ {
			job(i, &scratch)
		}
		return nil
	})
}

// clearDenominators writes (x, 1) times the common denominator of the fractions, of at
// most size bits, that x stands for. It reports whether that denominator is as small.
func clearDenominators(into, x []big.Int, modulus *big.Int, size int) bool {
	common, half := into[len(x)].SetInt64(1), new(big.Int).Rsh(modulus, 1)
	for j := range x {
		n := &into[j]
		for again := false; ; again = true {
			if n.Mod(n.Mul(&x[j], common), modulus); n.Cmp(half) > 0 {
				n.Sub(n, modulus)
			}
			if again || n.BitLen() <= size {
				break
			}
			more := denominator(n, modulus, size)
			if common.Mul(common, more); common.BitLen() > size {
				return false
			}
			for earlier := range into[:j] {
				into[earlier].Mul(&into[earlier], more)
			}
		}
	}
	return true
}

// denominator runs Euclid's algorithm, which keeps r = t*n, until r is small.
func denominator(n, modulus *big.Int, size int) *big.Int {
	r, nextR := new(big.Int).Set(modulus), new(big.Int).Abs(n)
	t, nextT := new(big.Int), big.NewInt(1)
	var q, product big.Int
	for nextR.BitLen() > size {
		q.QuoRem(r, nextR, r)
		t.Sub(t, product.Mul(&q, nextT))
		r, nextR, t, nextT = nextR, r, nextT, t
	}
	return nextT.Abs(nextT)
}

func solves(rows [][]big.Int, x []big.Int) bool {
	return !slices.ContainsFunc(rows, func(row []big.Int) bool { return dot(row, x).Sign() != 0 })
}
