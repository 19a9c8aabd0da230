// Package data holds labelled rows that have been checked, so that the
// algorithms can trust them.
package data

import (
	"slices"
	"strconv"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// The limits on data and on models.
const (
	MaxFeatures       = 1 << 16 // of dense rows, and of any that have names
	MaxSparseFeatures = 1 << 26
	MaxWeights        = 1 << 26 // with the biases, over all classes
	MaxNameBytes      = 1 << 20 // of all the features
	MaxLabelBytes     = 256
	MaxLabels         = 10_000
)

// MaxCentredValues bounds the rows times features of a sparse set that standardizing makes dense.
const MaxCentredValues = 1 << 27

// Large reports whether the weights of a model that is not wide may not fit one message.
func Large(classes, features int) bool {
	const mostWeights, mostClasses = 100_000, 199
	return classes > mostClasses || linear.Hyperplanes(classes)*(features+1) > mostWeights
}

// MaxBytes is the default limit on the features of one data set.
const MaxBytes = 4 << 30

// Set is at least one row of finite features. It never changes, so runs may share
// it.
type Set struct {
	X *linear.Matrix
	// A wide set has more than MaxFeatures, and no names. The columns of X are then just the features that occur.
	Features     int
	Indices      []int32 // of those columns, in rising order; nil unless the set is wide
	Open         bool    // the rows are sparse, and nothing says how many features they have but their highest index
	FeatureNames []string
	Columns      []Column  // nil unless the set is a table
	Named        bool      // the names are the user's, not x1, x2 and so on
	Rows         []int32   // those that are present: whose weight is not 0, and which in a table have a label
	Weight       []float64 // of each row; nil if none was given
	Classes      []string  // of the rows that are present, in sorted order
	Class        []int32   // for each row, an index into Classes
	Group        []int32   // for each row, the first row of its group; nil without groups
	spans        []int32   // if the set is open, 1 more than the highest index that each row lists
	hash         []uint64  // of each row's features
	// Unlabelled is the fault of the first row without a label. It is raised only if the labels are needed.
	Unlabelled error
}

// Listed returns row i of a sparse set with the user's indices, in the memory of into. In an open set it lists the
// highest index that the row came with.
func (s *Set) Listed(into linear.Vector, i int) linear.Vector {
	row := s.X.Vector(i)
	into = into.Emptied()
	for k, j := range row.Indices {
		if s.Indices != nil {
			j = s.Indices[j]
		}
		into.Indices, into.Values = append(into.Indices, j), append(into.Values, row.Values[k])
	}
	if s.Open && s.spans[i] > 0 && !slices.Contains(into.Indices, s.spans[i]-1) {
		into.Indices, into.Values = append(into.Indices, s.spans[i]-1), append(into.Values, 0)
	}
	return into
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
func CheckNames(names []string) error {
	size, seen := 0, map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return fault.Invalid("", "two features are called %s", fault.Quote(name))
		}
		size, seen[name] = size+len(name), true
	}
	if size > MaxNameBytes {
		return fault.TooLarge("", "the names of the features take %d bytes; the limit is %d", size, MaxNameBytes)
	}
	return nil
}
