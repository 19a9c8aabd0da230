package exact

import (
	"context"
	"math/big"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
)

// Alternative is the side of Gordan's theorem that holds for some vectors. With neither side, the work ran out.
type Alternative struct {
	// Coefficients are not negative and not all zero, and make the vectors add up to zero.
	Coefficients []big.Int
	// Normal is rounded from one whose product with every vector is positive.
	Normal []float64
	Work   int64 // in products of machine words, with an allowance for overhead
}

// Gordan finds which side holds. It looks at the likely vectors first, which are given by their indices.
//
// It is the first phase of the revised simplex method, for the equations sum of u[i]*(vectors[i], 1) = (0, 1)
// with u >= 0. It starts with an artificial variable for each equation, and minimizes their sum.
func Gordan(ctx context.Context, vectors [][]Number, likely []int) (Alternative, error) {
	const mostWork = 3e9
	s, pool := newSimplex(vectors), slices.Clone(likely)
	all := make([]int, len(vectors))
	for i := range all {
		all[i] = i
	}
	for s.prices[len(s.prices)-1].Sign() > 0 {
		entering, err := s.steepest(ctx, pool)
		if err == nil && entering < 0 {
			entering, err = s.steepest(ctx, all)
			pool = append(pool, entering)
		}
		if err == nil && entering < 0 {
			return Alternative{Normal: s.normal(), Work: s.work}, nil
		}
		if err == nil {
			err = s.enter(ctx, entering)
		}
		if err != nil || s.work > mostWork {
			return Alternative{Work: s.work}, err
		}
	}
	coefficients := make([]big.Int, len(vectors))
	for r, i := range s.basis {
		if i >= 0 {
			coefficients[i].Set(&s.inverse[r][len(s.basis)-1])
		}
	}
	return Alternative{Coefficients: coefficients, Work: s.work}, nil
}

// simplex keeps every fraction as its numerator over one denominator, the determinant of the basis.
type simplex struct {
	columns     [][]big.Int // (vectors[i], 1), each coordinate in its own unit
	units       []unit
	basis       []int       // a vector for each equation, or -1 for its artificial variable
	inverse     [][]big.Int // of the basis; its last column is the solution
	prices      []big.Int   // the dual solution; its last entry is the sum of the artificial variables
	determinant *big.Int
	work        int64
	pacer       pace.Pacer
}

func newSimplex(vectors [][]Number) *simplex {
	m := len(vectors[0]) + 1
	s := &simplex{basis: slices.Repeat([]int{-1}, m), prices: make([]big.Int, m), determinant: big.NewInt(1)}
	for range vectors {
		s.columns = append(s.columns, make([]big.Int, m))
		s.columns[len(s.columns)-1][m-1].SetInt64(1)
	}
	for j := range m - 1 {
		whole, u := integers(coordinate(vectors, j))
		for i := range whole {
			s.columns[i][j].Set(&whole[i])
		}
		s.units = append(s.units, u)
	}
	for j := range m {
		s.inverse = append(s.inverse, make([]big.Int, m))
		s.inverse[j][j].SetInt64(1)
		s.prices[j].SetInt64(1)
	}
	return s
}

// spend records the work of some products, each of the determinant's size by a number that is words long.
func (s *simplex) spend(ctx context.Context, products, words int) error {
	work := int64(products) * int64(32+(s.determinant.BitLen()/64+1)*words)
	s.work += work
	return s.pacer.Step(ctx, int(min(work, 1<<30)))
}

func dot(a, b []big.Int) *big.Int {
	var sum, product big.Int
	for j := range a {
		sum.Add(&sum, product.Mul(&a[j], &b[j]))
	}
	return &sum
}

// steepest returns the one of some vectors that lowers the sum fastest, or -1 if none lowers it.
func (s *simplex) steepest(ctx context.Context, some []int) (int, error) {
	best, most := -1, new(big.Int)
	for _, i := range some {
		if err := s.spend(ctx, len(s.prices), 2); err != nil {
			return -1, err
		}
		if gain := dot(s.prices, s.columns[i]); gain.Cmp(most) > 0 {
			best, most = i, gain
		}
	}
	return best, nil
}

// enter brings vector i into the basis. Each new numerator is a determinant, so the division leaves nothing over.
func (s *simplex) enter(ctx context.Context, i int) error {
	rows := append(slices.Clip(s.inverse), s.prices)
	column, leaving := make([]*big.Int, len(rows)), -1
	for r, row := range rows {
		column[r] = dot(row, s.columns[i])
		if r < len(s.basis) && column[r].Sign() > 0 && (leaving < 0 || s.leavesBefore(r, leaving, column)) {
			leaving = r
		}
	}
	var a, b big.Int
	for r, row := range rows {
		if err := s.spend(ctx, 4*len(row), s.determinant.BitLen()/64+1); err != nil {
			return err
		}
		for j := 0; j < len(row) && r != leaving; j++ {
			a.Sub(a.Mul(&row[j], column[leaving]), b.Mul(&rows[leaving][j], column[r]))
			row[j].Quo(&a, s.determinant)
		}
	}
	s.basis[leaving], s.determinant = i, column[leaving]
	return nil
}

// leavesBefore is the ratio test. It breaks ties by the other columns of the inverse, which prevents cycles.
func (s *simplex) leavesBefore(r, other int, column []*big.Int) bool {
	var a, b big.Int
	for j := range slices.Backward(s.basis) {
		if order := a.Mul(&s.inverse[r][j], column[other]).Cmp(b.Mul(&s.inverse[other][j], column[r])); order != 0 {
			return order < 0
		}
	}
	return false
}

// normal returns the negated prices in the vectors' own units, with the largest near 1. At the optimum,
// prices.(v, 1) <= 0 for each vector v, and the last price is positive.
func (s *simplex) normal() []float64 {
	values := make([]*big.Float, len(s.units))
	for j, u := range s.units {
		values[j] = u.divide(&s.prices[j])
		values[j].Neg(values[j])
	}
	return Normalized(values)
}
