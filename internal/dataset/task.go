package dataset

import (
	"slices"

	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/label"
)

// Task is some rows of a matrix, with the classes to tell apart. It never changes.
type Task struct {
	Labeling
	X *kernel.Matrix
	// Rows is those of X that belong to the task, in order.
	Rows  []int32
	Class []int32 // for each row of X, an index into Classes
	Y     []int8  // with two classes, the same as -1 or +1; otherwise nil
}

// NewTask returns the task of all the rows of x.
func NewTask(x *kernel.Matrix, labeling Labeling, class []int32) *Task {
	t := &Task{Labeling: labeling, X: x, Rows: kernel.InOrder(len(class)), Class: class}
	if len(labeling.Classes) == 2 {
		t.Y = make([]int8, len(class))
		for i, c := range class {
			t.Y[i] = int8(2*c - 1)
		}
	}
	return t
}

// With returns the task of other rows of the same matrix.
func (t *Task) With(rows []int32) *Task {
	other := *t
	other.Rows = rows
	return &other
}

// Sizes returns the number of rows in each class.
func (t *Task) Sizes() []int64 {
	sizes := make([]int64, len(t.Classes))
	for _, row := range t.Rows {
		sizes[t.Class[row]]++
	}
	return sizes
}

// Task gives each row its class under labeling. Faults name field as the place of
// the rows.
func (s *Set) Task(field string, labeling Labeling) (*Task, error) {
	if s.unlabelled != nil {
		return nil, s.unlabelled
	}
	if labeling.Case == label.CaseUnset && labeling.AgainstRest && slices.Contains(s.Classes, labeling.Classes[1]) {
		// Beside the positive class's exact name, another spelling is another class.
		labeling.Case = label.KeepCase
	}
	renumber := make([]int32, len(s.Classes))
	for c, name := range s.Classes {
		renumber[c] = int32(labeling.Find(name))
	}
	class := make([]int32, len(s.Class))
	for i, c := range s.Class {
		if class[i] = renumber[c]; class[i] < 0 {
			return nil, labeling.Unknown(field, i, s.Classes[c])
		}
	}
	return NewTask(s.X, labeling, class), nil
}
