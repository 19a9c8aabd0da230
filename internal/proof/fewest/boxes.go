package fewest

import (
	"context"
	"math"
)

// boxMethod proves bounds by searching boxes of directions. It suits few features, with any number of errors.
type boxMethod struct {
	*instance
	ladder
	members  []int32 // the points that it is about
	features []int   // that tell them apart

	*lattice // of the present pass
	pass     *pass[box]
	parked   []box
	flats    map[string]*flat
}

func newBoxMethod(in *instance, members []int32, features []int) *boxMethod {
	return &boxMethod{instance: in, members: members, features: features, flats: map[string]*flat{}}
}

func (m *boxMethod) progress() *ladder { return &m.ladder }

func (m *boxMethod) step(ctx context.Context, left float64) (work int, err error) {
	if m.pass == nil && !m.begin(m.next(m.goal(), math.MaxInt32, left)) {
		m.stuck = true
		return 0, nil
	}
	m.pass.concede(m.goal(), nil)
	if work, err = m.round(ctx); err == nil && m.pass.wrong != nil {
		err = m.realize(ctx, m.pass.wrong)
		m.pass.wrong = nil
	}
	if err == nil && m.isDone() {
		m.climb(m.pass.target, m.pass.work, m.goal())
		m.pass = nil
	}
	return work, err
}

// begin starts a pass, unless the points have no lattice.
func (m *boxMethod) begin(target int) bool {
	if m.lattice = m.newLattice(m.members, m.features, min(m.goal()/m.usualWorth, len(m.members))); m.lattice == nil {
		return false
	}
	m.aim, m.pass, m.parked = target, newPass(target, m.faces(m.frame.NoBias)...), nil
	if m.frame.NoBias { // Weights of 0 are on no face, and get just the negative points wrong.
		cost, wrong := 0, newPointSet(len(m.instance.points))
		for i := m.positives; i < len(m.worth); i++ {
			cost += int(m.worth[i])
			wrong.add(m.lattice.points[i])
		}
		m.pass.concede(cost, wrong)
	}
	return true
}

func (m *boxMethod) isDone() bool { return m.pass.target <= 0 || m.pass.done() && len(m.parked) == 0 }

func (m *boxMethod) round(ctx context.Context) (work int, err error) {
	if len(m.parked) > 0 {
		work, err = m.unpark(ctx)
		m.pass.work += work
		return work, err
	}
	work, err = m.pass.round(ctx, m.workers, 60*len(m.members)*m.dim+20_000, func(l *lane[box], b box) error {
		s := m.searchers.Get().(*boxSearcher)
		defer m.searchers.Put(s)
		s.boxMethod = m
		return s.explore(ctx, l, b)
	})
	for i := range m.pass.lanes {
		l := &m.pass.lanes[i]
		m.parked, l.parked = append(m.parked, l.parked...), nil
	}
	return work, err
}
