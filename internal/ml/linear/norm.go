package linear

import "math"

// Norm is the length of a vector, as root * 2^exponent, so that it can neither
// overflow nor underflow.
type Norm struct {
	root     float64
	exponent int
}

// Magnitude returns the bits of |v|. They rise with it, and those of NaN are the highest.
func Magnitude(v float64) uint64 { return math.Float64bits(v) &^ (1 << 63) }

// MaxAbs returns the largest magnitude among some values, or NaN if there is one.
func MaxAbs(values []float64) float64 {
	var largest, other uint64 // Two let the comparisons overlap.
	for ; len(values) >= 4; values = values[4:] {
		largest = max(largest, max(Magnitude(values[0]), Magnitude(values[1])))
		other = max(other, max(Magnitude(values[2]), Magnitude(values[3])))
	}
	for _, v := range values {
		largest = max(largest, Magnitude(v))
	}
	return math.Float64frombits(max(largest, other))
}

// NormOf returns the length of w.
func NormOf(w []float64) Norm {
	largest := MaxAbs(w)
	if !Finite(largest) {
		return Norm{root: math.NaN()}
	}
	_, exponent := math.Frexp(largest)
	exponent = max(exponent, -1000)
	squares, unit := 0.0, math.Ldexp(1, -exponent)
	for _, wj := range w {
		scaled := wj * unit
		squares += float64(scaled * scaled)
	}
	return Norm{math.Sqrt(squares), exponent}
}

// Distance returns score / norm: the signed distance from a point with that score
// to the boundary of weights with this norm. It is not finite if the norm is zero.
func (n Norm) Distance(score float64) float64 {
	// Far from the ends of the range, the powers of two change no digit.
	const modest = 300
	if size := math.Abs(score); 0x1p-300 < size && size < 0x1p300 && -modest < n.exponent && n.exponent < modest && n.root > 0x1p-300 {
		return score / n.root * math.Float64frombits(uint64(1023-n.exponent)<<52)
	}
	fraction, exponent := math.Frexp(score)
	return math.Ldexp(fraction/n.root, exponent-n.exponent) + 0 // adding zero turns -0 into 0
}
