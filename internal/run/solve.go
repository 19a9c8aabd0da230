package run

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// Solvable is the training rows as proofs take them: dense, and of sparse rows just the features that occur.
type Solvable struct {
	*data.Problem
	Columns  []int32 // of the training rows that it has; nil if it has them all
	features int     // of the training rows
}

func occurring(x *linear.Matrix) *linear.Ranks {
	indices, _ := x.Compressed()
	return linear.NewRanks(x.Features(), indices)
}

// Solvable makes those rows when it is first called.
func (r *Run) Solvable() *Solvable {
	if r.solvable != nil {
		return r.solvable
	}
	p := *r.Training
	r.solvable = &Solvable{Problem: &p, features: p.X.Features()}
	if p.X.Sparse() {
		ranks := occurring(p.X)
		indices, _ := p.X.Compressed()
		p.X = p.X.Reindexed(ranks.Of(make([]int32, len(indices)), indices), len(ranks.Indices)).Dense()
		r.solvable.Columns = ranks.Indices
	}
	return r.solvable
}

// SolvedColumns returns the Columns of the [Solvable] rows, or nil if those have not been made.
func (r *Run) SolvedColumns() []int32 {
	if r.solvable == nil {
		return nil
	}
	return r.solvable.Columns
}

// Narrow returns the part of a hyperplane for the training rows that these rows have columns for.
func (s *Solvable) Narrow(h linear.Hyperplane) linear.Hyperplane {
	return linear.Hyperplane{W: linear.Gather(nil, h.W, s.Columns), B: h.B}
}

// Widen is the inverse of Narrow.
func (s *Solvable) Widen(h linear.Hyperplane) linear.Hyperplane {
	return linear.Hyperplane{W: linear.Vector{Indices: s.Columns, Values: h.W}.Dense(nil, s.features), B: h.B}
}

// Separate decides whether some weights make no mistake on the [Solvable] rows.
func (r *Run) Separate(ctx context.Context) (separate.Answer, error) {
	answer, err := separate.Decide(ctx, r.Solvable().Problem, r.origin, r.Settings.NoBias)
	if r.Map.Radial != nil && answer.Witness != nil && answer.Witness.Decimals {
		answer.Witness = nil // Nobody has typed the bumps.
	}
	return answer, err
}
