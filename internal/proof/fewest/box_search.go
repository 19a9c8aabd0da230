package fewest

import (
	"context"
	"math/bits"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// boxSearcher searches boxes depth first. In a box each point's score lies in an interval. A point whose interval misses the
// range of thresholds is settled, as right or as wrong, and the others are active. All of it is exact, in integers.
//
// It is for one goroutine.
type boxSearcher struct {
	*boxMethod
	ctx  context.Context
	err  error
	lane *lane[box]
	face scan.Face

	rows             *scan.Intervals // the active points of each box from the first to the present one
	buckets, changes []int32
	matcher          matcher
}

// active is what a search knows of a box.
type active struct {
	sides [2]scan.Span // the positive points, and the negative ones
	cost  int          // of the points that are wrong
	// slack bounds how far a score is from that of the box's centre.
	slack int32
}

func (a *active) len() int { return a.sides[0].Len + a.sides[1].Len }

// room returns the intervals that a search of so many points has. One that needs more begins again where it stands.
func room(points int) int { return 12*points + 1<<14 }

func (s *boxSearcher) explore(ctx context.Context, l *lane[box], b box) error {
	n := len(s.lattice.points)
	if s.rows == nil || len(s.rows.At) < room(n) {
		s.rows, s.buckets, s.changes = scan.NewIntervals(room(n)), make([]int32, n+scan.Spare), make([]int32, n+leastBuckets+2)
	}
	s.ctx, s.err, s.lane, s.face = ctx, nil, l, scan.NewFace(s.table, int(b.fixed))
	all := active{slack: s.slack + 1}
	all.sides = [2]scan.Span{{Len: s.positives}, {From: s.positives, Len: n - s.positives}}
	for i := range n {
		s.rows.At[i], s.rows.Worth[i] = int32(i*mostBoxed), s.worth[i]
		s.rows.Score[i], s.rows.Radius[i] = s.interval(&b, &s.face, i)
	}
	l.left -= n * (4 + 2*s.dim)
	s.search(b, all, scan.Cut{Column: s.table}, true)
	return s.err
}

// search settles a box that a cut has made of a larger one.
func (s *boxSearcher) search(b box, outer active, cut scan.Cut, first bool) {
	if outer.cost >= s.lane.target || s.err != nil {
		return
	}
	free := outer.sides[1].From + outer.sides[1].Len + scan.Spare
	if !first && (s.lane.left <= 0 || free+outer.len()+2*scan.Spare > room(len(s.lattice.points))) {
		s.lane.stack = append(s.lane.stack, b)
		return
	}
	a, open := s.narrow(&b, outer, cut, free)
	if !open {
		return
	}
	if b.stalled++; a.len() < outer.len() && !first {
		b.stalled = min(b.stalled, 0)
	}
	centre, widest, reach := s.measure(&b, &a)
	if s.tryCentre(&b, &a); a.cost >= s.lane.target || s.conflictsSettle(&b, &a, &centre, reach) {
		return
	}
	blur := float32(4 * (a.slack + mostBoxed)) // a radius that cuts no longer shrink
	cutRange := float32(b.high-b.low) > 8*max(reach, blur)
	if last := !cutRange && (reach < blur || b.halved[widest] == finest); last || int(b.stalled) > s.dim {
		if s.settleTies(&b, &a, last) {
			return
		}
	}
	// The halves of a deep box go in no fixed order, or the search would follow slivers to their ends.
	sign := int32(hash(&b))&2 - 1
	if b.halved[widest] < 3 {
		sign = b.centre[widest]>>31&2 - 1 // towards the best hyperplane
	}
	a.slack++
	for range 2 {
		half, cut := b, scan.Cut{Column: s.table}
		switch middle := b.low + (b.high-b.low)/2; {
		case !cutRange:
			half = b.half(widest, sign)
			cut = scan.Cut{Column: s.table[s.face.Column(widest):], Shift: int32(half.halved[widest]), Sign: sign}
		case sign < 0:
			half.high = middle
		default:
			half.low = middle
		}
		s.search(half, a, cut, false)
		sign = -sign
	}
}

// measure returns, from a sample of the active points, their mean, the axis that adds most to their radii, and the mean radius.
func (s *boxSearcher) measure(b *box, a *active) (centre [scan.FreeAxes]float32, widest int, reach float32) {
	const mostSampled = 64 // of each side
	var sizes [scan.FreeAxes]float32
	sampled := 0
	for _, side := range a.sides {
		at := side.Of(s.rows.At)[:min(side.Len, mostSampled)]
		s.face.AddTotals(at, &centre, &sizes)
		sampled += len(at)
	}
	s.lane.left -= sampled
	for axis := range sizes {
		centre[axis] /= float32(max(1, sampled))
		sizes[axis] /= float32(max(1, sampled)) * float32(int32(1)<<b.halved[axis])
		if reach += sizes[axis]; sizes[axis] > sizes[widest] {
			widest = axis
		}
	}
	return centre, widest, reach
}

func hash(b *box) uint32 {
	sum := uint32(b.low)
	for _, c := range b.centre {
		sum = bits.RotateLeft32(sum+uint32(c), 11) * 0x9e3779b1
	}
	return sum >> 20
}

const leastBuckets = 32

// narrow returns the active points of a box, in the rows from free on, unless all its hyperplanes reach the target. It shrinks
// the range of thresholds to those that may not.
//
// At a threshold in some bucket, a positive point is wrong if its interval ends in an earlier one, and a negative point if
// its interval begins in a later one. So a running sum over the buckets gives the certain errors at each.
func (s *boxSearcher) narrow(b *box, outer active, cut scan.Cut, free int) (a active, open bool) {
	span := uint32(b.high - b.low - 1)
	most := max(leastBuckets, outer.len())
	width := int32(bits.Len32(span / uint32(most)))
	count := int32(span>>width) + 1
	grid := scan.Buckets{Origin: b.low - 1<<width, Width: width, Last: count + 1}
	// changes[k] is what the errors at bucket k+1 have over those at bucket k, and cost starts as those at bucket 0.
	changes := s.changes[:count+2]
	clear(changes)
	a, cost := outer, int32(0)
	a.sides[0] = s.rows.Narrow(free, outer.sides[0], cut, 1, grid, s.buckets)
	for i, worth := range a.sides[0].Of(s.rows.Worth) {
		changes[s.buckets[i]] += worth
	}
	a.sides[1] = s.rows.Narrow(free+a.sides[0].Len+scan.Spare, outer.sides[1], cut, -1, grid, s.buckets)
	for i, worth := range a.sides[1].Of(s.rows.Worth) {
		changes[max(s.buckets[i], 1)-1] -= worth
		cost += worth
	}
	s.lane.left -= 90 + 3*outer.len() + int(count)
	allowed, first, last := int32(s.lane.target-1-a.cost), int32(-1), int32(0)
	for k, change := range changes[:count] {
		if cost += change; cost <= allowed {
			if last = int32(k); first < 0 {
				first = last
			}
		}
	}
	if first < 0 {
		return a, false
	}
	b.low, b.high = b.low+first<<width, min(b.high, b.low+(last+1)<<width)
	wrongPositives, _ := s.rows.Keep(&a.sides[0], b.low, b.high)
	_, wrongNegatives := s.rows.Keep(&a.sides[1], b.low, b.high)
	a.cost += wrongPositives + wrongNegatives
	return a, true
}

// tryCentre lowers the target to the cost of a box's centre, if the box has few active points and that is less.
func (s *boxSearcher) tryCentre(b *box, a *active) {
	const mostActive = 40
	if a.len() > mostActive {
		return
	}
	middle, cost := b.low+(b.high-b.low)/2, a.cost
	isWrong := func(side, i int) bool { return (s.rows.Score[i]-middle)*int32(1-2*side) <= a.slack }
	for side, span := range a.sides {
		for i := span.From; i < span.From+span.Len; i++ {
			if isWrong(side, i) {
				cost += int(s.rows.Worth[i])
			}
		}
	}
	if s.lane.left -= 2 * a.len(); cost >= s.lane.target {
		return
	}
	// Its errors are listed from its own scores, and not from these, since the settled points are no longer at hand.
	centre := *b
	centre.low, centre.high, centre.halved = middle, middle+1, [scan.FreeAxes]int8{finest, finest, finest, finest, finest, finest, finest, finest}
	found := s.sides(&centre, len(s.instance.points))
	for i := range found.wrong {
		found.wrong[i] |= found.free[i]
	}
	s.lane.left -= len(s.lattice.points) * (4 + 2*s.dim)
	s.lane.concede(cost, found.wrong)
}
