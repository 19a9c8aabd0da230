package fewest

import (
	"context"
)

// witnessMethod proves bounds by hitting witnesses. It suits few errors, in any number of features.
//
// It begins with a packing, which gives a bound at once however many the errors are, and then branches.
type witnessMethod struct {
	*instance
	ladder
	root   branch
	packer *hitter // nil once the packing is whole
	pass   *pass[branch]
}

func newWitnessMethod(ctx context.Context, in *instance) *witnessMethod {
	n := len(in.points)
	m := &witnessMethod{instance: in, root: branch{wrong: newPointSet(n), free: newPointSet(n)}, packer: newHitter(in)}
	for p := range in.points {
		m.root.free.add(int32(p))
	}
	m.packer.begin(ctx, m.root, nil, nil)
	return m
}

func (m *witnessMethod) progress() *ladder { return &m.ladder }

func (m *witnessMethod) step(ctx context.Context, left float64) (work int, err error) {
	if m.packer != nil {
		return m.pack(ctx)
	}
	if m.pass == nil {
		// Each further error multiplies the work, so a target rises by one at a time.
		m.pass = newPass(m.next(m.goal(), m.usualWorth, left), m.root)
	}
	m.pass.concede(m.goal(), nil)
	work, err = m.pass.round(ctx, m.workers, 20*m.frame.Dim*m.frame.Dim*m.frame.Dim+20_000, func(l *lane[branch], b branch) error {
		h := m.hitters.Get().(*hitter)
		defer m.hitters.Put(h)
		h.begin(ctx, b, &l.outcome, &l.left)
		h.leave = func(rest branch) { l.stack = append(l.stack, rest) }
		h.search(b.known, 0)
		return h.err
	})
	if err == nil && m.pass.wrong != nil {
		err = m.realize(ctx, m.pass.wrong)
		m.pass.wrong = nil
	}
	if err == nil && m.pass.done() {
		m.climb(m.pass.target, m.pass.work, m.goal())
		m.pass = nil
	}
	return work, err
}

func (m *witnessMethod) pack(ctx context.Context) (work int, _ error) {
	const share = 2e6
	h, left := m.packer, int(share)
	for h.ctx, h.left, h.err = ctx, &left, nil; left > 0 && m.bound < m.goal(); h.found = nil {
		w := h.find(len(m.root.known) == 0)
		if w == nil {
			m.packer = nil
			break
		}
		if m.bound += h.charge(w); len(m.root.known) < keptWitnesses {
			m.root.known = append(m.root.known, w)
		}
	}
	return share - left, h.err
}
