package fewest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// mostWhitened bounds the dimension that is whitened, since that cannot be cancelled and
// costs its cube.
const mostWhitened = 400

// space is where the search runs: the y*z, turned and stretched so that no direction is
// special, and each of length 1. Neither changes which rows a hyperplane can get right.
type space struct {
	rows     *linear.Matrix
	positive []int8    // a label of +1 for each
	worth    []float64 // of the errors on them, with a mean of 1
	lengths  []float64 // that they have been divided by
	frame    *separate.Frame
	// into takes a row from the frame into the space, and so a normal out of it. It is nil if
	// the two are the same.
	into *mat.Dense
}

func whiten(ctx context.Context, frame *separate.Frame, problem *data.Problem) (*space, error) {
	s := &space{frame: frame, positive: slices.Repeat([]int8{1}, len(problem.Rows))}
	z := mat.NewDense(len(problem.Rows), frame.Dim, nil)
	s.lengths = slices.Repeat([]float64{1}, len(problem.Rows))
	meanWeight := problem.TotalWeight() / float64(len(problem.Rows))
	for i, row := range problem.Rows {
		s.worth = append(s.worth, problem.WeightOf(int(row))/meanWeight)
		floats.ScaleTo(z.RawRowView(i), float64(problem.Y[row]), frame.Row(row))
	}
	if frame.Dim <= mostWhitened {
		// Equal lengths undo some of the whitening where there are outliers, so it is done twice.
		for range 2 {
			step, err := whitener(ctx, z)
			if err != nil {
				return nil, err
			}
			if s.into == nil {
				s.into = mat.DenseCopyOf(step)
			} else {
				s.into.Mul(mat.DenseCopyOf(s.into), step)
			}
			if err := inBlocks(ctx, z, func(block *mat.Dense) { block.Mul(mat.DenseCopyOf(block), step) }); err != nil {
				return nil, err
			}
			s.normalizeRows(z)
		}
	}
	s.normalizeRows(z)
	s.rows = linear.NewMatrix(frame.Dim, len(problem.Rows))
	for i := range problem.Rows {
		s.rows.Append(z.RawRowView(i))
	}
	return s, nil
}

// whitener returns the inverse square root of z's second moments. A direction in which the
// rows hardly differ is stretched only so far.
func whitener(ctx context.Context, z *mat.Dense) (*mat.Dense, error) {
	_, dim := z.Dims()
	moments := mat.NewSymDense(dim, nil)
	if err := inBlocks(ctx, z, func(block *mat.Dense) { moments.SymRankK(moments, 1, block.T()) }); err != nil {
		return nil, err
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(moments, true) {
		return nil, errors.New("the rows' second moments have no eigenvectors")
	}
	var step mat.Dense
	eigen.VectorsTo(&step)
	values := eigen.Values(nil)
	largest := cmp.Or(floats.Max(values), 1)
	step.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(max(values[j]/largest, 1e-10)) }, &step)
	return &step, nil
}

func inBlocks(ctx context.Context, z *mat.Dense, visit func(*mat.Dense)) error {
	const blockRows = 64
	rows, dim := z.Dims()
	var pacer pace.Pacer
	for i := 0; i < rows; i += blockRows {
		if err := pacer.Step(ctx, blockRows*dim*dim); err != nil {
			return err
		}
		visit(z.Slice(i, min(i+blockRows, rows), 0, dim).(*mat.Dense))
	}
	return nil
}

func (s *space) normalizeRows(z *mat.Dense) {
	for i := range z.RawMatrix().Rows {
		row := z.RawRowView(i)
		length := max(floats.Norm(row, 2), 0x1p-300)
		floats.Scale(1/length, row)
		s.lengths[i] *= length
	}
}

// weights returns new weights in the user's units, for a normal in the space.
func (s *space) weights(normal []float64) linear.Hyperplane {
	if s.into == nil {
		return s.frame.Weights(normal)
	}
	var v mat.VecDense
	v.MulVec(s.into, mat.NewVecDense(len(normal), normal))
	return s.frame.Weights(v.RawVector().Data)
}

// normal is the inverse of weights, up to length. It is zero where there is none.
func (s *space) normal(w linear.Hyperplane) []float64 {
	normal := s.frame.Normal(w)
	if s.into != nil {
		var v mat.VecDense
		if v.SolveVec(s.into, mat.NewVecDense(len(normal), normal)) == nil {
			normal = v.RawVector().Data
		}
	}
	floats.Scale(1/floats.Norm(normal, 2), normal)
	if linear.FirstNotFinite(normal) >= 0 {
		clear(normal)
	}
	return normal
}
