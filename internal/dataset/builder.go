package dataset

import (
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/quota"
)

// Row is a row as the user gave it.
type Row struct {
	X     []float64
	Label Label
	Group Label // NoLabel: the row stands alone
}

// Builder gathers the rows of a Set.
type Builder struct {
	field    string
	lease    *quota.Lease
	expected int
	capacity int
	set      Set
	labels   labelIndex
	groups   map[Label]int32
}

// What a row and a group take beside the features, roughly.
const rowBytes, groupBytes = 16, 96

// NewBuilder starts a set that is expected to have so many rows, with memory from
// lease. Faults name field as the place of the rows.
func NewBuilder(field string, expected int, lease *quota.Lease) *Builder {
	return &Builder{field: field, expected: expected, lease: lease}
}

// Rows returns the number of rows so far.
func (b *Builder) Rows() int { return len(b.set.Class) }

// Add copies in one row. After an error the rows before it are still there.
func (b *Builder) Add(r Row) error {
	row, s := b.Rows(), &b.set
	switch {
	case s.X == nil && len(r.X) == 0:
		return fault.InvalidRow(b.field, row, "x is empty; a row needs at least one feature")
	case s.X != nil && len(r.X) != s.X.Features():
		return fault.InvalidRow(b.field, row, "x has length %d, but row 0 has length %d", len(r.X), s.X.Features())
	case row == b.capacity:
		if err := b.grow(len(r.X)); err != nil {
			return err
		}
	}
	var class int32
	if r.Label != NoLabel {
		var err error
		if class, err = b.labels.add(r.Label, b.field, row); err != nil {
			return err
		}
	} else if s.unlabelled == nil {
		s.unlabelled = MissingLabel(b.field, row)
	}
	if err := b.addGroup(r.Group); err != nil {
		return err
	}
	if j := s.X.Append(r.X); j >= 0 {
		return NotFinite(b.field, row, r.X, j)
	}
	s.Class, s.Hash = append(s.Class, class), append(s.Hash, HashOf(r.X))
	return nil
}

// MissingLabel is the fault of a row without a label.
func MissingLabel(field string, row int) error {
	return fault.InvalidRow(field, row, "the label is missing; set y or label")
}

// NotFinite is the fault of a row whose value j is not finite.
func NotFinite(field string, row int, x []float64, j int) error {
	return fault.InvalidRow(field, row, "x[%d] is %v; every value must be finite", j, x[j])
}

func (b *Builder) grow(features int) error {
	capacity := max(b.expected, b.capacity+1, min(b.capacity+b.capacity/4+64, b.lease.MostRows(features)))
	if err := b.lease.TakeMatrix(b.field, capacity, features); err != nil {
		return fault.Restate(err, func(f *fault.Error) {
			if b.expected == 0 && b.capacity > 0 {
				f.Cause += "; an upload that sets total_rows needs no room to grow"
			}
		})
	}
	if err := b.lease.Take(b.field, rowBytes*float64(capacity)); err != nil {
		return err
	}
	if b.set.X == nil {
		b.set.X = kernel.NewMatrix(features, capacity)
	}
	b.set.X.Reserve(capacity)
	b.set.Class = slices.Grow(b.set.Class, capacity-b.capacity)
	b.set.Hash = slices.Grow(b.set.Hash, capacity-b.capacity)
	b.lease.Return(int64(b.capacity) * int64(8*features+rowBytes))
	b.capacity = capacity
	return nil
}

func (b *Builder) addGroup(group Label) error {
	if group == NoLabel && b.groups == nil {
		return nil
	}
	if !kernel.Finite(group.Number) {
		return fault.InvalidRow(b.field, b.Rows(), "the group is %v; it must be finite", group.Number)
	}
	if b.groups == nil {
		b.groups, b.set.Group = map[Label]int32{}, kernel.InOrder(b.Rows())
	}
	first, known := b.groups[group]
	if !known {
		first = int32(b.Rows())
	}
	if !known && group != NoLabel {
		if err := b.lease.Take(b.field, float64(groupBytes+len(group.Text))); err != nil {
			return err
		}
		b.groups[group] = first
	}
	b.set.Group = append(b.set.Group, first)
	return nil
}

// Finish returns the set, which keeps names. The builder must not be used again.
func (b *Builder) Finish(names []string) (*Set, error) {
	s := b.set
	if b.Rows() == 0 {
		return nil, fault.Invalid(b.field, "there are no rows")
	}
	const field = "dataset.feature_names"
	if s.FeatureNames, s.Named = names, len(names) > 0; !s.Named {
		s.FeatureNames = DefaultNames(s.X.Features())
	} else if len(names) != s.X.Features() {
		return nil, fault.Invalid(field, "%d names for %d features", len(names), s.X.Features())
	}
	if err := CheckNames(field, names); err != nil {
		return nil, err
	}
	if s.unlabelled == nil {
		var renumber []int32
		s.Classes, renumber = b.labels.sorted(label.KeepCase)
		for i, class := range s.Class {
			s.Class[i] = renumber[class]
		}
	}
	size := 0
	for _, name := range slices.Concat(s.FeatureNames, s.Classes) {
		size += len(name) + 32
	}
	return &s, b.lease.Take(b.field, float64(size))
}
