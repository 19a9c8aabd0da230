package data

import (
	"slices"

	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Problem is some rows of a matrix, with the classes to tell apart. It never changes.
type Problem struct {
	X       *linear.Matrix
	Rows    []int32 // those of X that belong to the problem, in order
	Classes int
	Class   []int32   // for each row of X, from 0
	Y       []int8    // for each row of X, -1 in class 0 and otherwise +1
	Weight  []float64 // for each row of X, and positive for those of Rows; nil if all are 1
}

// NewProblem returns the problem of all the rows of x.
func NewProblem(x *linear.Matrix, class []int32, classes int) *Problem {
	return newProblem(x, linear.InOrder(len(class)), class, classes, nil)
}

func newProblem(x *linear.Matrix, rows, class []int32, classes int, weight []float64) *Problem {
	p := &Problem{X: x, Rows: rows, Classes: classes, Class: class, Y: make([]int8, len(class)), Weight: weight}
	for i, c := range class {
		p.Y[i] = int8(2*min(c, 1) - 1)
	}
	return p
}

// View returns the problem of other rows of the same matrix, such as a fold. It copies nothing.
func (p Problem) View(rows []int32) *Problem {
	p.Rows = rows
	return &p
}

// Sizes returns the number of rows in each class.
func (p *Problem) Sizes() []int64 {
	sizes := make([]int64, p.Classes)
	for _, row := range p.Rows {
		sizes[p.Class[row]]++
	}
	return sizes
}

// Problem gives each row of the set its class under labeling.
func (s *Set) Problem(labeling label.Labeling) (*Problem, error) {
	if err := s.checkLabelled(); err != nil {
		return nil, err
	}
	if labeling.Case == label.CaseUnset && labeling.AgainstRest && slices.Contains(s.Classes, labeling.Classes[1]) {
		// Beside the positive class's exact name, another spelling is another class.
		labeling.Case = label.KeepCase
	}
	renumber, class := make([]int32, len(s.Classes)), make([]int32, len(s.Class))
	for c, name := range s.Classes {
		renumber[c] = int32(labeling.Find(name))
	}
	for _, row := range s.Rows {
		if class[row] = renumber[s.Class[row]]; class[row] < 0 {
			return nil, labeling.Unknown(int(row), s.Classes[s.Class[row]])
		}
	}
	return newProblem(s.X, s.Rows, class, len(labeling.Classes), s.Weight), nil
}
