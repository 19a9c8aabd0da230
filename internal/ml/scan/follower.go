package scan

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// Follower finds the cost of weights on sparse rows after each update. It keeps every row's scores, and changes only those
// of the rows that share a feature with the update.
type Follower struct {
	problem *data.Problem
	scanner *sparseScanner // with the weights that the scores are of
	// The rows by feature: where each feature's values start, and for each value the place of its row in the problem.
	starts []int
	places []int32
	values []float64

	sums    [][]float64 // for each hyperplane and row, without the bias
	changes int         // since they were worked out afresh
	changed []float64
	unsure  []int32
}

// FollowerBytes returns the memory of a [Follower], or 0 if the scores would outweigh the rows.
func FollowerBytes(x *linear.Matrix, features, classes int) float64 {
	hyperplanes := linear.Hyperplanes(classes)
	if scores := x.Rows() * hyperplanes; scores <= 4*len(x.Values()) {
		return float64(12*len(x.Values()) + 8*scores + 4*x.Rows() + 8*features*(1+2*hyperplanes))
	}
	return 0
}

// NewFollower returns one that starts from weights, or nil if it does not suit the problem.
func NewFollower(p *data.Problem, weights linear.Classifier) *Follower {
	if !p.X.Sparse() || FollowerBytes(p.X, p.X.Features(), p.Classes) == 0 {
		return nil
	}
	return newFollower(p, weights, 12)
}

// newFollower takes how many values a plain count passes in the time that it takes to follow one.
func newFollower(p *data.Problem, weights linear.Classifier, followCost float64) *Follower {
	f := &Follower{problem: p, starts: make([]int, p.X.Features()+2)}
	for _, row := range p.Rows {
		for _, j := range p.X.Vector(int(row)).Indices {
			f.starts[j+2]++
		}
	}
	// An update meets a feature as often as that occurs, and then follows as many values.
	followed := 0.0
	for j, count := range f.starts[1:] {
		f.starts[j+1], followed = f.starts[j]+count, followed+float64(count)*float64(count)/float64(len(p.Rows))
	}
	if followed*followCost > float64(f.starts[len(f.starts)-1]*len(weights)) {
		return nil
	}
	f.scanner = newSparseScanner(p)
	f.places, f.values = linear.Allocate[int32](f.starts[len(f.starts)-1]), linear.Allocate[float64](f.starts[len(f.starts)-1])
	for i, row := range p.Rows {
		x := p.X.Vector(int(row))
		for k, j := range x.Indices {
			at := f.starts[j+1]
			f.places[at], f.values[at], f.starts[j+1] = int32(i), x.Values[k], at+1
		}
	}
	for k, h := range weights {
		f.sums = append(f.sums, make([]float64, len(p.Rows)))
		f.Follow(k, h, nil)
	}
	return f
}

// Follow takes hyperplane k, which has changed only at some indices, or at any if at is nil.
func (f *Follower) Follow(k int, h linear.Hyperplane, at []int32) {
	sums, old := f.sums[k], f.scanner.weights[k].W
	add := func(j int, change float64) {
		values := f.values[f.starts[j]:f.starts[j+1]]
		for n, i := range f.places[f.starts[j]:][:len(values)] {
			sums[i] += change * values[n]
		}
	}
	if at == nil {
		clear(sums)
		for j, w := range h.W {
			if w != 0 {
				add(j, w)
			}
		}
	}
	for _, j := range at {
		add(int(j), h.W[j]-old[j])
	}
	f.changes++
	f.changed = linear.Gather(f.changed, h.W, at)
	f.scanner.SetHyperplane(k, linear.Hyperplane{W: f.changed, B: h.B}, at)
}

// followedRows is how many are looked at together.
const followedRows = 1 << 9

// Cost is like [CostOf] for the weights that it has followed.
func (f *Follower) Cost(ctx context.Context, most float64) (Cost, error) {
	// A change rounds a score by less than the scanner's bound, which never falls. A lead has two scores.
	p, doubt := f.problem, 2*float64(f.changes+1)*f.scanner.roundingBound()
	if !(doubt < safeGrowth) {
		return CostOf(ctx, f.scanner, p, most)
	}
	var leads [followedRows]float64
	var pacer pace.Pacer
	// First a quick count of the sure errors, which nearly always settles it.
	sure := 0.0
	for from := 0; from < len(p.Rows); from += followedRows {
		rows := p.Rows[from:min(from+followedRows, len(p.Rows))]
		f.leads(leads[:len(rows)], from)
		if p.Weight == nil {
			count := uint64(0)
			for _, lead := range leads[:len(rows)] {
				count += math.Float64bits(lead+doubt) >> 63
			}
			sure += float64(count)
		}
		for i := 0; p.Weight != nil && i < len(rows); i++ {
			sure += float64(math.Float64bits(leads[i]+doubt)>>63) * p.Weight[rows[i]] * (1 - 0x1p-20) // for its rounding
		}
		if err := pacer.Step(ctx, 2*len(rows)*len(f.sums)); err != nil || sure >= most {
			return Cost{Weight: most}, err
		}
	}
	// The weights of errors are added in the order of the rows, so those that are sure are then looked at too.
	f.unsure = f.unsure[:0]
	for from := 0; from < len(p.Rows); from += followedRows {
		rows := p.Rows[from:min(from+followedRows, len(p.Rows))]
		f.leads(leads[:len(rows)], from)
		for i, row := range rows {
			if math.Abs(leads[i]) <= doubt || p.Weight != nil && leads[i] < 0 {
				f.unsure = append(f.unsure, row)
			}
		}
	}
	if p.Weight != nil {
		sure = 0
	}
	cost, err := CostOf(ctx, f.scanner, p.View(f.unsure), most-sure)
	return Cost{cost.Errors + int(sure), cost.Weight + sure}, err
}

// leads writes those of the problem's rows from one on.
func (f *Follower) leads(into []float64, from int) {
	p, weights := f.problem, f.scanner.weights
	rows := p.Rows[from:][:len(into)]
	if len(weights) == 1 {
		for i, sum := range f.sums[0][from:][:len(rows)] {
			into[i] = (sum + weights[0].B) * float64(p.Y[rows[i]])
		}
		return
	}
	// Each row's own sum is hidden for the while, which spares a branch for each class.
	var own [followedRows]float64
	for i, row := range rows {
		sum := &f.sums[p.Class[row]][from+i]
		own[i], *sum, into[i] = *sum, math.Inf(-1), math.Inf(1)
	}
	for k, h := range weights {
		for i, sum := range f.sums[k][from:][:len(into)] {
			into[i] = min(into[i], -h.B-sum)
		}
	}
	for i, row := range rows {
		k := p.Class[row]
		f.sums[k][from+i], into[i] = own[i], into[i]+(own[i]+weights[k].B)
	}
}
