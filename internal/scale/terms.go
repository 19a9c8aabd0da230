package scale

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/lift"
)

// Terms is all that a [Scaler] needs in order to scale: z = (x*2^Exponent - Centre) / Spread.
type Terms struct {
	Exponent       []int32
	Centre, Spread []float64
	Shift          *lift.Shift // nil unless x is made of centred features
}

// Terms returns the scaler's terms, which share its memory.
func (s *Scaler) Terms() Terms {
	t := Terms{Centre: s.centre, Spread: s.spread, Shift: s.shift}
	for _, unit := range s.unit {
		t.Exponent = append(t.Exponent, int32(math.Ilogb(unit)))
	}
	return t
}

// Scaler returns the scaler that has these terms.
func (t Terms) Scaler() *Scaler {
	s := &Scaler{centre: t.Centre, spread: t.Spread, shift: t.Shift}
	for _, exponent := range t.Exponent {
		s.unit = append(s.unit, math.Ldexp(1, int(exponent)))
	}
	return s
}

// Centres reports whether the scaler moves the origin, which takes a bias.
func (s *Scaler) Centres() bool {
	return s.shift != nil || slices.ContainsFunc(s.centre, func(c float64) bool { return c != 0 })
}
