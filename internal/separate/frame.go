package separate

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/exact"
	"github.com/perceptron/perceptron/internal/hull"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/lift"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/scale"
)

// Frame is rows as the solver sees them: centred and scaled, with their 1 for the bias.
// Any number of goroutines may read it.
type Frame struct {
	X      *kernel.Matrix
	Origin *lift.Origin // if X is a lift
	NoBias bool
	Z      []float64 // a row of length Dim for each of X's
	Dim    int
	scaler *scale.Scaler
	// lengths is what each row was divided by, or nil.
	lengths []float64
}

// Bytes returns the memory that a [Frame] of x and one [Judge] take at most.
func Bytes(x *kernel.Matrix) float64 {
	const exactCheck = 128 // for each value of a witness's rows
	rows, dim := x.Rows(), x.Features()+1
	return 16*float64(rows)*float64(dim+2) + hull.Bytes(rows, dim) + exactCheck*min(float64(min(rows, dim+1)*dim), exactValues)
}

// NewFrame scales some rows of x.
func NewFrame(ctx context.Context, x *kernel.Matrix, rows []int32, noBias bool) (*Frame, error) {
	f := &Frame{X: x, NoBias: noBias, Dim: x.Features() + 1}
	if noBias {
		f.Dim--
	}
	f.Z = make([]float64, x.Rows()*f.Dim)
	return f, f.fit(ctx, rows, rows)
}

// Row returns a row of Z.
func (f *Frame) Row(row int32) []float64 { return f.Z[int(row)*f.Dim:][:f.Dim] }

// exactValues bounds the values of one exact check. A monomial counts as its degree.
const exactValues = 1 << 19

// canBeExact reports whether so many rows are few enough to check at once.
func (f *Frame) canBeExact(rows int) bool {
	if f.Origin != nil {
		rows *= f.Origin.Degree
	}
	return rows*f.Dim <= exactValues
}

// Exact returns a row's z as the user gave it.
func (f *Frame) Exact(row int32) []exact.Number {
	if f.Origin != nil {
		return append(f.Origin.Exact(row), exact.Of(1))[:f.Dim]
	}
	return append(exact.Vector(f.X.Row(int(row))), exact.Of(1))[:f.Dim]
}

// fit writes rows in the scale of those in focus.
func (f *Frame) fit(ctx context.Context, rows, focus []int32) (err error) {
	if f.scaler, err = scale.New(ctx, f.X, focus, !f.NoBias); err != nil {
		return err
	}
	if f.NoBias {
		f.scaler.ByMagnitude()
	}
	var pacer pace.Pacer
	for _, row := range rows {
		if err := pacer.Step(ctx, 8*f.Dim); err != nil {
			return err
		}
		z := f.Row(row)
		z[f.Dim-1] = 1
		f.scaler.Apply(z, f.X.Row(int(row)))
	}
	return nil
}

// zoom is like fit, for when outliers have squeezed the rows that matter into a speck.
// It gives every row the length 1, which changes no verdict.
func (f *Frame) zoom(ctx context.Context, rows, focus []int32) error {
	if err := f.fit(ctx, rows, focus); err != nil {
		return err
	}
	for _, row := range rows {
		z := f.Row(row)
		for j, v := range z {
			z[j] = min(max(v, -0x1p500), 0x1p500)
		}
		f.lengths[row] = cmp.Or(floats.Norm(z, 2), 1)
		floats.Scale(1/f.lengths[row], z)
	}
	return nil
}

// Weights returns new weights in the user's units, for a normal in the frame's.
func (f *Frame) Weights(normal []float64) kernel.Weights {
	d := f.X.Features()
	w := kernel.Weights{W: normal[:d]}
	if !f.NoBias {
		w.B = normal[d]
	}
	w = f.scaler.Fold(make([]float64, d), w)
	floats.AddConst(0, w.W) // Adding zero turns -0 into 0.
	w.B += 0
	return w
}

// Normal is the inverse of Weights.
func (f *Frame) Normal(w kernel.Weights) []float64 {
	own := f.scaler.Unfold(w)
	return append(own.W, own.B)[:f.Dim]
}
