// Package evaluate says how well weights do, and on which rows to ask.
package evaluate

import (
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
)

// Fit is how well some weights do on the rows of a task.
type Fit struct {
	Errors  int64
	ByClass []int64 // the errors on the rows of each class
	Loss    float64 // the sum of -y*s over the mistakes; +Inf if that overflows
	Margin  float64 // the least y*s / norm(w); not finite if w is zero
}

// Measure scores the rows of task with c. With more than two classes, y*s is the
// lead of a row's own class over another, and w is the difference of their weights.
func Measure(ctx context.Context, task *dataset.Task, c kernel.Classifier) (Fit, error) {
	fit := Fit{ByClass: make([]int64, len(task.Classes))}
	var err error
	if task.Y == nil {
		err = fit.measureMany(ctx, task, c)
	} else {
		err = fit.measureTwo(ctx, task, c[0])
	}
	return fit, err
}

func (f *Fit) measureTwo(ctx context.Context, task *dataset.Task, w kernel.Weights) error {
	plane := kernel.NewPlane(task.X, task.Y)
	plane.Set(w)
	least := math.Inf(1)
	for visit := 0; ; visit++ {
		// Only the mistakes, and the rows nearer than any before, need their score.
		var err error
		if visit, err = plane.Next(ctx, task.Rows, visit, kernel.Trigger{MinScore: max(least, 0)}); err != nil {
			return err
		}
		if visit == len(task.Rows) {
			f.Margin = kernel.NormOf(w.W).Distance(least)
			return nil
		}
		row := task.Rows[visit]
		s, y := w.Score(task.X.Row(int(row))), task.Y[row]
		if (s >= 0) != (y > 0) {
			f.addError(task.Class[row], math.Abs(s))
		}
		least = min(least, float64(y)*s)
	}
}

func (f *Fit) measureMany(ctx context.Context, task *dataset.Task, c kernel.Classifier) error {
	p := NewPredictor(c)
	f.Margin = math.Inf(1)
	for _, row := range task.Rows {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		predicted, finite := c.Predict(task.X.Row(int(row)), p.scores)
		if !finite {
			return fault.NotFinite(int(row), "the score")
		}
		own := task.Class[row]
		if predicted != int(own) {
			f.addError(own, p.scores[predicted]-p.scores[own])
		}
		f.Margin = min(f.Margin, p.depth(int(own)))
	}
	return nil
}

func (f *Fit) addError(class int32, loss float64) {
	f.Errors++
	f.ByClass[class]++
	f.Loss += loss
}
