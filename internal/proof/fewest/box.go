package fewest

import "github.com/perceptron/perceptron/internal/ml/scan"

// box is the hyperplanes w.x = t of a lattice, for a box of w on a face of the cube and a range of t. Every hyperplane but
// that with no weights is on one of the faces, up to its length.
type box struct {
	fixed, sign int8 // the weight that is fixed on the face, at -1 or +1
	// On each free axis, the centre in units of 2^-finest, and the number of times that its width of 2 was halved.
	centre [scan.FreeAxes]int32
	halved [scan.FreeAxes]int8
	// low <= t < high. Without a bias t is 0, and they are 0 and 1.
	low, high int32
	// stalled counts the cuts since a point was last settled. It is negative to put off the next look at the ties.
	stalled int8
}

// finest is the most times that a width is halved. By then no score can move.
const finest = latticeBits + 1

// faces returns the boxes that hold all of a lattice's hyperplanes, with that of the best one last.
func (l *lattice) faces(noBias bool) (all []box) {
	const beyond = (mostBoxed + 1) << latticeBits // any score
	for fixed := l.dim - 1; fixed >= 0; fixed-- {
		for _, sign := range []int8{-1, 1} {
			b := box{fixed: int8(fixed), sign: sign, low: -beyond, high: beyond}
			if noBias {
				b.low, b.high = 0, 1
			}
			all = append(all, b)
		}
	}
	return all
}

// half returns the lower or the upper half of b along an axis, for a sign of -1 or 1.
func (b box) half(axis int, sign int32) box {
	b.halved[axis]++
	b.centre[axis] += sign << (finest - b.halved[axis])
	return b
}

// interval returns a point's score at the centre of b, and a radius within which all its scores in b lie. The first is off
// by less than the lattice's slack and 1.
func (l *lattice) interval(b *box, face *scan.Face, i int) (score, radius int32) {
	row := l.table[i*mostBoxed:][:mostBoxed]
	sum, reach := int64(b.sign)*int64(row[b.fixed])<<finest, int64(0)
	for axis := range l.dim - 1 {
		v := int64(row[face.Column(axis)])
		sum, reach = sum+int64(b.centre[axis])*v, reach+max(v, -v)<<(finest-b.halved[axis])
	}
	return int32(sum >> finest), int32(reach>>finest) + 2 + l.slack
}

// sides sorts a lattice's points by what the hyperplanes of a box make of them. Those in neither set are certainly right.
func (l *lattice) sides(b *box, points int) (found branch) {
	found.wrong, found.free = newPointSet(points), newPointSet(points)
	face := scan.NewFace(l.table, int(b.fixed))
	for i, p := range l.points {
		score, radius := l.interval(b, &face, i)
		below, above := score+radius < b.low, score-radius >= b.high
		switch {
		case !below && !above:
			found.free.add(p)
		case below == (i < l.positives):
			found.wrong.add(p)
			found.cost += int(l.worth[i])
		}
	}
	return found
}
