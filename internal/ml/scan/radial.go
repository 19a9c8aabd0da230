package scan

import (
	"math"
	"slices"
)

// Points holds some points so that a row's distances from all of them are quick to find. It never changes.
type Points struct {
	byFeature []float64 // padded with zeros, for each feature, to a whole number of blocks
	factors   []float64
	n         int
}

const pointsInBlock = 32

// NewPoints copies points, which stand one after another. A difference in feature j counts factors[j] times.
func NewPoints(points, factors []float64) *Points {
	p := &Points{factors: factors, n: len(points) / len(factors)}
	p.byFeature = make([]float64, p.padded()*len(factors))
	for i, v := range points {
		p.byFeature[i%len(factors)*p.padded()+i/len(factors)] = v
	}
	return p
}

func (p *Points) padded() int { return (p.n + pointsInBlock - 1) / pointsInBlock * pointsInBlock }

// SquaredDistances appends that from x to each point, summed over the features from left to right.
func (p *Points) SquaredDistances(to, x []float64) []float64 {
	had := len(to)
	to = slices.Grow(to, p.padded())
	chosen.distances(to[had:had+p.padded()], p.byFeature, x[:len(p.factors)], p.factors)
	return to[:had+p.n]
}

func distancesGo(sums, points, x, factors []float64) {
	clear(sums)
	for j, v := range x {
		for k, point := range points[j*len(sums):][:len(sums)] {
			gap := (v - point) * factors[j]
			sums[k] += float64(gap * gap)
		}
	}
}

// Gaussian replaces each squared distance d by exp(-d/2), to within a few units of the last place. Past 1,000 that is 0.
// math.Exp would give other bits on other CPUs.
func Gaussian(d []float64) {
	n := inVectors(len(d))
	if n > 0 {
		chosen.gaussian(d[:n], gaussianConstants)
	}
	gaussianGo(d[n:], gaussianConstants)
}

var gaussianConstants = func() []float64 {
	const ln2High = 0x1.62e42fee00000p-1 // Its multiples are exact.
	c := []float64{
		-0.5, -500, 1 / math.Ln2, 0x1.8p52, ln2High, math.Ln2 - ln2High,
		1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040,
		1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1, 0,
	}
	// The last is the value at the limit. Subtracting it makes that 0, and changes no bit of a bump above 1e-200.
	atLimit := []float64{math.Inf(1)}
	gaussianGo(atLimit, c)
	c[len(c)-1] = atLimit[0]
	return c
}()

// gaussianGo writes -d/2 as n*ln(2) + r, and takes 2^n times the series of e^r.
func gaussianGo(d, constants []float64) {
	c := (*[21]float64)(constants)
	for k, v := range d {
		r := max(c[0]*v, c[1])
		rounded := float64(r*c[2]) + c[3] // The sum has no fraction, and n in its last bits.
		n := rounded - c[3]
		r = r - float64(n*c[4]) - float64(n*c[5])
		series := c[6]
		for _, term := range c[7:20] {
			series = float64(series*r) + term
		}
		d[k] = math.Float64frombits(math.Float64bits(series)+math.Float64bits(rounded)<<52) - c[20]
	}
}
