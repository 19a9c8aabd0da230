package kernel

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/pace"
)

// Contest is to more than two classes what a [Plane] is to two: a plane for each
// class, bound to the rows that they compete for. It is for one goroutine.
type Contest struct {
	Planes  []*Plane
	class   []int32
	weights Classifier
	scores  []float64
	pacer   pace.Pacer
}

// NewContest returns zero weights for the rows x, whose classes are below classes.
func NewContest(x *Matrix, class []int32, classes int) *Contest {
	c := &Contest{class: class, weights: make(Classifier, classes), scores: make([]float64, classes)}
	positive := slices.Repeat([]int8{1}, x.Rows())
	for range classes {
		c.Planes = append(c.Planes, NewPlane(x, positive))
	}
	return c
}

// Next returns the first visit at or after from at which the row's own class leads
// its [Rival] by minScore or less, or len(order) if there is none. Errors are as
// for [Plane.Next].
func (c *Contest) Next(ctx context.Context, order []int32, from int, minScore float64) (int, error) {
	for visit := from; visit < len(order); visit++ {
		if err := c.pacer.Step(ctx, len(c.Planes)*(c.Planes[0].x.features+4*visitWork)); err != nil {
			return visit, err
		}
		row := int(order[visit])
		own := int(c.class[row])
		if c.surelyLeads(order[visit:], own, minScore) {
			continue
		}
		for k, p := range c.Planes {
			c.weights[k] = p.weights
		}
		if _, finite := c.weights.Predict(c.Planes[0].x.Row(row), c.scores); !finite {
			return visit, fault.NotFinite(row, "the score")
		}
		if c.scores[own]-c.scores[Rival(c.scores, own)] <= minScore {
			return visit, nil
		}
	}
	return len(order), nil
}

// Scores returns each class's score of the row that Next last stopped at.
func (c *Contest) Scores() []float64 { return c.scores }

// surelyLeads judges the first row of order by the vector sums alone.
func (c *Contest) surelyLeads(order []int32, own int, minScore float64) bool {
	floor := c.Planes[own].estimate(order) - c.Planes[own].slack
	for k, p := range c.Planes {
		if k != own && !(floor-(p.estimate(order)+p.slack) > minScore) {
			return false
		}
	}
	return true
}

// Errors counts the errors among the rows in order, up to most.
func (c *Contest) Errors(ctx context.Context, order []int32, most int) (int, error) {
	mayOverflow := slices.ContainsFunc(c.Planes, (*Plane).mayOverflow)
	errors := 0
	for visit := 0; errors < most || mayOverflow; visit++ {
		var err error
		if visit, err = c.Next(ctx, order, visit, 0); err != nil {
			return 0, err
		}
		if visit == len(order) {
			break
		}
		if slices.Index(c.scores, slices.Max(c.scores)) != int(c.class[order[visit]]) {
			errors++
		}
	}
	return min(errors, most), nil
}
