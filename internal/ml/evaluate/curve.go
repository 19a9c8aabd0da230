package evaluate

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// Curve measures one set of weights after another on the same rows.
type Curve struct {
	Problem *data.Problem
	Frugal  bool // as in a trainer's settings

	measured int
	parts    []part
	sieve    scan.Sieve
}

// Measure is like [Measure], without the margin and the least lead.
func (c *Curve) Measure(ctx context.Context, weights linear.Classifier) (Fit, error) {
	const sieveFrom = 3
	p := c.Problem
	if c.measured++; c.measured >= sieveFrom && c.sieve == nil && p.Classes == 2 && !c.Frugal {
		sieve, err := scan.NewSieve(ctx, *p)
		if err != nil {
			return Fit{}, err
		}
		c.sieve = sieve
	}
	if c.sieve != nil {
		suspects, _, err := c.sieve.Sift(ctx, weights[0], 0)
		if err != nil {
			return Fit{}, err
		}
		p = p.View(suspects)
	}
	parts, err := look(ctx, c.parts, p, NewPredictor(weights), false)
	c.parts = parts
	return fitOf(p, parts), err
}
