package capacity

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// NewFrame returns the frame of a user's own points.
//
// All the labelings of a count must be of the same points, so it chooses once between the float64 values and the
// decimals as typed. It takes the decimals where they differ, if every value is short enough to show what was typed.
func NewFrame(ctx context.Context, x *linear.Matrix, noBias bool) (*separate.Frame, error) {
	frame, err := separate.NewFrame(ctx, x, linear.InOrder(x.Rows()), noBias)
	if err != nil {
		return nil, err
	}
	differ := false
	var pacer pace.Pacer
	for row := range x.Rows() {
		for _, v := range x.Row(row) {
			if !exact.IsShort(v) {
				return frame, nil
			}
			differ = differ || !exact.Decimal(v).Equal(exact.Of(v))
		}
		if err := pacer.Step(ctx, 1024*x.Features()); err != nil {
			return nil, err
		}
	}
	frame.Decimals = differ
	return frame, nil
}
