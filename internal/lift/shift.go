package lift

import "github.com/perceptron/perceptron/internal/kernel"

// Shift carries a polynomial between the monomials of x and those of x - Centre.
type Shift struct {
	Centre []float64
	lift   *Lift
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

// Shift returns the shift of l's inputs by centre.
func (l *Lift) Shift(centre []float64) *Shift {
	type pair struct{ monomial, input int }
	inputs := len(l.Inputs)
	times := map[pair]int{}
	for j := range inputs {
		times[pair{constant, j}] = j
	}
	for i, p := range l.products {
		times[pair(p)] = inputs + i
	}
	// The products list m*x only for an x that is not before m's last factor. For any other, m*x = (rest*x)*last.
	for m := range l.Names {
		rest, last := constant, m
		if m >= inputs {
			rest, last = l.products[m-inputs].monomial, l.products[m-inputs].input
		}
		if _, extended := times[pair{m, last}]; !extended {
			break // All from here on have the full degree.
		}
		for j := range last {
			times[pair{m, j}] = times[pair{times[pair{rest, j}], last}]
		}
	}
	s := &Shift{Centre: centre, lift: l}
	for j := range inputs {
		chained := map[int]bool{}
		for m := constant; times[pair{m, j}] > 0 || m == constant; m++ {
			if chained[m] {
				continue
			}
			monomials := []int{m}
			for next, ok := times[pair{m, j}]; ok; next, ok = times[pair{next, j}] {
				monomials, chained[next] = append(monomials, next), true
			}
			s.chains = append(s.chains, chain{j, monomials})
		}
	}
	return s
}

// Row overwrites into with the monomials of x - Centre, given those of x, and returns it.
func (s *Shift) Row(into, lifted []float64) []float64 {
	return s.lift.rowAbout(into, lifted[:len(s.Centre)], s.Centre)
}

// Expand turns weights for the monomials of x - Centre into weights for those of x, in place.
func (s *Shift) Expand(w *kernel.Weights) { s.substitute(w, -1) }

// Collect is the inverse of Expand.
func (s *Shift) Collect(w *kernel.Weights) { s.substitute(w, 1) }

// substitute puts x + sign*Centre for x, one input at a time, by Horner's scheme on each chain.
func (s *Shift) substitute(w *kernel.Weights, sign float64) {
	for _, c := range s.chains {
		offset := sign * s.Centre[c.input]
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
