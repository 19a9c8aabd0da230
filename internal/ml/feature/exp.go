package feature

import "math"

// exponential returns e^x for an x that is not positive, to within a few units of the last place, and 0 below -700.
// math.Exp gives other bits on other CPUs.
//
// With x = n*ln(2)/64 + r, it is 2^(n/64) from a table, times a short series for e^r.
func exponential(x float64) float64 {
	const (
		stepHigh, stepLow = 0x1.62e42fee00000p-7, math.Ln2/steps - 0x1.62e42fee00000p-7 // n*stepHigh is exact
		rounder           = 0x1.8p52                                                    // A sum with it has no fraction.
	)
	if !(x > -700) {
		return 0
	}
	rounded := float64(x*(steps/math.Ln2)) + rounder
	n, whole := int32(math.Float64bits(rounded)), rounded-rounder
	r := x - float64(whole*stepHigh) - float64(whole*stepLow)
	square := r * r
	series := r + float64(square*(0.5+float64(r*(1.0/6))+float64(square*(1.0/24+float64(r*(1.0/120))))))
	power := math.Float64frombits(math.Float64bits(powersOfTwo[n&(steps-1)]) + uint64(n>>6)<<52)
	return power + float64(power*series)
}

const steps = 64

// powersOfTwo has 2^(k/64). Square roots are rounded alike everywhere.
var powersOfTwo = func() (powers [steps]float64) {
	powers[0] = 1
	for k := 1; k < steps; k++ {
		powers[k] = math.Ldexp(1, k)
		for range 6 {
			powers[k] = math.Sqrt(powers[k])
		}
	}
	return powers
}()
