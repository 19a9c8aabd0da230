package fewest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// A positive point p and a negative point q conflict if no hyperplane of a box scores p above q. One of them is then wrong,
// whatever the threshold. With the box's centre w and its half-widths h, that is so if
//
//	w.(p-q) + sum of h[j]*|p[j]-q[j]|  <=  0.
//
// Conflicts that share no point each cost an error, so a matching gives a bound. It sees that near points move together,
// which their intervals do not.

// matcher is the memory of a matching.
type matcher struct {
	bytes  [2][]uint64 // of the points that seek partners, and of the others
	keys   [2][]int16
	excess []int32

	words             int
	conflicts         []uint64 // a set of the others for each that seeks
	all, single, open []uint64 // the others; those with no partner; and those that the present search has not been through
	partner           []int32  // of each of the others
	gained            []int32  // for each that seeks, the worth of its partners
	work              int
}

// conflictsSettle reports whether a matching shows that a box reaches the target. centre and reach are about the mean of
// the active points and of their radii.
func (s *boxSearcher) conflictsSettle(b *box, a *active, centre *[scan.FreeAxes]float32, reach float32) bool {
	const fewestFeatures, mostActive = 6, 1024 // Beyond these it does not pay.
	need := s.lane.target - a.cost
	// A unit of 2^scale makes the mean radius under 256, so that most of the h[j]*p[j] fit a byte.
	scale := int32(bits.Len32(uint32(reach)) - 8)
	if s.dim < fewestFeatures || a.len() > mostActive || scale < 0 || a.sides[0].Len == 0 || a.sides[1].Len == 0 {
		return false
	}
	var origin, shifts [scan.FreeAxes]int32
	for axis, halved := range b.halved {
		origin[axis], shifts[axis] = int32(centre[axis]), min(31, scale+int32(halved))
	}
	// The side whose points are worth more seeks, since each of those may take several partners.
	var totals [2]int
	for side, span := range a.sides {
		for _, worth := range span.Of(s.rows.Worth) {
			totals[side] += int(worth)
		}
	}
	seeking := 0
	if heavier := totals[1]*a.sides[0].Len - totals[0]*a.sides[1].Len; heavier > 0 || heavier == 0 && a.sides[1].Len < a.sides[0].Len {
		seeking = 1
	}
	// In units, flooring moves each of the eight distances and the difference of the scores by less than 1. Clipping to a byte
	// hides no more of a distance than the two points' excess. A score strays by the slack, and each point's share of the sum
	// by the lattice's. Keys that are clamped only lose conflicts.
	const largest = 16000
	doubt, middle := int32(s.dim)+(2*a.slack+2*s.slack)>>scale+1, b.low+(b.high-b.low)/2
	m, sign := &s.matcher, int32(1-2*seeking)
	for k, span := range [...]scan.Span{a.sides[seeking], a.sides[1-seeking]} {
		m.bytes[k], m.keys[k], m.excess = sized(m.bytes[k], span.Len), sized(m.keys[k], span.Len), sized(m.excess, span.Len)
		s.face.Quantize(m.bytes[k], m.excess, span.Of(s.rows.At), &origin, &shifts)
		for i, score := range span.Of(s.rows.Score) {
			key := (score - middle) * sign >> scale
			if k == 0 {
				m.keys[k][i] = int16(min(max(int64(key)+int64(m.excess[i]+doubt), -largest), largest))
			} else {
				m.keys[k][i] = int16(min(max(int64(key)-int64(m.excess[i]), -largest), largest))
			}
		}
	}
	m.work = 100 + 6*a.len()
	cost := m.match(a.sides[seeking].Of(s.rows.Worth), a.sides[1-seeking].Of(s.rows.Worth), totals[1-seeking], need)
	s.lane.left -= m.work
	return cost >= need
}

// sized returns n items in the memory of s, with the spare room that the loops need.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n+scan.Spare)[:n] }

// match returns a cost that the conflicts force, and may stop at need. A seeker and its partners cost at least the less of
// its worth and theirs, since either it is wrong or they all are.
func (m *matcher) match(seekers, others []int32, othersWorth, need int) (cost int) {
	m.words = (len(others) + 63) / 64
	m.conflicts, m.single, m.open = sized(m.conflicts, len(seekers)*m.words), sized(m.single, m.words), sized(m.open, m.words)
	m.partner, m.gained = sized(m.partner, len(others)), sized(m.gained, len(seekers))
	for i := range m.single {
		m.single[i] = math.MaxUint64 >> max(0, 64*(i+1)-len(others))
	}
	m.all = append(m.all[:0], m.single...)
	all := m.all
	copy(m.open, all)
	slots, usual := 0, int32((othersWorth+len(others)/2)/len(others))
	for i, worth := range seekers {
		scan.Conflicts(m.conflicts[i*m.words:], m.bytes[1], m.keys[1], m.bytes[0][i], m.keys[0][i])
		for m.gained[i] = 0; m.gained[i] < worth && m.takeSingle(int32(i)); slots++ {
			m.gained[i] += usual
		}
	}
	m.work += len(seekers) * (12 + len(others)/10)
	for i := 0; i < len(seekers) && slots*int(usual) < need+int(usual)-1; i++ {
		for ; m.gained[i] < seekers[i] && m.augment(int32(i)); slots++ {
			m.gained[i] += usual
			copy(m.open, all)
		}
	}
	clear(m.gained)
	for k, word := range all {
		for word &^= m.single[k]; word != 0; word &= word - 1 {
			other := 64*k + bits.TrailingZeros64(word)
			m.gained[m.partner[other]] += others[other]
		}
	}
	for i, worth := range seekers {
		cost += int(min(worth, m.gained[i]))
	}
	return cost
}

// takeSingle gives a seeker a partner that has none, if it has such a conflict.
func (m *matcher) takeSingle(seeker int32) bool {
	for k, word := range m.conflicts[int(seeker)*m.words:][:m.words] {
		if word &= m.single[k]; word != 0 {
			m.single[k] ^= word & -word
			m.partner[64*k+bits.TrailingZeros64(word)] = seeker
			return true
		}
	}
	return false
}

// augment gives a seeker one more partner, by Kuhn's method: it takes that of another seeker who can find a new one.
func (m *matcher) augment(seeker int32) bool {
	if m.work += 8 + 2*m.words; m.takeSingle(seeker) {
		return true
	}
	for k, word := range m.conflicts[int(seeker)*m.words:][:m.words] {
		for word &= m.open[k]; word != 0; word &= m.open[k] {
			m.open[k] ^= word & -word
			if other := 64*k + bits.TrailingZeros64(word); m.augment(m.partner[other]) {
				m.partner[other] = seeker
				return true
			}
		}
	}
	return false
}
