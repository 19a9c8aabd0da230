package feature

import (
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Shift carries a polynomial between the monomials of x and those of x - Centre.
type Shift struct {
	about  Map // whose Centre is the shift
	chains []chain
}

// chain is the monomials m, m*x, m*x^2 and so on, for an input x that is no factor of m.
type chain struct {
	input     int
	monomials []int
}

// constant stands for the monomial 1, whose weight is the bias.
const constant = -1

// MaxShiftDegree bounds the degree of a [Shift], whose work grows as its square.
const MaxShiftDegree = 32

// Shift returns the shift of the inputs by centre.
func (m *Map) Shift(centre []float64) *Shift {
	inputs := len(m.Inputs)
	times := map[Product]int{}
	for j := range inputs {
		times[Product{constant, j}] = j
	}
	for i, p := range m.Products {
		times[p] = inputs + i
	}
	// Products has a monomial times x only if x is not before its last factor. Otherwise it is (rest*x)*last.
	for monomial := range m.Names {
		rest, last := constant, monomial
		if monomial >= inputs {
			rest, last = m.Products[monomial-inputs].Monomial, m.Products[monomial-inputs].Input
		}
		if _, extended := times[Product{monomial, last}]; !extended {
			break // All from here on have the full degree.
		}
		for j := range last {
			times[Product{monomial, j}] = times[Product{times[Product{rest, j}], last}]
		}
	}
	s := &Shift{about: Map{Centre: centre, Products: m.Products}}
	for j := range inputs {
		chained := map[int]bool{}
		for monomial := constant; times[Product{monomial, j}] > 0 || monomial == constant; monomial++ {
			if chained[monomial] {
				continue
			}
			monomials := []int{monomial}
			for next, ok := times[Product{monomial, j}]; ok; next, ok = times[Product{next, j}] {
				monomials, chained[next] = append(monomials, next), true
			}
			s.chains = append(s.chains, chain{j, monomials})
		}
	}
	return s
}

// Centre returns what is subtracted from x.
func (s *Shift) Centre() []float64 { return s.about.Centre }

// TermSizes takes bounds on the magnitudes of x, and returns one for each monomial of x - Centre: on the sum of the
// magnitudes of its terms, multiplied out.
func (s *Shift) TermSizes(sizes []float64) []float64 {
	away := Map{Products: s.about.Products}
	for _, c := range s.about.Centre {
		away.Centre = append(away.Centre, -math.Abs(c))
	}
	return away.Apply(nil, sizes[:len(away.Centre)])
}

// Expand turns weights for the monomials of x - Centre into weights for those of x, in place.
func (s *Shift) Expand(w *linear.Hyperplane) { s.substitute(w, -1) }

// Collect is the inverse of Expand.
func (s *Shift) Collect(w *linear.Hyperplane) { s.substitute(w, 1) }

// substitute puts x + sign*Centre for x, one input at a time, by Horner's scheme on each chain.
func (s *Shift) substitute(w *linear.Hyperplane, sign float64) {
	for _, c := range s.chains {
		offset := sign * s.about.Centre[c.input]
		for lowest := range len(c.monomials) - 1 {
			for k := len(c.monomials) - 2; k >= lowest; k-- {
				term := float64(offset * w.W[c.monomials[k+1]])
				if m := c.monomials[k]; m == constant {
					w.B += term
				} else {
					w.W[m] += term
				}
			}
		}
	}
}
