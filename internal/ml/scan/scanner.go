package scan

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Scanner holds weights, and finds the rows of a problem that they get wrong. It is for one goroutine.
type Scanner interface {
	// Weights returns the weights. They belong to the scanner, and change with it.
	Weights() linear.Classifier
	// SetHyperplane replaces hyperplane k with a copy of h, and reports whether that is finite. Over sparse rows, at may
	// list the only indices that h has weights for.
	SetHyperplane(k int, h linear.Hyperplane, at []int32) bool
	// Bind turns to the rows of another problem, which has the same classes and features and is as sparse or as dense.
	Bind(*data.Problem)
	// Apply makes a step, and reports whether the weights are still finite.
	Apply(*linear.Step) bool
	// Next returns the first visit at or after from whose row, visits[visit], sets off the trigger, or len(visits).
	// It fails if a score is not finite or ctx ends, and then returns the visit that it had reached.
	Next(ctx context.Context, visits []int32, from int, trigger Trigger) (visit int, err error)
	// Mistake describes the row at which Next has just stopped. It is valid until the next call.
	Mistake(row int) *Mistake
	// Errors counts the errors among some rows, up to most.
	Errors(ctx context.Context, rows []int32, most int) (int, error)
}

// New returns the scanner that suits a problem, with a copy of weights.
func New(p *data.Problem, weights linear.Classifier) (s Scanner) {
	switch {
	case p.X.Sparse():
		s = newSparseScanner(p)
	case p.Classes == 2:
		s = NewBinaryScanner(p.X, p.Y)
	default:
		s = newMulticlassScanner(p)
	}
	Set(s, weights)
	return s
}

// A Definition returns the defined scores of a row, in the memory of into.
type Definition func(into linear.Scores, row int) linear.Scores

// NewProxy is like New for rows that stand in for others, and are dense or of two classes. It decides as defined does, and
// calls that only in doubt. So a defined score must be within the rounding bound of the proxy's, which grows with the ranges
// or the extremes of its matrix. Fuse never calls defined.
func NewProxy(p *data.Problem, weights linear.Classifier, defined Definition) Scanner {
	s := New(p, weights)
	switch s := s.(type) {
	case *BinaryScanner:
		s.defined = defined
	case *sparseScanner:
		s.proxied = defined
	case *MulticlassScanner:
		s.defined = defined
	}
	return s
}

// Set gives a scanner a copy of weights.
func Set(s Scanner, weights linear.Classifier) {
	for k, h := range weights {
		s.SetHyperplane(k, h, nil)
	}
}

// A Trigger says which rows a scan stops at.
type Trigger struct {
	// MinScore stops it at rows whose class leads by MinScore or less. Zero gives the mistakes.
	MinScore float64
	// ErrorsOnly, with a MinScore of 0, passes over the mistakes that are predicted rightly.
	ErrorsOnly bool
}

// Fires reports whether a row of the class own sets the trigger off.
func (t Trigger) Fires(scores linear.Scores, own int) bool {
	return scores.Lead(own) <= t.MinScore && (!t.ErrorsOnly || scores.Predict() != own)
}

// Mistake is a row that has set off a trigger. There are millions a second, so it is passed by pointer and reused.
type Mistake struct {
	Row          int
	Mispredicted bool
	// Step raises the row's class and lowers its rival. The scanner leaves its Z and its Size to the caller.
	linear.Step
}

// Towards returns the step that moves the weights by size*z in favour of the row's class.
func (m *Mistake) Towards(size float64) *linear.Step {
	m.Size = size
	return &m.Step
}

// mistakeOf describes a row of the class own that has set off a trigger.
func mistakeOf(c linear.Classifier, scores linear.Scores, row, own int) Mistake {
	return Mistake{row, scores.Predict() != own, linear.Step{Raise: c.Index(own), Lower: c.Index(scores.Rival(own))}}
}

func overflow(row int) error { return fault.Overflow(row, "the score is not finite") }
