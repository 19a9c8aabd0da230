package fewest

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// point stands for all the rows that have the same values.
type point struct {
	row   int32 // one of them, of the class that outweighs the other there
	index int32 // of that row among the problem's
	y     int8
	worth int // by how much
}

// distinct returns the points of a problem, and the cost of the errors that every hyperplane makes beside those on them. One
// class is wrong wherever rows of both coincide. Without a bias, so is a negative row of zeros.
func distinct(frame *separate.Frame, problem *data.Problem) (points []point, forced int) {
	const negative, positive = 0, 1
	var sides [][2]point
	var key []byte
	seen := map[string]int{}
	for i, row := range problem.Rows {
		key = key[:0]
		for _, v := range frame.Inputs(row) {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0)) // Adding zero turns -0 into 0.
		}
		k, found := seen[string(key)]
		if !found {
			k, sides = len(sides), append(sides, [2]point{})
			seen[string(key)] = k
		}
		side := &sides[k][problem.Class[row]]
		*side = point{row, int32(i), problem.Y[row], side.worth + int(problem.WeightOf(int(row)))}
	}
	for _, both := range sides {
		more, less := both[positive], both[negative]
		if less.worth > more.worth {
			more, less = less, more
		}
		if frame.NoBias && isOrigin(frame, more.row) {
			forced += both[negative].worth
			continue
		}
		if forced, more.worth = forced+less.worth, more.worth-less.worth; more.worth > 0 {
			points = append(points, more)
		}
	}
	return points, forced
}

func isOrigin(frame *separate.Frame, row int32) bool {
	centred := frame.Origin != nil && frame.Origin.Centre != nil
	return !centred && !slices.ContainsFunc(frame.Inputs(row), func(v float64) bool { return v != 0 })
}

// pointSet has a bit for each point.
type pointSet []uint64

func newPointSet(points int) pointSet { return make(pointSet, (points+63)/64) }

func (s pointSet) has(p int32) bool { return s[p>>6]>>(p&63)&1 != 0 }
func (s pointSet) add(p int32)      { s[p>>6] |= 1 << (p & 63) }
func (s pointSet) remove(p int32)   { s[p>>6] &^= 1 << (p & 63) }

// common yields the points that are in both s and t.
func (s pointSet) common(t pointSet) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for word &= t[i]; word != 0; word &= word - 1 {
				if !yield(int32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// countCommon returns their number.
func (s pointSet) countCommon(t pointSet) (n int) {
	for i, word := range t[:len(s)] {
		n += bits.OnesCount64(word & s[i])
	}
	return n
}

func (s pointSet) meets(t pointSet) bool {
	var common uint64
	for i, word := range t[:len(s)] {
		common |= word & s[i]
	}
	return common != 0
}
