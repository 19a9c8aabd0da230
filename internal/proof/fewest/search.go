// Package fewest looks for the hyperplane with the fewest errors, and for a proof that
// none has fewer. The proof has two methods, in boxes.go and witnesses.go.
//
// The problem is NP-hard, so both get a budget. It is counted in
// operations, and the answer does not depend on the clock or on the number of threads.
package fewest

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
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
	// The search and the proof each take two cores a few seconds by default. A unit of the first is about a multiply-add.
	searchWork, proofWork = 1.45e10, 4e9
	// Each round has twice the work of the one before, and longer restarts. Easy problems
	// end, with a proof, in the first few.
	defaultRounds = 8
	jobs          = 16 // in a round, whatever the number of threads
	// MaxWeight bounds the sum of the rows' weights.
	MaxWeight = 1 << 29
)

// Workers returns how many goroutines a run that starts now should have.
func Workers() int { return pace.Workers(jobs) }

// Bytes returns the memory that a search on workers goroutines takes.
func Bytes(rows, features, workers int) float64 {
	n, dim := float64(rows), float64(features+1)
	whitening := 16*n*dim + 32*math.Pow(min(dim, mostWhitened), 2)
	witnesses := 8 * (n/64 + 4) * keptWitnesses * 4 * lanes
	perWorker := 100*n + 2*separate.SolverBytes(rows, features+1) + 8*n*dim + 16*float64(room(rows))
	return separate.Bytes(rows, features) + whitening + (16*dim+400)*n + witnesses + perWorker*float64(workers) + 16*jobs*dim
}

// Found is a hyperplane and its errors.
type Found struct {
	linear.Hyperplane
	scan.Cost
}

func (f Found) cost() int { return int(f.Weight) }

// Search goes on from some weights, a little at a time. Rounds of a heuristic take turns with the proof, which finds better
// weights too.
type Search struct {
	Options
	problem *data.Problem
	scanner *scan.BinaryScanner
	best    Found
	found   []Found // in this step
	round   int     // the next
	proved  float64 // the work of the proof so far
	prover  *prover // nil before the first round, as is space
	space   *space
}

// NewSearch returns a search of a problem of two classes, which has done nothing yet. The rows' weights are whole numbers.
func NewSearch(problem *data.Problem, start Found, o Options) *Search {
	return &Search{Options: o, problem: problem, scanner: scan.NewBinaryScanner(problem.X, problem.Y), best: start}
}

// Best returns the hyperplane whose errors weigh least so far.
func (s *Search) Best() Found { return s.best }

// LowerBound returns a weight of errors that no hyperplane goes below.
func (s *Search) LowerBound() int {
	if s.prover == nil {
		return 0
	}
	return min(s.prover.bound(), s.best.cost()) // The pocket's rounded scores can, rarely, get right what exact ones cannot.
}

// Decimals reports whether the bound is about the decimals as typed, and not their float64 values.
func (s *Search) Decimals() bool { return s.space != nil && s.space.frame.Decimals }

// Done reports whether the work is spent, or the best weights are proved to be so.
func (s *Search) Done() bool { return s.round >= s.rounds() || s.best.cost() <= s.LowerBound() }

func (s *Search) rounds() int { return max(1, defaultRounds+int(math.Round(math.Log2(s.Effort)))) }

// Step does the next part of the work. Even with an error, it returns each hyperplane that it has found with fewer
// errors than any before.
func (s *Search) Step(ctx context.Context) (_ []Found, err error) {
	s.found = nil
	if s.space == nil {
		err = s.prepare(ctx)
		return s.found, err
	}
	share := math.Ldexp(s.Effort, s.round-s.rounds())
	if s.proved < 2*share*proofWork && !s.prover.stuck() {
		work, err := s.prover.step(ctx, s.Effort*proofWork-s.proved)
		s.proved += work
		return s.found, err
	}
	// Where the proof can go on, it finds more with a long time than longer restarts do.
	if !s.prover.stuck() && len(s.prover.methods) > 1 {
		share = min(share, max(1, share/16))
	}
	// A round is skipped if it would not pay for one pass over the rows.
	if work := share * searchWork; work >= jobs*s.space.epochWork() || s.round == s.rounds()-1 {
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
	space, err := whiten(ctx, frame, s.problem)
	if err != nil {
		return err
	}
	prover, err := newProver(ctx, s, space, s.problem, s.Workers)
	if err != nil {
		return err
	}
	s.space, s.prover = space, prover
	// Always giving one answer is the best that some rows allow, and no restart is sure to come upon it.
	none := linear.Hyperplane{W: make([]float64, s.problem.X.Features())}
	if err := s.offer(ctx, none); err != nil || s.NoBias {
		return err
	}
	return s.offer(ctx, linear.Hyperplane{W: none.W, B: -1})
}

// runRound runs some restarts, and then takes what they found in a fixed order.
func (s *Search) runRound(ctx context.Context, work float64) error {
	normals, best := make([][]float64, jobs), s.space.normal(s.best.Hyperplane)
	err := pace.Each(ctx, s.Workers, jobs, func(i int) (err error) {
		j := newJob(s.space, seeds.Refine.Job(s.Seed, int64(s.round), int64(i+1)))
		normals[i], err = j.run(ctx, i, best, work/jobs)
		return err
	})
	for i := 0; i < jobs && err == nil; i++ {
		err = s.offer(ctx, s.space.weights(normals[i]))
	}
	return err
}

// offerNear offers h, and without a bias also small whole weights that point about as it does. The best boundary may then
// have to pass exactly through positive rows, which rounded weights miss.
func (s *Search) offerNear(ctx context.Context, h linear.Hyperplane) error {
	const largest = 64
	w := h.W
	if err := s.offer(ctx, h.Clone()); err != nil {
		return err
	}
	for size := 1.0; s.NoBias && size <= largest; size++ {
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
	cost, err := scan.CostOf(ctx, s.scanner, s.problem, s.best.Weight)
	if err != nil || cost.Weight >= s.best.Weight || s.isLucky(w) {
		return context.Cause(ctx) // Weights whose scores overflow are just no better.
	}
	s.best = Found{w, cost}
	s.found = append(s.found, s.best)
	return nil
}

// isLucky reports whether the scanner's weights w get some row right only by the rounding of its score.
func (s *Search) isLucky(w linear.Hyperplane) bool {
	return s.space != nil && slices.ContainsFunc(s.problem.Rows, func(row int32) bool {
		score, positive := w.Score(s.problem.X.Row(int(row))), s.problem.Y[row] > 0
		return math.Abs(score) <= s.scanner.RoundingBound() && score >= 0 == positive &&
			exact.Sign(append(slices.Clip(w.W), w.B), s.space.frame.Exact(row)) >= 0 != positive
	})
}
