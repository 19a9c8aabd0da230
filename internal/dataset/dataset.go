// Package dataset holds labelled rows that have been checked, so that the
// algorithms can trust them.
package dataset

import (
	"slices"
	"strconv"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/quota"
)

// The limits that keep any event or model, with its names, inside one gRPC message.
const (
	MaxFeatures   = 1 << 16
	MaxWeights    = 100_000 // with the biases, over all classes
	MaxNameBytes  = 1 << 20 // of all the features
	MaxLabelBytes = 256
	MaxLabels     = 10_000
)

// MaxBytes is the default limit on the features of one data set.
const MaxBytes = 4 << 30

// Set is at least one row of finite features. It never changes, so runs may share
// it.
type Set struct {
	X            *kernel.Matrix
	FeatureNames []string
	Named        bool     // the names are the user's, not x1, x2 and so on
	Classes      []string // in sorted order
	Class        []int32  // for each row, an index into Classes
	Group        []int32  // for each row, the first row of its group; nil without groups
	Hash         []uint64 // of each row's features
	// unlabelled is the fault of the first row without a label. It is raised only
	// if the labels are needed.
	unlabelled error
}

// DefaultNames returns x1, x2 and so on.
func DefaultNames(features int) []string {
	names := make([]string, features)
	for j := range names {
		names[j] = "x" + strconv.Itoa(j+1)
	}
	return names
}

// CheckNames refuses names that are repeated or past the limit.
func CheckNames(field string, names []string) error {
	size, seen := 0, map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return fault.Invalid(field, "two features are called %s", fault.Quote(name))
		}
		size, seen[name] = size+len(name), true
	}
	if size > MaxNameBytes {
		return fault.TooLarge(field, "the names of the features take %d bytes; the limit is %d", size, MaxNameBytes)
	}
	return nil
}

// Columns returns where the features with these names are. Features without names of
// their own must already be those, in order.
func (s *Set) Columns(field string, names []string) ([]int32, error) {
	if !s.Named && len(names) != s.X.Features() {
		return nil, fault.Invalid(field, "the rows have %d features, but the model has %d", s.X.Features(), len(names))
	}
	columns := kernel.InOrder(len(names))
	if !s.Named || slices.Equal(names, s.FeatureNames) {
		return columns, nil
	}
	byName := map[string]int32{}
	for j, name := range s.FeatureNames {
		byName[name] = int32(j)
	}
	for k, name := range names {
		var found bool
		if columns[k], found = byName[name]; !found {
			return nil, fault.Invalid(field, "the model's feature %s is missing; there are %s", fault.Quote(name), fault.QuoteList(s.FeatureNames))
		}
	}
	return columns, nil
}

// Gather overwrites x with some columns of a row, and returns it.
func (s *Set) Gather(x []float64, row int, columns []int32) []float64 {
	x = x[:0]
	for _, j := range columns {
		x = append(x, s.X.Row(row)[j])
	}
	return x
}

// Select returns the set with just the features that have these names, in their order.
func (s *Set) Select(field string, names []string, lease *quota.Lease) (*Set, error) {
	columns, err := s.Columns(field, names)
	if err != nil || slices.Equal(columns, kernel.InOrder(s.X.Features())) {
		return s, err
	}
	if err := lease.TakeMatrix(field, s.X.Rows(), len(names)); err != nil {
		return nil, err
	}
	selected := *s
	selected.X, selected.FeatureNames = kernel.NewMatrix(len(names), s.X.Rows()), names
	selected.Hash = make([]uint64, len(s.Hash))
	var x []float64
	for row := range s.X.Rows() {
		x = s.Gather(x, row, columns)
		selected.Hash[row] = HashOf(x)
		selected.X.Append(x)
	}
	return &selected, nil
}
