package fewest

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/pace"
)

// lanes is the number of stacks in a pass, whatever the number of threads.
const lanes = 16

// A pass is a depth-first search for a proof that no hyperplane costs less than a target. Where a part of the search holds
// such a hyperplane, or cannot be decided, the target falls to what that part is sure to cost. So the target that a pass
// ends with is proved, and no part is ever passed over.
//
// It runs in rounds. Within one, the lanes learn nothing of each other, so the threads have no effect on the result.
type pass[Node any] struct {
	outcome
	work  int
	lanes [lanes]lane[Node]
}

// outcome is a target, and the points to get wrong in order to cost no more, if a search has come upon them.
type outcome struct {
	target int
	wrong  pointSet
}

// lane is one share of a pass.
type lane[Node any] struct {
	outcome
	stack []Node // the parts that are left, with the largest first
	left  int    // the work that it may still do in this round
	// recent is witnesses that may be of use again, and parked is boxes that need a search of their own.
	recent []pointSet
	parked []Node
	_      [64]byte // Lanes on two cores must not share a cache line.
}

// concede lowers the target to a cost that a part of the search cannot rule out. wrong may be nil.
func (o *outcome) concede(cost int, wrong pointSet) {
	if cost < o.target {
		o.target, o.wrong = cost, wrong
	}
}

func newPass[Node any](target int, roots ...Node) *pass[Node] {
	p := &pass[Node]{outcome: outcome{target: target}}
	p.add(roots...)
	return p
}

// add gives the pass more to search. The last is the first to be.
func (p *pass[Node]) add(nodes ...Node) { p.lanes[0].stack = append(p.lanes[0].stack, nodes...) }

func (p *pass[Node]) done() bool {
	return p.target <= 0 || !slices.ContainsFunc(p.lanes[:], func(l lane[Node]) bool { return len(l.stack) > 0 })
}

// round has each lane explore its nodes for a while, which is at least leastWork. It returns the work done. explore must
// search a node wholly, or put what is left of it on the lane's stack, the smallest part first.
func (p *pass[Node]) round(ctx context.Context, workers, leastWork int, explore func(*lane[Node], Node) error) (work int, _ error) {
	const mostWork = 4e6 // so that a find soon reaches the other lanes, and a cancellation is prompt
	share := max(leastWork, min(p.work/(4*lanes), mostWork))
	p.spread()
	err := pace.Each(ctx, workers, lanes, func(i int) (err error) {
		l := &p.lanes[i]
		for l.outcome, l.left = (outcome{target: p.target}), share; l.left > 0 && len(l.stack) > 0 && err == nil; {
			last := len(l.stack) - 1
			node := l.stack[last]
			l.stack = slices.Delete(l.stack, last, last+1)
			err = explore(l, node)
			slices.Reverse(l.stack[last:])
		}
		return err
	})
	if err != nil {
		p.concede(0, nil) // Some nodes are lost.
		return 0, err
	}
	for i := range p.lanes {
		l := &p.lanes[i]
		p.concede(l.target, l.wrong)
		work += share - l.left
	}
	p.work += work
	return work, nil
}

// spread gives each idle lane the largest node of the lane that has most.
func (p *pass[Node]) spread() {
	for i := range p.lanes {
		idle, fullest := &p.lanes[i], &p.lanes[0]
		for k := range p.lanes {
			if len(p.lanes[k].stack) > len(fullest.stack) {
				fullest = &p.lanes[k]
			}
		}
		if len(idle.stack) == 0 && len(fullest.stack) > 1 {
			idle.stack = append(idle.stack, fullest.stack[0])
			fullest.stack = slices.Delete(fullest.stack, 0, 1)
		}
	}
}
