package fewest

import (
	"context"
	"errors"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// prover raises a lower bound on the errors.
//
// Any hyperplane errs on some row of each witness, so k witnesses with no row in common
// prove k errors. To prove more, it branches on which row of a witness is the error.
type prover struct {
	bound int
	found *linear.Hyperplane // a hyperplane that may make only bound errors

	judge *separate.Judge
	rows  []int32
	state []rowState
	roots []witness // with no row in common
	// packed is set once no more roots can be found, and stuck once the bound can go no higher.
	packed, stuck bool
	limit         int64 // of the judge's work
	subset        []int32
}

type rowState int8

const (
	free    rowState = iota
	wrong            // given up as an error in this branch
	right            // not an error in this branch, so witnesses may share it
	claimed          // by a witness in hand
)

type witness []int32

// These unwind the search.
var (
	errSpent = errors.New("the work is spent")
	errStuck = errors.New("some rows have no exact witness")
)

func newProver(frame *separate.Frame, problem *data.Problem) *prover {
	return &prover{
		judge: separate.NewJudge(frame, problem.Y, separate.Standard{PreferExact: true, OrDecimals: true, ErrorsOnly: true}),
		rows:  problem.Rows, state: make([]rowState, len(problem.Y)),
	}
}

// advance works towards a bound of goal.
func (p *prover) advance(ctx context.Context, goal int, work float64) (err error) {
	p.limit += int64(min(work, 1e17))
	if !p.packed {
		p.roots, _, err = p.pack(ctx, p.roots, goal)
		p.bound, p.packed = len(p.roots), err == nil
	}
	for err == nil && !p.stuck && p.bound < goal {
		clear(p.state)
		if err = p.refute(ctx, p.roots, p.bound); err == nil {
			p.bound++
		}
	}
	if p.stuck = p.stuck || errors.Is(err, errStuck); p.stuck || errors.Is(err, errSpent) {
		return nil
	}
	return err
}

// refute returns nil if it proves that more than allowed of the free rows are errors. It is
// given some witnesses that have no free row in common, and no wrong one.
func (p *prover) refute(ctx context.Context, known []witness, allowed int) error {
	witnesses, separator, err := p.pack(ctx, slices.Clip(known), allowed+1)
	if err != nil || len(witnesses) > allowed {
		return err
	}
	if len(witnesses) == 0 {
		p.found = &separator
		return errStuck
	}
	// The witness with the fewest free rows has the fewest branches, and perhaps none.
	branching := slices.MinFunc(witnesses, func(a, b witness) int { return len(p.free(a)) - len(p.free(b)) })
	others := slices.DeleteFunc(slices.Clone(witnesses), func(w witness) bool { return &w[0] == &branching[0] })
	rows := p.free(branching)
	defer p.mark(rows, free)
	for _, row := range rows {
		p.state[row] = wrong
		if err := p.refute(ctx, others, allowed-1); err != nil {
			return err
		}
		p.state[row] = right
	}
	return nil
}

// pack adds witnesses that have no free row in common, until there are enough or the other
// rows have none. In that case it also returns its best hyperplane for those rows.
func (p *prover) pack(ctx context.Context, witnesses []witness, enough int) (_ []witness, _ linear.Hyperplane, err error) {
	var taken []int32
	defer func() { p.mark(taken, free) }()
	claim := func(w witness) bool {
		rows := p.free(w)
		p.mark(rows, claimed)
		taken = append(taken, rows...)
		return len(rows) > 0
	}
	for _, w := range witnesses {
		claim(w)
	}
	// Errors are counted on the float64 values, so a witness on the decimals proves nothing. Other rows may.
	const mostInexact = 20
	for inexact := 0; len(witnesses) < enough && inexact < mostInexact; {
		if p.judge.Work() > p.limit {
			return witnesses, linear.Hyperplane{}, errSpent
		}
		p.subset = slices.DeleteFunc(append(p.subset[:0], p.rows...), func(row int32) bool {
			return p.state[row] == wrong || p.state[row] == claimed
		})
		verdict, err := p.judge.Decide(ctx, p.subset)
		if err != nil || verdict.Witness == nil {
			return witnesses, p.judge.Proposal, err
		}
		rows := verdict.Witness.Rows
		if verdict.Witness.Decimals {
			inexact++
			rows = p.free(rows)
			rows = rows[:min(1, len(rows))] // Setting one row aside makes the judge find another witness.
		} else {
			witnesses = append(witnesses, rows)
		}
		if !claim(rows) {
			break // Rows that are all right contradict each other.
		}
	}
	return witnesses, p.judge.Proposal, nil
}

func (p *prover) free(w witness) []int32 {
	return slices.DeleteFunc(slices.Clone(w), func(row int32) bool { return p.state[row] != free })
}

func (p *prover) mark(rows []int32, state rowState) {
	for _, row := range rows {
		p.state[row] = state
	}
}
