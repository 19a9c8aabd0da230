// Package refine looks for the hyperplane with the fewest errors, and for a proof that
// none has fewer. The problem is NP-hard, so both get a budget. It is counted in
// operations, and the answer does not depend on the clock or on the number of threads.
package refine

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/clock"
	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/lift"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/seeds"
	"github.com/perceptron/perceptron/internal/separate"
)

// Options says how to refine.
type Options struct {
	Effort float64 // a multiple of the default budget
	Seed   uint64
	NoBias bool
	Origin *lift.Origin // if the task's rows are lifted
	Clock  *clock.Clock
	// Workers is the number of goroutines, from [Workers].
	Workers int
}

// Outcome is what is known at the end.
type Outcome struct {
	LowerBound int // no hyperplane makes fewer errors
	OutOfTime  bool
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

// Bytes returns the memory that so many workers take to refine a task.
func Bytes(task *dataset.Task, workers int) float64 {
	rows, dim := float64(len(task.Rows)), float64(task.X.Features()+1)
	return separate.Bytes(task.X) + 16*rows*dim + 32*math.Pow(min(dim, mostWhitened), 2) +
		64*rows*float64(workers) + 16*jobs*dim
}

// Run goes on from start, and hands improved each set of weights with fewer errors than any
// before. The caller owns them.
func Run(ctx context.Context, task *dataset.Task, start kernel.Weights, o Options, improved func(w kernel.Weights, errors int) error) (Outcome, error) {
	r := &run{Options: o, task: task, plane: kernel.NewPlane(task.X, task.Y), best: start, improved: improved}
	r.plane.Set(start)
	var err error
	if r.errors, err = r.plane.Errors(ctx, task.Rows, math.MaxInt); err != nil || r.errors == 0 {
		return Outcome{}, err
	}
	timed, release := o.Clock.Bind(ctx)
	defer release()
	err = r.refine(timed)
	outcome := Outcome{OutOfTime: errors.Is(err, clock.ErrTimeUp)}
	if outcome.OutOfTime {
		err = nil
	}
	if r.prover != nil {
		// Rounded scores can, rarely, get right what exact ones cannot.
		outcome.LowerBound = min(r.prover.bound, r.errors)
	}
	return outcome, err
}

type run struct {
	Options
	task     *dataset.Task
	plane    *kernel.Plane
	prover   *prover
	best     kernel.Weights
	errors   int
	improved func(kernel.Weights, int) error
}

func (r *run) refine(ctx context.Context) error {
	frame, err := separate.NewFrame(ctx, r.task.X, r.task.Rows, r.NoBias)
	if err != nil {
		return err
	}
	frame.Origin = r.Origin
	judge := separate.NewJudge(frame, r.task.Y, separate.Standard{LargestMargin: true, OrDecimals: true})
	verdict, err := judge.Decide(ctx, r.task.Rows)
	if err != nil {
		return err
	}
	if verdict.Separator != nil {
		return r.offer(ctx, *verdict.Separator)
	}
	r.prover = newProver(frame, r.task)
	space, err := whiten(ctx, frame, r.task)
	if err != nil {
		return err
	}
	rounds := max(1, defaultRounds+int(math.Round(math.Log2(r.Effort))))
	for round := 0; round < rounds && r.errors > r.prover.bound; round++ {
		work := math.Ldexp(r.Effort, round-rounds) * defaultWork
		if work < jobs*space.epochWork() && round < rounds-1 {
			continue // It would not pay for one pass over the rows.
		}
		if err := r.round(ctx, space, round, work); err != nil {
			return err
		}
	}
	return nil
}

// round runs the prover beside some restarts, and then takes what they found in a fixed
// order.
func (r *run) round(ctx context.Context, space *space, round int, work float64) error {
	const proverShare = 0.15
	found := make([][]float64, jobs)
	best := space.normal(r.best)
	err := pace.Each(r.Workers, 1+jobs, func(_, job int) (err error) {
		if job == 0 {
			return r.prover.advance(ctx, r.errors, proverShare*work)
		}
		s := newSearch(space, seeds.Refine.Job(r.Seed, int64(round), int64(job)))
		found[job-1], err = s.run(ctx, job-1, best, (1-proverShare)*work/jobs)
		return err
	})
	if err != nil {
		return err
	}
	for _, normal := range found {
		if err := r.offer(ctx, space.weights(normal)); err != nil {
			return err
		}
	}
	if r.prover.found != nil {
		return cmp.Or(r.offer(ctx, *r.prover.found), r.offerWhole(ctx, r.prover.found.W))
	}
	return nil
}

// offerWhole tries small whole weights that point about as w does. Without a bias, the best boundary may have to
// pass exactly through positive rows, which rounded weights miss.
func (r *run) offerWhole(ctx context.Context, w []float64) error {
	const largest = 64
	for size := 1.0; r.NoBias && size <= largest && r.errors > r.prover.bound; size++ {
		whole := floats.ScaleTo(make([]float64, len(w)), size/floats.Norm(w, math.Inf(1)), w)
		for j := range whole {
			whole[j] = math.Round(whole[j]) + 0
		}
		if err := r.offer(ctx, kernel.Weights{W: whole}); err != nil {
			return err
		}
	}
	return nil
}

// offer counts the errors of w on the rows as given.
func (r *run) offer(ctx context.Context, w kernel.Weights) error {
	if !r.plane.Set(w) {
		return nil
	}
	errors, err := r.plane.Errors(ctx, r.task.Rows, r.errors)
	if err != nil || errors == r.errors {
		return context.Cause(ctx) // Weights whose scores overflow are just no better.
	}
	r.best, r.errors = w, errors
	return r.improved(w, errors)
}
