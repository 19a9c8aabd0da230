package data

import (
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// CheckWeight refuses what cannot be the weight of a row.
func CheckWeight(weight float64, row int) error {
	if weight < 0 || !linear.Finite(weight) {
		return fault.InvalidRow(row, "the weight is %v; it must be finite, and 0 or more", weight)
	}
	return nil
}

// Without returns the set as it would be if the rows with some labels had the weight 0.
func (s Set) Without(absent func(label string) bool) *Set {
	renumber, classes := make([]int32, len(s.Classes)), s.Classes
	s.Classes = nil
	for c, name := range classes {
		if renumber[c] = -1; !absent(name) {
			renumber[c], s.Classes = int32(len(s.Classes)), append(s.Classes, name)
		}
	}
	rows, class := s.Rows, s.Class
	s.Rows, s.Class = nil, make([]int32, len(class))
	for _, row := range rows {
		if c := renumber[class[row]]; c >= 0 {
			s.Rows, s.Class[row] = append(s.Rows, row), c
		}
	}
	return &s
}

// WeightOf returns the weight of a row.
func (p *Problem) WeightOf(row int) float64 {
	if p.Weight == nil {
		return 1
	}
	return p.Weight[row]
}

// TotalWeight returns the sum of the rows' weights.
func (p *Problem) TotalWeight() float64 {
	var total linear.Total
	for _, row := range p.Rows {
		total.Add(p.WeightOf(int(row)))
	}
	return total.Value()
}

// Balance returns the weight for each class that makes all their sizes the same. One with no rows gets 1.
func (p *Problem) Balance() []float64 {
	sizes := p.Sizes()
	present := len(slices.DeleteFunc(slices.Clone(sizes), func(size int64) bool { return size == 0 }))
	weights := slices.Repeat([]float64{1}, p.Classes)
	for k, size := range sizes {
		if size > 0 {
			weights[k] = float64(len(p.Rows)) / (float64(present) * float64(size))
		}
	}
	return weights
}

// Weigh returns the problem with each row's weight multiplied by that of its class; byClass may be nil. It leaves
// Weight nil if all are 1.
func (p Problem) Weigh(byClass []float64) (*Problem, error) {
	if p.Weight == nil && byClass == nil {
		return &p, nil
	}
	weights, plain := make([]float64, len(p.Class)), true
	for _, row := range p.Rows {
		w := p.WeightOf(int(row))
		if byClass != nil {
			w *= byClass[p.Class[row]]
		}
		if err := CheckProduct(w, int(row)); err != nil {
			return nil, err
		}
		weights[row], plain = w, plain && w == 1
	}
	if p.Weight = weights; plain {
		p.Weight = nil
	} else if !linear.Finite(p.TotalWeight()) {
		return nil, fault.Invalid("", "the sum of the rows' weights is not finite; scale them down")
	}
	return &p, nil
}

// CheckProduct refuses a product of a row's weight and its class's that has overflowed or underflowed.
func CheckProduct(weight float64, row int) error {
	if weight == 0 || !linear.Finite(weight) {
		return fault.InvalidRow(row, "its weight times that of its class comes to %v; bring them nearer to 1", weight)
	}
	return nil
}
