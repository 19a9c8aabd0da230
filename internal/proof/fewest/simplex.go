package fewest

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// simplex proposes witnesses. It is the revised simplex method for
//
//	sum of u[p]*(y*z of point p, 1) = (0, 1), u >= 0, with the least sum of u[p]*costs[p].
//
// Every basis is a witness among all the points. A point is kept out only by its cost, so each search goes on from the last.
type simplex struct {
	columns *scan.Columns
	costs   []float64
	work    int

	rows, stride                          int
	basis                                 []int32   // a point for each equation, or artificial
	inverse                               []float64 // of the basis, by columns; then the solution of slightly other equations, which has no ties
	order                                 []int32   // of those columns
	pivots                                int       // since the last reset
	prices, entering, direction, pivotRow []float64
}

const artificial = -1

// banned is the cost of a point that a witness must not have. Artificial variables have it too.
const banned = 1.0

func newSimplex(columns *scan.Columns, rows int) *simplex {
	stride := scan.Padded(rows)
	vector := func() []float64 { return make([]float64, stride+1) }
	return &simplex{
		columns: columns, costs: make([]float64, columns.Len()), rows: rows, stride: stride, basis: make([]int32, rows),
		inverse: make([]float64, (rows+2)*stride), order: linear.InOrder(rows),
		prices: vector(), entering: vector(), direction: vector()[:stride], pivotRow: vector()[:rows+1],
	}
}

func (s *simplex) column(j int) []float64 { return s.inverse[j*s.stride:][:s.rows] }

// reset goes back to the artificial basis, which also clears the rounding errors so far.
func (s *simplex) reset() {
	const nudge = 1e-8
	clear(s.inverse)
	for j := range s.rows {
		_, fraction := math.Modf(float64(j+1) * math.Phi)
		s.basis[j], s.column(j)[j], s.column(s.rows)[j] = artificial, 1, nudge*(1+fraction)
	}
	s.column(s.rows)[s.rows-1]++
	s.pivots = 0
}

func (s *simplex) cost(point int32) float64 {
	if point == artificial {
		return banned
	}
	return s.costs[point]
}

// negligible is a coefficient that rounding may have made.
const negligible = 1e-10

// isWitness reports whether the solution has only points that are allowed.
func (s *simplex) isWitness() bool {
	for i, u := range s.column(s.rows - 1) {
		if u < -negligible || u > negligible && s.cost(s.basis[i]) == banned {
			return false
		}
	}
	return true
}

// solve reports whether it has found a witness. It goes on to a cheaper one for up to so many more pivots.
func (s *simplex) solve(polish int) bool {
	const freshPivots, leastGain = 60, 1e-9
	if s.pivots > freshPivots*s.rows {
		s.reset()
	}
	basic := s.entering[:s.rows]
	for i, point := range s.basis {
		basic[i] = s.cost(point)
	}
	for j := range s.rows {
		s.prices[j] = floats.Dot(basic, s.column(j))
	}
	s.work += s.rows * (8 + s.rows/3)
	for range freshPivots * s.rows {
		if s.isWitness() {
			if polish--; polish < 0 {
				return true
			}
		}
		s.work += 60 + 8*s.rows + s.rows*(len(s.costs)+4*s.rows)/14
		point, reduced := s.columns.Cheapest(s.costs, s.prices)
		if !(reduced < -leastGain) || !s.enter(point) {
			break
		}
	}
	return s.isWitness()
}

// enter brings a point into the basis, unless nothing can leave.
func (s *simplex) enter(point int) bool {
	const leastPivot = 1e-7
	s.columns.Copy(s.entering, point)
	scan.Combine(s.direction, s.inverse, s.order, s.entering)
	leaving, room, slope := -1, 1.0, 0.0 // The least room/slope leaves.
	for i, u := range s.column(s.rows) {
		if d := s.direction[i]; d > leastPivot && u*slope < room*d {
			leaving, room, slope = i, u, d
		}
	}
	if leaving < 0 {
		return false
	}
	reduced := s.costs[point] - floats.Dot(s.prices[:s.rows], s.entering[:s.rows])
	for j := range s.pivotRow {
		s.pivotRow[j] = -s.inverse[j*s.stride+leaving] / slope
		s.prices[j] -= reduced * s.pivotRow[j]
	}
	s.direction[leaving]--
	scan.AddOuter(s.inverse, s.pivotRow, s.direction)
	s.basis[leaving] = int32(point)
	s.pivots++
	return true
}

// witness appends the points of the solution, and their coefficients.
func (s *simplex) witness(points []int32, coefficients []float64) ([]int32, []float64) {
	for i, u := range s.column(s.rows - 1) {
		if u > negligible {
			points, coefficients = append(points, s.basis[i]), append(coefficients, u)
		}
	}
	return points, coefficients
}
