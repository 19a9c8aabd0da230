// Package fewest looks for the hyperplane with the fewest errors, and for a proof that
// none has fewer. The problem is NP-hard, so both get a budget. It is counted in
// operations, and the answer does not depend on the clock or on the number of threads.
package fewest

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/separate"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Options says how to search.
type Options struct {
	Effort float64 // a multiple of the default budget
	Seed   uint64
	NoBias bool
	Origin *separate.Origin // nil unless the problem's features are monomials
	// Workers is the number of goroutines, from [Workers].
	Workers int
}

const (
	// defaultWork takes two cores a few seconds. A unit is about a multiply-add.
	defaultWork = 1.7e10
	// Each round has twice the work of the one before, and longer restarts. Easy problems
	// end, with a proof, in the first few.
	defaultRounds = 8
	jobs          = 16 // in a round, whatever the number of threads
)

// Workers returns how many goroutines a run that starts now should have.
func Workers() int { return pace.Workers(1 + jobs) }

// Bytes returns the memory that a search on workers goroutines takes.
func Bytes(rows, features, workers int) float64 {
	n, dim := float64(rows), float64(features+1)
	whitening := 16*n*dim + 32*math.Pow(min(dim, mostWhitened), 2)
	return separate.Bytes(rows, features) + whitening + 64*n*float64(workers) + 16*jobs*dim
}

// Found is a hyperplane and its errors.
type Found struct {
	linear.Hyperplane
	Errors int
}

// Search goes on from some weights, a round at a time.
type Search struct {
	Options
	problem *data.Problem
	scanner *scan.BinaryScanner
	best    Found
	found   []Found // in this round
	round   int     // the next
	prover  *prover // nil before the first round, as is space
	space   *space
}

// NewSearch returns a search of a problem of two classes, which has done nothing yet.
func NewSearch(problem *data.Problem, start Found, o Options) *Search {
	return &Search{Options: o, problem: problem, scanner: scan.NewBinaryScanner(problem.X, problem.Y), best: start}
}

// LowerBound returns a number of errors that no hyperplane goes below.
func (s *Search) LowerBound() int {
	if s.prover == nil {
		return 0
	}
	return min(s.prover.bound, s.best.Errors) // Rounded scores can, rarely, get right what exact ones cannot.
}

// Done reports whether the work is spent, or the best weights are proved to be so.
func (s *Search) Done() bool { return s.round >= s.rounds() || s.best.Errors <= s.LowerBound() }

func (s *Search) rounds() int { return max(1, defaultRounds+int(math.Round(math.Log2(s.Effort)))) }

// Step does the next part of the work. Even with an error, it returns each hyperplane that it has found with fewer
// errors than any before.
func (s *Search) Step(ctx context.Context) (_ []Found, err error) {
	s.found = nil
	if s.space == nil {
		err = s.prepare(ctx)
		return s.found, err
	}
	// A round is skipped if it would not pay for one pass over the rows.
	work := math.Ldexp(s.Effort, s.round-s.rounds()) * defaultWork
	if work >= jobs*s.space.epochWork() || s.round == s.rounds()-1 {
		err = s.runRound(ctx, work)
	}
	if err == nil {
		s.round++
	}
	return s.found, err
}

// prepare answers at once for rows that are separable.
func (s *Search) prepare(ctx context.Context) error {
	frame, err := separate.NewFrame(ctx, s.problem.X, s.problem.Rows, s.NoBias)
	if err != nil {
		return err
	}
	frame.Origin = s.Origin
	judge := separate.NewJudge(frame, s.problem.Y, separate.Standard{LargestMargin: true, OrDecimals: true})
	verdict, err := judge.Decide(ctx, s.problem.Rows)
	if err != nil {
		return err
	}
	if verdict.Separator != nil {
		return s.offer(ctx, *verdict.Separator)
	}
	s.prover = newProver(frame, s.problem)
	s.space, err = whiten(ctx, frame, s.problem)
	return err
}

// runRound runs the prover beside some restarts, and then takes what they found in a fixed order.
func (s *Search) runRound(ctx context.Context, work float64) error {
	const proverShare = 0.15
	normals, best := make([][]float64, jobs), s.space.normal(s.best.Hyperplane)
	err := pace.Each(ctx, s.Workers, 1+jobs, func(i int) (err error) {
		if i == 0 {
			return s.prover.advance(ctx, s.best.Errors, proverShare*work)
		}
		j := newJob(s.space, seeds.Refine.Job(s.Seed, int64(s.round), int64(i)))
		normals[i-1], err = j.run(ctx, i-1, best, (1-proverShare)*work/jobs)
		return err
	})
	for i := 0; i < jobs && err == nil; i++ {
		err = s.offer(ctx, s.space.weights(normals[i]))
	}
	if err == nil && s.prover.found != nil {
		return cmp.Or(s.offer(ctx, *s.prover.found), s.offerWhole(ctx, s.prover.found.W))
	}
	return err
}

// offerWhole tries small whole weights that point about as w does. Without a bias, the best boundary may have to
// pass exactly through positive rows, which rounded weights miss.
func (s *Search) offerWhole(ctx context.Context, w []float64) error {
	const largest = 64
	for size := 1.0; s.NoBias && size <= largest && s.best.Errors > s.prover.bound; size++ {
		whole := floats.ScaleTo(make([]float64, len(w)), size/floats.Norm(w, math.Inf(1)), w)
		for j := range whole {
			whole[j] = math.Round(whole[j]) + 0
		}
		if err := s.offer(ctx, linear.Hyperplane{W: whole}); err != nil {
			return err
		}
	}
	return nil
}

// offer counts the errors of w on the rows as given.
func (s *Search) offer(ctx context.Context, w linear.Hyperplane) error {
	if !s.scanner.Set(w) {
		return nil
	}
	errors, err := s.scanner.Errors(ctx, s.problem.Rows, s.best.Errors)
	if err != nil || errors == s.best.Errors {
		return context.Cause(ctx) // Weights whose scores overflow are just no better.
	}
	s.best = Found{w, errors}
	s.found = append(s.found, s.best)
	return nil
}
