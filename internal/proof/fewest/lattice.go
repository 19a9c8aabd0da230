package fewest

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

const (
	// mostBoxed is the most features that boxes take, and the length of a row of a lattice.
	mostBoxed = scan.FreeAxes + 1
	// latticeBits bounds a lattice's values, so that the difference of two scores or their ends fits an int32.
	latticeBits = 26
)

// lattice is some points in whole numbers, after an invertible affine map, which is linear without a bias. Such a map changes
// nothing about which of them a hyperplane can get right. It is chosen so that the hyperplanes near the best one fill a cube,
// with that one on the first axis.
type lattice struct {
	dim       int
	points    []int32 // the positive ones first
	positives int
	table     []int32 // a row for each
	worth     []int32
	// slack bounds the error of a score, for any weights from -1 to 1.
	slack int32
}

// axis is the values of a coordinate. Each is within radius of the true one, and no larger than size.
type axis struct {
	values       []float64
	size, radius float64
}

// add adds times*other, which is an invertible step whatever times is. It rounds a product and a sum by 2^-53 of their size
// each. The bound doubles that, which covers its own rounding, and adds enough for any underflow.
func (a *axis) add(times float64, other *axis) {
	floats.AddScaled(a.values, times, other.values)
	a.radius = (a.radius+math.Abs(times)*other.radius)*(1+0x1p-50) + 0x1p-51*(a.size+math.Abs(times)*other.size) + 0x1p-1000
	a.size = floats.Norm(a.values, math.Inf(1))
}

// scale is like add, for a factor that is not 0.
func (a *axis) scale(factor float64) {
	floats.Scale(factor, a.values)
	a.size = floats.Norm(a.values, math.Inf(1))
	a.radius = a.radius*math.Abs(factor)*(1+0x1p-50) + 0x1p-51*a.size + 0x1p-1000
}

// newLattice returns that of some points on some features, or nil if rounding leaves too little of them. errors is about
// how many of them the best hyperplane gets wrong.
func (in *instance) newLattice(points []int32, features []int, errors int) *lattice {
	l := &lattice{dim: len(features), points: slices.Clone(points)}
	slices.SortStableFunc(l.points, func(p, q int32) int { return cmp.Compare(in.points[q].y, in.points[p].y) })
	rows, scores := make([]int32, len(points)), make([]float64, len(points))
	for i, p := range l.points {
		point := in.points[p]
		rows[i], l.worth, l.positives = point.row, append(l.worth, int32(point.worth)), l.positives+int(max(0, point.y))
		scores[i] = in.best().Score(in.frame.X.Row(int(point.row)))
	}
	axes, rounding := make([]*axis, l.dim), in.frame.Rounding(rows, in.frame.Decimals)
	for j, f := range features {
		a := &axis{values: make([]float64, len(rows))}
		for i, row := range rows {
			a.values[i] = in.frame.X.Row(int(row))[f]
		}
		a.size = floats.Norm(a.values, math.Inf(1))
		a.radius = rounding * (a.size + 0x1p-1022)
		a.scale(feature.UnitsOf([]float64{a.size})[0])
		axes[j] = a
	}
	w := whitening{weights: bandWeights(scores, max(2*errors, 8*l.dim)), noBias: in.frame.NoBias}
	w.apply(axes)
	w.turn(axes, scores)
	if !l.round(axes) {
		return nil
	}
	return l
}

// bandWeights returns a weight for each score, which is near 1 for the nearest so many to 0 and then falls off. They sum to 1.
func bandWeights(scores []float64, nearest int) []float64 {
	sizes := make([]float64, len(scores))
	for i, s := range scores {
		sizes[i] = math.Abs(s)
	}
	band := slices.Sorted(slices.Values(sizes))[min(nearest, len(sizes)-1)]
	for i, size := range sizes {
		// The floor keeps rows that are far away from being stretched without end.
		if sizes[i] = 1e-6 + math.Pow(1+(size/band)*(size/band), -2); math.IsNaN(sizes[i]) {
			sizes[i] = 1
		}
	}
	floats.Scale(1/floats.Sum(sizes), sizes)
	return sizes
}

// whitening makes axes uncorrelated and of unit size, under some weights of the rows.
type whitening struct {
	weights []float64
	noBias  bool
}

func (w whitening) dot(a, b []float64) (sum float64) {
	for i, weight := range w.weights {
		sum += weight * a[i] * b[i]
	}
	return sum
}

// apply is Gram and Schmidt's method.
func (w whitening) apply(axes []*axis) {
	ones := &axis{values: slices.Repeat([]float64{1}, len(w.weights)), size: 1}
	for j, a := range axes {
		if !w.noBias {
			a.add(-w.dot(a.values, ones.values), ones)
		}
		for _, earlier := range axes[:j] {
			a.add(-w.dot(a.values, earlier.values), earlier)
		}
		if length := math.Sqrt(w.dot(a.values, a.values)); length > 0x1p-200 {
			a.scale(1 / length)
		}
	}
}

// turn makes the first of some white axes follow scores.
func (w whitening) turn(axes []*axis, scores []float64) {
	normal := make([]float64, len(axes))
	for j, a := range axes {
		normal[j] = w.dot(a.values, scores)
	}
	lead := slices.Index(normal, slices.MaxFunc(normal, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }))
	if lead < 0 || normal[lead] == 0 || linear.FirstNotFinite(normal) >= 0 {
		return
	}
	for j, a := range axes {
		if j != lead {
			axes[lead].add(normal[j]/normal[lead], a)
		}
	}
	axes[lead].scale(math.Copysign(1, normal[lead]))
	axes[0], axes[lead] = axes[lead], axes[0]
	w.apply(axes)
}

// round fills the table, and reports whether its slack is small enough to be of use.
func (l *lattice) round(axes []*axis) bool {
	largest, slack := 0.0, 0.0
	for _, a := range axes {
		largest = max(largest, a.size)
	}
	l.table = make([]int32, len(l.points)*mostBoxed)
	for j, a := range axes {
		a.scale((1<<latticeBits - 1) / largest)
		slack += a.radius + 0.5
		for i, v := range a.values {
			l.table[i*mostBoxed+j] = int32(math.Round(v))
		}
	}
	l.slack = int32(slack) + 1
	return slack < 1<<(latticeBits-8)
}
