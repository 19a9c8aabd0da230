package feature

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Centring is where the features are moved to before their monomials are made. Far from zero, x and x^2 rise
// together, and no scaling of the two lets the perceptron tell them apart.
type Centring struct {
	Means []float64 // 0 for a constant feature
	// Expandable reports that weights for the centred monomials keep enough digits as weights for the plain ones.
	Expandable bool
}

// Centre measures some rows of the features x, for monomials up to degree. Those marked as indicators stay where
// they are.
func Centre(ctx context.Context, x *linear.Matrix, rows []int32, degree int, indicators []bool) (Centring, error) {
	// Multiplied out, (x - mean)^degree has terms about (2*mean/deviation)^degree times its own size.
	const mostCancelled = 1 << 30
	s, err := NewScaler(ctx, x, rows, true)
	if err != nil {
		return Centring{}, err
	}
	c := Centring{Means: make([]float64, x.Features()), Expandable: degree <= MaxShiftDegree}
	for j, deviation := range s.deviation {
		if deviation == 0 || indicators != nil && indicators[j] {
			continue
		}
		c.Means[j] = s.Centre[j] / s.Unit[j]
		cancelled := 1.0
		for i := 0; i < degree && c.Expandable; i++ {
			cancelled *= 1 + 2*math.Abs(s.Centre[j])/deviation
			c.Expandable = cancelled <= mostCancelled
		}
	}
	for j := 0; j < len(c.Means) && !c.Expandable; j++ {
		c.Means[j] = shorten(c.Means[j], s.deviation[j]/s.Unit[j])
	}
	return c, nil
}

// shorten drops the digits of a mean that are far below its deviation, since it will stand in names.
func shorten(mean, deviation float64) float64 {
	_, high := math.Frexp(mean)
	_, low := math.Frexp(deviation)
	return Round(mean, min(max((high-low)*3/10+4, 1), 17))
}

// NewShiftedScaler is like [NewScaler] with centred set, for the monomials that shift makes of the rows.
func NewShiftedScaler(ctx context.Context, x *linear.Matrix, rows []int32, shift *Shift) (*Scaler, error) {
	s := &Scaler{Shift: shift}
	err := s.Fit(ctx, x, rows, true, LastBits)
	// The square of a feature with two balanced values is constant but for rounding, which must not be magnified.
	for j, mean := range s.Centre {
		s.Spread[j] = max(s.Spread[j], math.Abs(mean)/1024)
	}
	return s, err
}

// shifted returns the row that is scaled in place of x. It may use the memory of scratch.
func (s *Scaler) shifted(scratch, x []float64) []float64 {
	if s.Shift == nil {
		return x
	}
	return s.Shift.about.Apply(scratch, x[:len(s.Shift.Centre())])
}

// shiftedRows is like shifted, for some rows of x.
func (s *Scaler) shiftedRows(x *linear.Matrix, rows []int32) (*linear.Matrix, []int32) {
	if s.Shift == nil {
		return x, rows
	}
	shifted := linear.NewFullMatrix(len(rows), make([]float64, x.Features()))
	for i, row := range rows {
		s.shifted(shifted.Row(i), x.Row(int(row)))
	}
	return shifted, linear.InOrder(len(rows))
}
