// Package hull finds the point of the convex hull of some y*z that is nearest the
// origin. If that is the origin itself, no hyperplane separates the rows. Otherwise it
// is the normal of the one with the largest margin.
//
// The method is Lawson and Hanson's for non-negative least squares. With a column
// (y*z, 1) in E for each row, and f = (0, 1), it minimizes norm(f - E*u) over u >= 0.
// All of it is in floating point, so a caller must check what it finds.
package hull

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/pace"
)

// Problem is the rows that a solver looks at.
type Problem struct {
	Z    []float64 // the rows, one after another, of about unit size
	Y    []int8
	Rows []int32
	// Likely is some of Rows to look at first, such as those of a like problem's answer.
	Likely []int32
	// Loose lets positive rows lie on the boundary. The origin then counts only if
	// some negative row helps to make it.
	Loose bool
	// AnyMargin stops at the first normal with about half the largest margin. Loose
	// rows have none to give up, so it does not apply with them.
	AnyMargin bool
}

// Nearest is a combination of rows. Its slices are valid until the next Solve.
type Nearest struct {
	Rows         []int32
	Coefficients []float64 // positive
	// Normal is the combination itself. At the nearest point, every y*z . Normal is at
	// least Distance^2.
	Normal   []float64
	Distance float64
}

// AtOrigin reports whether the distance is lost in rounding.
func (n Nearest) AtOrigin() bool { return n.Distance <= noise }

// noise is the size of rounding errors, for rows of about unit size.
const noise = 0x1p-47

// Solver solves problems of one dimension, and keeps its memory between them. It is for
// one goroutine.
type Solver struct {
	// Work counts the multiply-adds so far, with an allowance for overhead.
	Work int64

	Problem
	dim      int
	basis    qr
	active   []int32 // the rows with a positive coefficient
	u, trial []float64
	residual []float64 // f - E*u
	column   []float64
	pool     []int32
	barred   []int32 // rows that rounding has kept out since the last step
	pacer    pace.Pacer
}

// Bytes returns the memory that a solver takes.
func Bytes(rows, dim int) float64 { return 16 * float64(min(rows, dim+1)+8) * float64(dim+1) }

// NewSolver returns a solver for rows of length dim.
func NewSolver(dim int) *Solver {
	return &Solver{dim: dim, residual: make([]float64, dim+1), column: make([]float64, dim+1)}
}

// Solve fails only if ctx ends.
func (s *Solver) Solve(ctx context.Context, p Problem) (Nearest, error) {
	s.pool = append(s.pool[:0], p.Likely...)
	s.Problem, s.active, s.u, s.barred = p, s.active[:0], s.u[:0], s.barred[:0]
	s.basis.reset()
	distance := s.basis.residual(s.residual)
	// A few times dim steps are usual. The limit is for a cycle that rounding causes.
	for step := 0; step < 100*(s.dim+10) && distance > noise; step++ {
		if err := s.spend(ctx, len(s.pool)+6*len(s.active)); err != nil {
			return Nearest{}, err
		}
		least := noise * distance
		if s.AnyMargin && !s.Loose {
			least = max(least, distance*distance/2)
		}
		row := s.steepest(s.pool, least)
		if row < 0 {
			if err := s.refill(ctx, least); err != nil {
				return Nearest{}, err
			}
			if row = s.steepest(s.pool, least); row < 0 {
				break
			}
		}
		if s.enter(row) {
			s.barred, distance = s.barred[:0], s.basis.residual(s.residual)
		} else {
			s.barred = append(s.barred, row)
		}
	}
	normal := floats.ScaleTo(s.column[:s.dim], -1, s.residual[:s.dim])
	return Nearest{Rows: s.active, Coefficients: s.u, Normal: normal, Distance: distance}, nil
}

func (s *Solver) spend(ctx context.Context, vectors int) error {
	work := vectors * (s.dim + 16)
	s.Work += int64(work)
	return s.pacer.Step(ctx, work)
}

func (s *Solver) z(row int32) []float64 { return s.Z[int(row)*s.dim:][:s.dim] }

// last returns the last entry of a row's column.
func (s *Solver) last(row int32) float64 {
	if s.Loose && s.Y[row] > 0 {
		return 0
	}
	return 1
}

// steepest returns the row that would shorten the residual fastest, if by more than
// least, or -1.
func (s *Solver) steepest(rows []int32, least float64) int32 {
	best := int32(-1)
	for _, row := range rows {
		slope := float64(s.Y[row])*floats.Dot(s.z(row), s.residual[:s.dim]) + s.last(row)*s.residual[s.dim]
		if slope > least && !slices.Contains(s.active, row) && !slices.Contains(s.barred, row) {
			best, least = row, slope
		}
	}
	return best
}

// refill makes a pool of the steepest row from each of some slices of the rows. Most
// steps then look at the pool alone.
func (s *Solver) refill(ctx context.Context, least float64) error {
	size := 4*s.dim + 8
	if len(s.Rows) <= 2*size {
		s.pool = append(s.pool[:0], s.Rows...)
		return nil
	}
	s.pool = append(s.pool[:0], s.active...)
	for rows := range slices.Chunk(s.Rows, len(s.Rows)/size) {
		if err := s.spend(ctx, len(rows)); err != nil {
			return err
		}
		if row := s.steepest(rows, least); row >= 0 {
			s.pool = append(s.pool, row)
		}
	}
	return nil
}

// enter makes a row active, and moves to the least-squares solution on the active rows.
// Any row whose coefficient reaches zero on the way leaves.
func (s *Solver) enter(row int32) bool {
	floats.ScaleTo(s.column[:s.dim], float64(s.Y[row]), s.z(row))
	s.column[s.dim] = s.last(row)
	if !s.basis.push(s.column) {
		return false
	}
	if s.trial = s.basis.solve(s.trial); !(s.trial[len(s.active)] > 0) {
		s.basis.remove(len(s.active))
		return false
	}
	s.active, s.u = append(s.active, row), append(s.u, 0)
	for {
		share, leaving := math.Inf(1), -1
		for i, t := range s.trial {
			if toZero := s.u[i] / max(s.u[i]-t, math.SmallestNonzeroFloat64); t <= 0 && toZero < share {
				share, leaving = toZero, i
			}
		}
		if leaving < 0 {
			copy(s.u, s.trial)
			return true
		}
		for i, t := range s.trial {
			s.u[i] = max(0, s.u[i]+share*(t-s.u[i]))
		}
		s.active, s.u = slices.Delete(s.active, leaving, leaving+1), slices.Delete(s.u, leaving, leaving+1)
		s.basis.remove(leaving)
		s.trial = s.basis.solve(s.trial)
	}
}
