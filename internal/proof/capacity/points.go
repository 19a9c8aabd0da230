package capacity

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/linear"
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
	return frame, frame.ReadAsTyped(ctx, linear.InOrder(x.Rows()))
}
