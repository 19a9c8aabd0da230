package fewest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/proof/separate"
)

// branch is the hyperplanes that get some points wrong, and all others right unless they are free.
type branch struct {
	wrong, free pointSet
	cost        int        // of wrong
	known       []pointSet // witnesses that have no point in wrong
}

// hitter searches branches. Every hyperplane gets some point of each witness wrong, so its errors are a set that hits them
// all. It is for one goroutine.
type hitter struct {
	*instance
	branch // that is being searched, without its witnesses
	ctx    context.Context
	err    error

	out   *outcome
	left  *int         // the work that it may still do
	leave func(branch) // takes each that it has no work left for

	simplex *simplex
	judge   *separate.Judge
	found   []pointSet // in this search, in order
	// spent is the free points whose whole worth has been counted towards a packing, and charged is how much of each has.
	spent   pointSet
	charged []int
	touched []int32

	levels       []level // the memory of each depth
	sizes, tally []int32
	support      []int32
	coefficients []float64
}

type level struct {
	known, sorted []pointSet
	free          pointSet
}

// keptWitnesses bounds those that a branch keeps. Looking through more would cost more than finding some again.
const keptWitnesses = 128

func newHitter(in *instance) *hitter {
	n := len(in.points)
	return &hitter{
		instance: in, simplex: newSimplex(in.columns, in.frame.Dim+1), spent: newPointSet(n), charged: make([]int, n),
		judge: separate.NewJudge(in.frame, in.y, separate.Standard{ErrorsOnly: true}),
	}
}

// begin turns to a branch, and forgets all else, so that what it does depends on nothing that came before.
func (h *hitter) begin(ctx context.Context, b branch, out *outcome, left *int) {
	h.ctx, h.err, h.out, h.left, h.found = ctx, nil, out, left, nil
	h.wrong, h.free, h.cost = slices.Clone(b.wrong), slices.Clone(b.free), b.cost
	h.simplex.reset()
	h.unpack()
}

// search shows that the branch costs at least the target, or lowers the target until it does.
func (h *hitter) search(known []pointSet, depth int) {
	if depth == len(h.levels) {
		h.levels = append(h.levels, level{})
	}
	own := h.levels[depth]
	own.known, own.free = append(own.known[:0], known...), append(own.free[:0], h.free...)
	for fresh := true; h.cost < h.out.target && h.err == nil; fresh = false {
		if *h.left <= 0 && (depth > 0 || !fresh) {
			h.leave(branch{slices.Clone(h.wrong), slices.Clone(h.free), h.cost, slices.Clone(own.known)})
			break
		}
		point, open := h.choose(&own, fresh)
		if !open {
			break
		}
		// Either the point is wrong, or from here on it is right.
		h.free.remove(point)
		if worth := h.points[point].worth; h.cost+worth < h.out.target {
			own.sorted = own.sorted[:0]
			for _, w := range own.known {
				if !w.has(point) {
					own.sorted = append(own.sorted, w)
				}
			}
			before := len(h.found)
			h.wrong.add(point)
			h.cost += worth
			h.search(own.sorted, depth+1)
			h.cost -= worth
			h.wrong.remove(point)
			own.known = append(own.known, h.found[before:]...)
		}
	}
	copy(h.free, own.free)
	h.levels[depth] = own
}

// choose returns a point to branch on, unless the branch is settled.
func (h *hitter) choose(own *level, fresh bool) (point int32, open bool) {
	allowed := h.out.target - 1 - h.cost
	*h.left -= 30 + len(own.known)*(2+len(h.free))
	if allowed < h.lightest && len(own.known) > 0 {
		return 0, false
	}
	if allowed < 2*h.lightest && len(own.known) > 0 { // One more error must hit them all.
		for _, w := range own.known {
			for i, word := range w {
				h.free[i] &= word
			}
		}
		own.known = own.known[max(0, len(own.known)-1):]
		for point := range h.free.common(h.free) {
			return point, true
		}
		return 0, false
	}
	h.sort(own)
	packed := h.pack(own.known, allowed)
	// Fresh witnesses seldom pay for themselves near the leaves.
	seeking := allowed >= 3*h.lightest
	for more := len(own.known) == 0 || fresh && seeking; more && packed <= allowed; {
		w := h.find(len(own.known) == 0)
		if more = w != nil && seeking; w != nil {
			own.known, packed = append(own.known, w), packed+h.charge(w)
		}
	}
	h.unpack()
	if packed > allowed {
		return 0, false
	} else if len(own.known) == 0 { // The other points seem separable.
		h.out.concede(h.cost, slices.Clone(h.wrong))
		return 0, false
	}
	return h.commonest(own.known), true
}

// sort puts the witnesses in the order of their numbers of free points, and drops the largest of too many.
func (h *hitter) sort(own *level) {
	h.sizes, h.tally = h.sizes[:0], append(h.tally[:0], make([]int32, h.frame.Dim+3)...)
	starts := h.tally
	for _, w := range own.known {
		size := int32(w.countCommon(h.free))
		h.sizes = append(h.sizes, size)
		starts[size+1]++
	}
	for size := range starts[1:] {
		starts[size+1] += starts[size]
	}
	own.sorted = append(own.sorted[:0], own.known...)
	for i, size := range h.sizes {
		own.sorted[starts[size]] = own.known[i]
		starts[size]++
	}
	*h.left -= len(own.known) * (6 + len(h.free))
	own.known, own.sorted = own.sorted[:min(len(own.sorted), keptWitnesses)], own.known
}

// pack returns a cost that the free points must have, or any above most. It shares their worth out among some witnesses.
// Each of those has an error, and no error is counted for more than it is worth.
func (h *hitter) pack(witnesses []pointSet, most int) (packed int) {
	for i := 0; i < len(witnesses) && packed <= most; i++ {
		if !witnesses[i].meets(h.spent) {
			packed += h.charge(witnesses[i])
		}
	}
	return packed
}

// charge gives a witness all that its free points can spare, and returns that. Without any, the branch is empty.
func (h *hitter) charge(w pointSet) int {
	first, share := len(h.touched), math.MaxInt32/2
	for p := range w.common(h.free) {
		h.touched, share = append(h.touched, p), min(share, h.points[p].worth-h.charged[p])
	}
	for _, p := range h.touched[first:] {
		if h.charged[p] += share; h.charged[p] == h.points[p].worth {
			h.spent.add(p)
		}
	}
	*h.left -= 10 + len(w) + 5*(len(h.touched)-first)
	return share
}

func (h *hitter) unpack() {
	for _, p := range h.touched {
		h.charged[p] = 0
	}
	h.touched = h.touched[:0]
	clear(h.spent)
}

// commonest returns the free point of the smallest witness that is in most of the others.
func (h *hitter) commonest(known []pointSet) (best int32) {
	const sample = 32
	smallest, others := known[0], known[:min(len(known), sample)]
	for _, w := range known[max(1, len(known)-4):] { // Those that are new are not yet in order.
		if w.countCommon(h.free) < smallest.countCommon(h.free) {
			smallest = w
		}
	}
	most := -1
	for p := range smallest.common(h.free) {
		count := 0
		for _, w := range others {
			count += int(w[p>>6] >> (p & 63) & 1)
		}
		if *h.left -= len(others); count > most {
			best, most = p, count
		}
	}
	return best
}

// find returns a proved witness with no point that is wrong or spent, and few that are free; or nil. If it must be thorough,
// it asks the judge before it gives up.
func (h *hitter) find(thorough bool) (w pointSet) {
	const freeCost, polish = 0.03, 4
	s := h.simplex
	began := s.work + h.judgeWork()
	defer func() { *h.left -= s.work + h.judgeWork() - began + len(h.points) }()
	h.price(freeCost)
	proposed := s.solve(polish)
	if !proposed && thorough { // A little of a banned point may have cost less than much of the free ones.
		h.price(0)
		proposed = s.solve(0)
	}
	if proposed {
		w = h.confirm()
	}
	if w == nil && thorough {
		w = h.ask()
	}
	if w != nil {
		h.found = append(h.found, w)
	}
	return w
}

func (h *hitter) judgeWork() int { return int(h.judge.Work() / 3) }

func (h *hitter) price(free float64) {
	costs := h.simplex.costs
	for p := range h.points {
		costs[p] = free * float64(h.free[p>>6]>>(p&63)&1)
	}
	for _, out := range [...]pointSet{h.wrong, h.spent} {
		for p := range out.common(out) {
			costs[p] = banned
		}
	}
}

// confirm returns the simplex's witness, if that can be proved.
func (h *hitter) confirm() pointSet {
	h.support, h.coefficients = h.simplex.witness(h.support[:0], h.coefficients[:0])
	w := newPointSet(len(h.points))
	for i, p := range h.support {
		w.add(p)
		h.support[i] = h.points[p].row
		h.coefficients[i] /= h.lengths[h.points[p].index]
	}
	*h.left -= 1500
	proved, err := h.judge.Confirm(h.ctx, h.support, h.coefficients)
	if h.err = cmp.Or(h.err, err); !proved {
		h.simplex.reset()
		return nil
	}
	return w
}

// ask returns the judge's witness among the points that are not wrong, or nil.
func (h *hitter) ask() pointSet {
	verdict, err := h.judge.Decide(h.ctx, h.rowsBut(h.wrong))
	if h.err = cmp.Or(h.err, err); verdict.Witness == nil {
		return nil
	}
	w := newPointSet(len(h.points))
	for p, point := range h.points {
		if _, found := slices.BinarySearch(verdict.Witness.Rows, point.row); found {
			w.add(int32(p))
		}
	}
	return w
}
