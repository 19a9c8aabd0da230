package separate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// Frame is rows as the solver sees them: centred and scaled, with their 1 for the bias.
// Any number of goroutines may read it.
type Frame struct {
	X      *linear.Matrix
	Origin *Origin // nil unless X holds monomials
	NoBias bool
	// Decimals makes every proof one about the decimals that the values were typed as. Each value must pass
	// [exact.IsShort].
	Decimals bool
	// Redundant is features that [Frame.Independent] has left out for all the rows. They spare a witness its checks of them.
	Redundant []int
	Z         []float64 // a row of length Dim for each of X's
	Dim       int
	scaler    *feature.Scaler
	// lengths is what each row was divided by, or nil.
	lengths []float64
}

// Bytes returns the memory that a [Frame] and one [Judge] take at most.
func Bytes(rows, features int) float64 {
	const exactCheck = 160 // for each value
	dim := features + 1
	checked := min(rows, dim+1)
	if dim <= simplexDim {
		checked = rows
	}
	return 16*float64(rows)*float64(dim+2) + SolverBytes(rows, dim) +
		exactCheck*min(float64(checked)*float64(dim), exactValues)
}

// SolverBytes returns the memory that a [Judge] takes to find a witness and bound its error.
func SolverBytes(rows, dim int) float64 {
	const boundCheck = 3 * 8 // a value, its place in the tableau, and its place in the inverse
	return hull.Bytes(rows, dim) + boundCheck*float64(min(rows, dim+1))*float64(dim)
}

// NewFrame scales some rows of x.
func NewFrame(ctx context.Context, x *linear.Matrix, rows []int32, noBias bool) (*Frame, error) {
	f := &Frame{X: x, NoBias: noBias, Dim: x.Features() + 1}
	if noBias {
		f.Dim--
	}
	f.Z = make([]float64, x.Rows()*f.Dim)
	// Weights that lean on a feature's last bits seldom survive rounding, so those are left to zoom.
	s := &feature.Scaler{}
	if err := s.Fit(ctx, x, rows, !noBias, feature.LastBits); err != nil {
		return nil, err
	}
	return f, f.write(ctx, rows, s, 1)
}

// Row returns a row of Z.
func (f *Frame) Row(row int32) []float64 { return f.Z[int(row)*f.Dim:][:f.Dim] }

// write puts rows into Z as s scales them, with one in the place of the bias.
func (f *Frame) write(ctx context.Context, rows []int32, s *feature.Scaler, one float64) error {
	f.scaler = s
	var pacer pace.Pacer
	for _, row := range rows {
		if err := pacer.Step(ctx, 8*f.Dim); err != nil {
			return err
		}
		z := f.Row(row)
		z[f.Dim-1] = one
		s.Apply(z, f.X.Row(int(row)))
		for j, v := range z {
			z[j] = clamped(v)
		}
	}
	return nil
}

// zoom writes rows in the scale of those in focus, for when outliers have squeezed the rows that matter into a
// speck. It gives every row the length 1, which changes no verdict.
func (f *Frame) zoom(ctx context.Context, rows, focus []int32) error {
	s := &feature.Scaler{}
	err := s.Fit(ctx, f.X, focus, !f.NoBias, 0)
	if err := cmp.Or(err, f.write(ctx, rows, s, 1)); err != nil {
		return err
	}
	for _, row := range rows {
		z := f.Row(row)
		f.lengths[row] = cmp.Or(floats.Norm(z, 2), 1)
		floats.Scale(1/f.lengths[row], z)
	}
	return nil
}

// Weights returns new weights in the user's units, for a normal in the frame's.
func (f *Frame) Weights(normal []float64) linear.Hyperplane {
	w := f.scaler.Fold(make([]float64, f.X.Features()), f.split(normal))
	floats.AddConst(0, w.W) // Adding zero turns -0 into 0.
	w.B += 0
	return w
}

// split returns the weights and the bias that lie in a normal.
func (f *Frame) split(normal []float64) linear.Hyperplane {
	w := linear.Hyperplane{W: normal[:f.X.Features()]}
	if !f.NoBias {
		w.B = normal[f.Dim-1]
	}
	return w
}

// propose returns weights that give the nearest rows y*s = 1, unless that takes weights too large to hold.
func (f *Frame) propose(nearest hull.Nearest) linear.Hyperplane {
	floats.Scale(1/(nearest.Distance*nearest.Distance), nearest.Normal)
	if w := f.Weights(nearest.Normal); w.Finite() {
		return w
	}
	floats.Scale(0x1p-200, nearest.Normal)
	return f.Weights(nearest.Normal)
}

// Normal is the inverse of Weights.
func (f *Frame) Normal(w linear.Hyperplane) []float64 {
	scaled := f.scaler.Unfold(w)
	return append(scaled.W, scaled.B)[:f.Dim]
}

// exactValues bounds the values of one exact check.
const exactValues = 1 << 19

// canBeExact reports whether a matrix of rows by columns is small enough to check in exact arithmetic.
func (f *Frame) canBeExact(rows, columns int) bool {
	return float64(rows)*float64(columns)*float64(f.degree()) <= exactValues
}

func (f *Frame) degree() int {
	if f.Origin == nil {
		return 1
	}
	return f.Origin.Degree
}

// Exact returns a row's z with nothing rounded off.
func (f *Frame) Exact(row int32) []exact.Number {
	z := make([]exact.Number, f.Dim)
	for j := range z {
		z[j] = f.exactValue(row, j, f.Decimals)
	}
	return z
}

// exactValue returns entry j of a row's z, from the float64 values or from their shortest decimals.
func (f *Frame) exactValue(row int32, j int, decimals bool) exact.Number {
	read := exact.Of
	if decimals {
		read = exact.Decimal
	}
	switch {
	case j == f.X.Features():
		return exact.Of(1)
	case f.Origin != nil:
		return f.Origin.Exact(row, j, read)
	}
	return read(f.X.Row(int(row))[j])
}

// identity returns the scaler that changes nothing.
func identity(features int) *feature.Scaler {
	ones := slices.Repeat([]float64{1}, features)
	return &feature.Scaler{Unit: ones, Centre: make([]float64, features), Spread: slices.Clone(ones)}
}

// clamped holds an outlier to a size whose square is finite.
func clamped(v float64) float64 {
	const largest = 0x1p500
	if math.Abs(v) > largest {
		return math.Copysign(largest, v)
	}
	return v
}
