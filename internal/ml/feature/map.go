// Package feature turns the rows that a user gives into those that are trained on: it encodes or picks their
// columns, lifts them to monomials or bumps, and scales them. What it fits, it fits on the training rows alone.
package feature

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// Map takes a row to the monomials of some of its columns, by degree and then in dictionary order: a, b, a^2, a*b,
// b^2. A hyperplane among those is a curved boundary among the rows.
type Map struct {
	Degree   int
	Inputs   []string  // the names of the columns
	Centre   []float64 // subtracted from the inputs first, unless it is nil
	Names    []string  // of the monomials
	Products []Product // for each monomial past the inputs
	Radial   *Radial   // unless it is nil, its bumps take the place of the monomials

	// A wide map has so many Features, with no names and no monomials. It keeps those at Indices, and drops the rest.
	Features int
	Indices  []int32
}

// Wide reports whether the map is for sparse rows with more features than can have names.
func (m *Map) Wide() bool { return m.Features > 0 }

// Lifts reports whether the map makes new features, which are dense.
func (m *Map) Lifts() bool { return m.Degree > 1 || m.Radial != nil }

// Width returns the number of features in the rows that the map takes.
func (m *Map) Width() int { return m.Features + len(m.Inputs) }

// Len returns the length of the rows that the map makes.
func (m *Map) Len() int { return len(m.Names) + len(m.Indices) }

// Product is a monomial, as an earlier one times an input.
type Product struct{ Monomial, Input int }

// Size returns the number of monomials, binom(inputs+degree, degree) - 1.
func Size(inputs, degree int) float64 {
	few, many := min(inputs, degree), float64(max(inputs, degree))
	size := 1.0
	for i := 1; i <= few && !math.IsInf(size, 0); i++ {
		size = size * (many + float64(i)) / float64(i)
	}
	return min(size-1, math.MaxFloat64)
}

// NewMap returns the map of these inputs, whose Size the caller has checked. It refuses names that are too long.
func NewMap(inputs []string, degree int) (*Map, error) {
	mapping := &Map{Degree: degree, Inputs: inputs, Names: slices.Clip(inputs)}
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
			next := term{mapping.Names[m] + "*", j, 1}
			name := next.prefix + inputs[j]
			if j == terms[m].input {
				next = term{terms[m].prefix, j, terms[m].power + 1}
				name = next.prefix + inputs[j] + "^" + strconv.Itoa(next.power)
			}
			if nameBytes += len(name); nameBytes > data.MaxNameBytes {
				return nil, fault.TooLarge("", "the names of the %d monomials pass the limit of %d bytes; "+
					"shorten those of the features", size, data.MaxNameBytes)
			}
			terms, mapping.Names = append(terms, next), append(mapping.Names, name)
			mapping.Products = append(mapping.Products, Product{m, j})
		}
	}
	return mapping, nil
}

// About returns the same map of the inputs less centre, with names such as (t-2000)^2.
func (m *Map) About(centre []float64) (*Map, error) {
	if len(centre) == 0 {
		return m, nil
	}
	names := slices.Clone(m.Inputs)
	for j, c := range centre {
		if c != 0 {
			offset, _ := json.Marshal(-c) // the fewest digits that read back, and no needless exponent
			names[j] = "(" + names[j] + strings.Replace("+"+string(offset), "+-", "-", 1) + ")"
		}
	}
	about, err := NewMap(names, m.Degree)
	if err != nil {
		return nil, err
	}
	about.Inputs, about.Centre = m.Inputs, centre
	return about, nil
}

// Apply overwrites into with the features of a row of inputs, and returns it. They may share memory.
func (m *Map) Apply(into, row []float64) []float64 {
	if into = append(into[:0], row...); m.Radial != nil {
		return m.Radial.apply(into)
	}
	for j, c := range m.Centre {
		into[j] -= c
	}
	for _, p := range m.Products {
		into = append(into, into[p.Monomial]*into[p.Input])
	}
	return into
}

// Matrix applies the map to every row of x. It returns x itself if that would change nothing. If a monomial
// overflows, it returns the rows before that one, with the fault.
func (m *Map) Matrix(ctx context.Context, x *linear.Matrix) (*linear.Matrix, error) {
	if !m.Lifts() {
		return x, nil
	}
	const leastValues = 1 << 15 // of a part that is worth a core
	mapped := linear.NewMatrix(len(m.Names), x.Rows())
	size := max(leastValues/len(m.Names), x.Rows()/64) + 1
	parts := mapped.Parts(size)
	err := pace.Each(ctx, pace.Workers(len(parts)), len(parts), func(k int) error {
		var row []float64
		for i := k * size; i < min((k+1)*size, x.Rows()) && ctx.Err() == nil; i++ {
			row = m.Apply(row, x.Vector(i).Dense(row, len(m.Inputs)))
			if j := parts[k].Append(row); j >= 0 {
				err := fault.Overflow(i, "the monomial %s is not finite", fault.Quote(m.Names[j]))
				return fault.Advise(err, fault.KindNotFinite, "scale the features down or lower %v", fault.Degree)
			}
		}
		return context.Cause(ctx)
	})
	mapped.Join(parts)
	return mapped, err
}
