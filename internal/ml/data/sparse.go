package data

import (
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// fitColumns settles the number of features and their names, and cuts a wide set down to those that occur. Until then
// the matrix has the user's indices.
func (s *Set) fitColumns() {
	if s.Features, s.Indices = s.X.Features(), nil; s.Open {
		s.Features = max(1, int(slices.Max(s.spans)))
	}
	switch indices, _ := s.X.Compressed(); {
	case s.Features > MaxFeatures:
		s.keepOccurring()
	case !s.Named:
		s.X, s.FeatureNames = s.X.Reindexed(indices, s.Features), DefaultNames(s.Features)
	}
}

func (s *Set) keepOccurring() {
	indices, _ := s.X.Compressed()
	ranks := linear.NewRanks(s.Features, indices)
	s.X, s.Indices = s.X.Reindexed(ranks.Of(indices, indices), len(ranks.Indices)), ranks.Indices
}

// HasAbsentFeatures reports whether absent rows may have had a say in which features the set has.
func (s *Set) HasAbsentFeatures() bool {
	return len(s.Rows) < s.X.Rows() && (s.Open || s.Indices != nil)
}

// EmptyAbsent returns a copy of a sparse set in which the absent rows list nothing.
func (s Set) EmptyAbsent() *Set {
	x, spans, present := linear.NewSparseMatrix(s.Features), make([]int32, len(s.spans)), s.Rows
	x.ReserveValues(len(s.X.Values()))
	var row linear.Vector
	for i := range s.X.Rows() {
		if row = row.Emptied(); len(present) > 0 && int(present[0]) == i {
			if v := s.X.Vector(i); s.Indices != nil {
				row = v.Renumber(row, s.Indices)
			} else {
				row = linear.Vector{Indices: append(row.Indices, v.Indices...), Values: append(row.Values, v.Values...)}
			}
			if present = present[1:]; s.Open {
				spans[i] = s.spans[i]
			}
		}
		x.AppendSparse(row)
	}
	s.X, s.spans = x, spans
	s.fitColumns()
	return &s
}
