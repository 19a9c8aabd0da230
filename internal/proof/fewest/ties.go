package fewest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Points that lie in one hyperplane stay active in every box about it, however small. So cuts never settle them. A few are
// settled by their witnesses, and many by boxes of their own, in their flat.

// uncuttable is the [box.stalled] of a parked box that is as small as boxes get.
const uncuttable = math.MaxInt8

// settleTies reports whether it has dealt with a box whose cuts have stalled. It always does if the box cannot be cut.
func (s *boxSearcher) settleTies(b *box, a *active, last bool) bool {
	b.stalled = 0
	if !last && !s.seemFlat(a) {
		return false
	}
	root, l := s.sides(b, len(s.instance.points)), s.lane
	for _, w := range l.recent {
		if !w.meets(root.wrong) {
			root.known = append(root.known, w)
		}
	}
	h, spent := s.hitters.Get().(*hitter), false
	defer s.hitters.Put(h)
	share := 300 * len(s.instance.points) * s.frame.Dim
	left := share
	h.begin(s.ctx, root, &l.outcome, &left)
	h.leave = func(branch) { spent = true }
	h.search(root.known, 0)
	l.recent = append(l.recent, h.found...)
	l.recent = l.recent[max(0, len(l.recent)-keptWitnesses):]
	l.left -= share - left + len(s.lattice.points)*(4+2*s.dim)
	if s.err = h.err; spent {
		if last {
			b.stalled = uncuttable
		}
		l.parked = append(l.parked, *b)
	}
	return true
}

// seemFlat reports whether the active points lie in a hyperplane, as far as the lattice shows.
func (s *boxSearcher) seemFlat(a *active) bool {
	var basis [mostBoxed][mostBoxed]float64
	var origin, v [mostBoxed]float64
	rank, placed := 0, s.frame.NoBias
	for _, side := range a.sides {
		for _, at := range side.Of(s.rows.At) {
			for j := range v {
				v[j] = float64(s.table[int(at)+j]) - origin[j]
			}
			if !placed {
				origin, placed = v, true
				continue
			}
			noise := float64(64*s.slack) + 1e-4*floats.Norm(v[:], 2)
			for k := range basis[:rank] {
				floats.AddScaled(v[:], -floats.Dot(v[:], basis[k][:]), basis[k][:])
			}
			s.lane.left -= 40 + 12*rank
			if rest := floats.Norm(v[:], 2); rest > noise {
				floats.ScaleTo(basis[rank][:], 1/rest, v[:])
				if rank++; rank == s.dim {
					return false
				}
			}
		}
	}
	return true
}

// flat is a search of the active points of some boxes, by themselves. A box costs at least what it has settled, and what any
// hyperplane costs on those.
type flat struct {
	*boxMethod // nil if they lie in no flat, or are otherwise beyond it
	// bound is what is proved of them, and wrong is points to get wrong for that cost, if it is the least.
	bound int
	wrong pointSet
}

// unpark deals with the last parked box, or does some work towards that.
func (m *boxMethod) unpark(ctx context.Context) (work int, err error) {
	b := m.parked[len(m.parked)-1]
	root := m.sides(&b, len(m.instance.points))
	need := m.pass.target - root.cost
	work = len(m.lattice.points) * (4 + 2*m.dim)
	f, err := m.flatOf(ctx, root.free)
	if err != nil {
		return work, err
	}
	if f.boxMethod != nil && f.bound < need && f.wrong == nil {
		more, err := f.advance(ctx, need)
		return work + more, err
	}
	m.parked = m.parked[:len(m.parked)-1]
	if f.wrong != nil && f.bound < need {
		// A hyperplane through the flat, tilted a little, may do as well on it and leave the other points as they are.
		for i, word := range f.wrong {
			root.wrong[i] |= word
		}
		if attained, err := m.isSeparable(ctx, m.lattice.points, root.wrong); err != nil {
			return work, err
		} else if attained {
			m.pass.concede(root.cost+f.bound, root.wrong)
		}
	}
	switch {
	case root.cost+f.bound >= m.pass.target:
	case b.stalled == uncuttable:
		m.pass.concede(root.cost+f.bound, nil)
	default:
		b.stalled = -int8(m.dim)
		m.pass.add(b)
	}
	return work, nil
}

// flatOf returns that of some points, which keeps what has been proved of them.
func (m *boxMethod) flatOf(ctx context.Context, set pointSet) (*flat, error) {
	const mostKept = 1024
	key := fmt.Sprint([]uint64(set))
	if f := m.flats[key]; f != nil {
		return f, nil
	}
	points := slices.Collect(set.common(set))
	features, err := m.frame.Independent(ctx, m.rowsOf(points))
	f := &flat{}
	if 0 < len(features) && len(features) < m.dim {
		f.boxMethod = newBoxMethod(m.instance, points, features)
	}
	if len(m.flats) == mostKept {
		clear(m.flats)
	}
	m.flats[key] = f
	return f, err
}

// advance does some work towards a bound of need.
func (f *flat) advance(ctx context.Context, need int) (work int, err error) {
	if f.pass == nil && !f.begin(need) {
		f.boxMethod = nil
		return 0, nil
	}
	if work, err = f.round(ctx); err != nil || !f.isDone() {
		return work, err
	}
	f.bound, f.wrong = max(f.bound, f.pass.target), f.pass.wrong
	if f.pass = nil; f.bound < f.aim && f.wrong == nil {
		f.boxMethod = nil
	}
	return work, nil
}
