// Package dataset holds labelled rows that have been checked, so that the
// algorithms can trust them.
package dataset

import (
	"strconv"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// The limits on one data set. The first two keep any event, and the names that
// go with it, inside one gRPC message.
const (
	MaxFeatures  = 1 << 16
	MaxNameBytes = 1 << 20
	MaxClasses   = 10_000
	MaxBytes     = 4 << 30
)

// Set is at least one row of finite features, each with a class. It never
// changes, so runs may share it.
type Set struct {
	X            *kernel.Matrix
	FeatureNames []string
	Classes      []string // in sorted order
	Class        []int32  // for each row, an index into Classes
}

// Builder gathers the rows of a Set.
type Builder struct {
	field    string
	capacity int
	x        *kernel.Matrix
	labels   labelIndex
	class    []int32
}

// NewBuilder starts a set that is expected to have capacity rows. Faults name
// field as the place of the rows.
func NewBuilder(field string, capacity int) *Builder {
	return &Builder{field: field, capacity: capacity}
}

// Rows returns the number of rows so far.
func (b *Builder) Rows() int { return len(b.class) }

// Add copies in one row.
func (b *Builder) Add(x []float64, label Label) error {
	row := b.Rows()
	if b.x == nil {
		if len(x) == 0 {
			return fault.InvalidRow(b.field, row, "x is empty; a row needs at least one feature")
		}
		if err := CheckSize(b.field, b.capacity, len(x)); err != nil {
			return err
		}
		b.x, b.class = kernel.NewMatrix(len(x), b.capacity), make([]int32, 0, b.capacity)
	}
	if len(x) != b.x.Features() {
		return fault.InvalidRow(b.field, row, "x has length %d, but row 0 has length %d", len(x), b.x.Features())
	}
	if err := CheckSize(b.field, row+1, len(x)); err != nil {
		return err
	}
	class, err := b.labels.add(label, b.field, row)
	if err != nil {
		return err
	}
	if j := b.x.Append(x); j >= 0 {
		return fault.InvalidRow(b.field, row, "x[%d] is %v; every value must be finite", j, x[j])
	}
	b.class = append(b.class, class)
	return nil
}

// Finish returns the set, which keeps names. Without names the features are x1,
// x2 and so on. The builder must not be used again.
func (b *Builder) Finish(names []string) (*Set, error) {
	if b.x == nil {
		return nil, fault.Invalid(b.field, "there are no rows")
	}
	if len(names) == 0 {
		for j := range b.x.Features() {
			names = append(names, "x"+strconv.Itoa(j+1))
		}
	}
	if len(names) != b.x.Features() {
		return nil, fault.Invalid("dataset.feature_names", "%d names for %d features", len(names), b.x.Features())
	}
	classes, renumber := b.labels.sorted()
	if size := totalBytes(names) + totalBytes(classes); size > MaxNameBytes {
		return nil, fault.TooLarge("dataset.feature_names", "the names of features and classes take %d bytes; the limit is %d", size, MaxNameBytes)
	}
	for i, class := range b.class {
		b.class[i] = renumber[class]
	}
	return &Set{X: b.x, FeatureNames: names, Classes: classes, Class: b.class}, nil
}

// CheckSize refuses a data set of this shape if it is past the limits.
func CheckSize(field string, rows, features int) error {
	if features > MaxFeatures {
		return fault.TooLarge(field, "%d features; the limit is %d", features, MaxFeatures)
	}
	if rows > MaxBytes/(8*features) {
		return fault.TooLarge(field, "%d rows of %d features take %.0f bytes; the limit is %d",
			rows, features, 8*float64(rows)*float64(features), MaxBytes)
	}
	return nil
}

func totalBytes(names []string) int {
	total := 0
	for _, name := range names {
		total += len(name)
	}
	return total
}
