package data

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Row is a row as the user gave it.
type Row struct {
	X       []float64
	Indices []int32 // of the values in X, in any order; nil if the row is dense
	Label   Label
	Group   Label // NoLabel: the row stands alone
	// Weight is nil if none was given. A row of weight 0 is absent, and needs no label.
	Weight *float64
}

// Builder gathers the rows of a Set. The zero value is ready for Reserve.
type Builder struct {
	set    Set
	labels labelIndex
	table  tableBuilder
	groups map[Label]int32
	// unlabelled is set if a row of a table has no label.
	unlabelled bool
}

// Sparse makes the set one of sparse rows, before any Reserve. If features is 0, the rows tell how many there are.
func (b *Builder) Sparse(features int) {
	b.set.X, b.set.Open = linear.NewSparseMatrix(cmp.Or(features, MaxSparseFeatures)), features == 0
}

// ReserveValues makes room for so many values of sparse rows in all.
func (b *Builder) ReserveValues(values int) { b.set.X.ReserveValues(values) }

// Rows returns the number of rows so far.
func (b *Builder) Rows() int { return len(b.set.Class) }

// Groups returns the number of different groups so far.
func (b *Builder) Groups() int { return len(b.groups) }

// Reserve makes room for so many rows in all. The first call sets the number of features.
func (b *Builder) Reserve(rows, features int) {
	s := &b.set
	if s.X == nil {
		s.X = linear.NewMatrix(features, rows)
		s.X.Gaps = s.Columns != nil
	}
	s.X.Reserve(rows)
	more := rows - b.Rows()
	s.Rows, s.Class, s.hash = slices.Grow(s.Rows, more), slices.Grow(s.Class, more), slices.Grow(s.hash, more)
}

// Add copies in a row that has the right number of features. After an error the builder is of no more use.
func (b *Builder) Add(r Row) (err error) {
	row, s := b.Rows(), &b.set
	var class int32
	present := r.Weight == nil || *r.Weight != 0
	switch {
	case !present:
		r.Group = NoLabel
	case r.Label != NoLabel:
		class, err = b.labels.add(r.Label, row)
	case s.Columns != nil:
		present, r.Group = false, NoLabel
		b.unlabelled = true
	case s.Unlabelled == nil:
		s.Unlabelled = r.Label.Check(row)
	}
	if err := cmp.Or(err, b.addWeight(r.Weight), b.addGroup(r.Group), Append(s.X, row, r)); err != nil {
		return err
	}
	if present {
		s.Rows = append(s.Rows, int32(row))
	}
	s.Class, s.hash = append(s.Class, class), append(s.hash, HashOf(linear.Vector{Indices: r.Indices, Values: r.X}))
	if s.Open && len(r.Indices) > 0 {
		s.spans = append(s.spans, slices.Max(r.Indices)+1)
	} else if s.Open {
		s.spans = append(s.spans, 0)
	}
	return nil
}

// Append adds a row to x, which is as sparse or as dense, unless one of its values or indices is bad. The fault gives
// the row this number.
func Append(x *linear.Matrix, number int, r Row) (err error) {
	row, bad := linear.Vector{Indices: r.Indices, Values: r.X}, 0
	if !x.Sparse() {
		bad = x.Append(r.X)
	} else if row, err = CheckSparse(row, x.Features(), number); err != nil {
		return err
	} else {
		bad = x.AppendSparse(row)
	}
	if bad >= 0 && x.Gaps {
		return fault.InvalidRow(number, "column %d is %v; a cell must be finite, or NaN for a gap", bad, row.Values[bad])
	} else if bad >= 0 {
		return fault.InvalidRow(number, "x[%d] is %v; every value must be finite", row.Index(bad), row.Values[bad])
	}
	return nil
}

// CheckSparse returns a sparse vector in the order of its indices, unless one of those is bad. The fault is about a row.
func CheckSparse(v linear.Vector, features, row int) (linear.Vector, error) {
	if len(v.Indices) != len(v.Values) {
		return v, fault.InvalidRow(row, "%d indices for %d values", len(v.Indices), len(v.Values))
	}
	rising, last := true, int32(-1)
	for _, j := range v.Indices {
		if uint(j) >= uint(features) {
			return v, fault.InvalidRow(row, "the index %d is not from 0 to %d", j, features-1)
		}
		if j <= last {
			rising = false
		}
		last = j
	}
	if rising {
		return v, nil
	}
	v = v.Sorted()
	for i, j := range v.Indices[1:] {
		if j == v.Indices[i] {
			return v, fault.InvalidRow(row, "the index %d is repeated", j)
		}
	}
	return v, nil
}

func (b *Builder) addWeight(weight *float64) error {
	s := &b.set
	if weight == nil && s.Weight == nil {
		return nil
	}
	if s.Weight == nil {
		s.Weight = slices.Repeat([]float64{1}, cap(s.Class))[:b.Rows()]
	}
	if s.Weight = append(s.Weight, 1); weight != nil {
		s.Weight[b.Rows()] = *weight
	}
	return CheckWeight(s.Weight[b.Rows()], b.Rows())
}

func (b *Builder) addGroup(group Label) error {
	if group == NoLabel && b.groups == nil {
		return nil
	}
	if !linear.Finite(group.Number) {
		return fault.InvalidRow(b.Rows(), "the group is %v; it must be finite", group.Number)
	}
	if b.groups == nil {
		b.groups, b.set.Group = map[Label]int32{}, linear.InOrder(b.Rows())
	}
	first, known := b.groups[group]
	if !known {
		first = int32(b.Rows())
	}
	if !known && group != NoLabel {
		b.groups[group] = first
	}
	b.set.Group = append(b.set.Group, first)
	return nil
}

// Finish returns the set of at least one row, which keeps names. Its faults are about those.
func (b *Builder) Finish(names []string) (*Set, error) {
	s := b.set
	switch features := s.X.Features(); {
	case len(names) > 0 && len(names) != features:
		return nil, fault.Invalid("", "%d names for %d features", len(names), features)
	case len(names) > MaxFeatures:
		return nil, fault.TooLarge("", "%d features; only up to %d can have names", features, MaxFeatures)
	}
	s.FeatureNames, s.Named = names, len(names) > 0
	s.fitColumns()
	if b.unlabelled && len(s.Rows) == 0 {
		s.Unlabelled = fault.Invalid("", "no row has a label")
	}
	if s.Unlabelled == nil {
		var renumber []int32
		s.Classes, renumber = b.labels.sorted(label.KeepCase)
		for _, row := range s.Rows {
			s.Class[row] = renumber[s.Class[row]]
		}
	}
	return &s, cmp.Or(CheckNames(names), b.checkColumns(s.FeatureNames))
}
