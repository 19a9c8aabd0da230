// Package lift maps a row to all its monomials up to a degree. A hyperplane among
// those is a curved boundary among the rows.
package lift

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/quota"
)

// Lift is the monomials of some features, by degree and then in dictionary order:
// a, b, a^2, a*b, b^2.
type Lift struct {
	Degree int
	Inputs []string
	Names  []string // of the monomials
	// Centre is subtracted from the inputs first, unless it is nil.
	Centre []float64
	// products makes each monomial past the inputs from an earlier one.
	products []product
}

type product struct{ monomial, input int }

// Size returns the number of monomials, binom(inputs+degree, degree) - 1.
func Size(inputs, degree int) float64 {
	few, many := min(inputs, degree), float64(max(inputs, degree))
	size := 1.0
	for i := 1; i <= few && !math.IsInf(size, 0); i++ {
		size = size * (many + float64(i)) / float64(i)
	}
	return min(size-1, math.MaxFloat64)
}

// New returns the lift of these features, whose Size the caller has checked. It refuses
// names that are too long in the name of field.
func New(field string, inputs []string, degree int) (*Lift, error) {
	l := &Lift{Degree: degree, Inputs: inputs, Names: slices.Clip(inputs)}
	// A monomial's name is a prefix, and then its last input to some power.
	type term struct {
		prefix       string
		input, power int
	}
	var terms []term
	nameBytes := 0
	for j, name := range inputs {
		terms, nameBytes = append(terms, term{"", j, 1}), nameBytes+2*len(name)
	}
	for m, size := 0, int(Size(len(inputs), degree)); len(terms) < size; m++ {
		for j := terms[m].input; j < len(inputs); j++ {
			next := term{l.Names[m] + "*", j, 1}
			name := next.prefix + inputs[j]
			if j == terms[m].input {
				next = term{terms[m].prefix, j, terms[m].power + 1}
				name = next.prefix + inputs[j] + "^" + strconv.Itoa(next.power)
			}
			if nameBytes += len(name); nameBytes > dataset.MaxNameBytes {
				return nil, fault.TooLarge(field, "the names of the %d monomials pass the limit of %d bytes; shorten those of the features", size, dataset.MaxNameBytes)
			}
			terms, l.Names, l.products = append(terms, next), append(l.Names, name), append(l.products, product{m, j})
		}
	}
	return l, nil
}

// About returns the same lift of the inputs less centre, with names such as (t-2000)^2.
func (l *Lift) About(field string, centre []float64) (*Lift, error) {
	if len(centre) == 0 {
		return l, nil
	}
	names := slices.Clone(l.Inputs)
	for j, c := range centre {
		if c != 0 {
			offset, _ := json.Marshal(-c) // the fewest digits that read back, and no needless exponent
			names[j] = "(" + names[j] + strings.Replace("+"+string(offset), "+-", "-", 1) + ")"
		}
	}
	about, err := New(field, names, l.Degree)
	if err != nil {
		return nil, err
	}
	about.Inputs, about.Centre = l.Inputs, centre
	return about, nil
}

// Row overwrites lifted with the monomials of x, and returns it.
func (l *Lift) Row(lifted, x []float64) []float64 { return l.rowAbout(lifted, x, l.Centre) }

func (l *Lift) rowAbout(lifted, x, centre []float64) []float64 {
	lifted = append(lifted[:0], x...)
	for j, c := range centre {
		lifted[j] -= c
	}
	for _, p := range l.products {
		lifted = append(lifted, lifted[p.monomial]*lifted[p.input])
	}
	return lifted
}

// Overflow is the fault of a row whose monomial j is not finite.
func (l *Lift) Overflow(row, j int) error {
	return fault.Overflow(row, "the monomial %s is not finite; scale the features down or lower settings.degree", fault.Quote(l.Names[j]))
}

// Matrix lifts every row of x, with memory from lease.
func (l *Lift) Matrix(ctx context.Context, x *kernel.Matrix, lease *quota.Lease) (*kernel.Matrix, error) {
	if err := lease.TakeMatrix("settings.degree", x.Rows(), len(l.Names)); err != nil {
		return nil, err
	}
	lifted := kernel.NewMatrix(len(l.Names), x.Rows())
	var row []float64
	for i := range x.Rows() {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		row = l.Row(row, x.Row(i))
		if j := lifted.Append(row); j >= 0 {
			return nil, l.Overflow(i, j)
		}
	}
	return lifted, nil
}
