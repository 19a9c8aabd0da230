package separate

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// simplexDim is the longest z for which the exact simplex method can hope to finish.
const simplexDim = 64

// decideNearTie decides about classes that come within rounding of each other, where none of the solver's proposals
// has held. A witness on the decimals comes before weights that fit between the last bits of the float64 values,
// since those weights would separate only the errors made in reading the numbers.
func (j *Judge) decideNearTie(ctx context.Context, rows []int32, proposals []linear.Hyperplane) (Verdict, error) {
	var verdict Verdict
	if j.frame.Dim <= simplexDim && j.frame.canBeExact(len(rows), j.frame.Dim) {
		var likely []int
		for _, row := range j.support {
			likely = append(likely, slices.Index(rows, row))
		}
		readings := []bool{j.frame.Decimals}
		if j.OrDecimals {
			readings = append(readings, true)
		}
		for _, decimals := range readings {
			found, err := exact.Gordan(ctx, j.signedRows(rows, decimals), likely)
			j.checkWork += found.Work
			if err != nil {
				return Verdict{}, err
			}
			if found.Coefficients != nil {
				return Verdict{Witness: j.fromIntegers(rows, found.Coefficients, decimals)}, nil
			}
			if found.Normal != nil && decimals == j.frame.Decimals {
				verdict.Separable, proposals = true, append(proposals, j.frame.split(found.Normal))
			}
		}
	}
	for _, proposal := range proposals {
		if w, err := j.roundToSeparator(ctx, rows, proposal.W); w != nil || err != nil {
			return Verdict{Separable: w != nil, Separator: w}, err
		}
	}
	return verdict, nil
}

// roundToSeparator returns a separator that points about as direction does, or nil.
//
// Where large values differ in their last bits, the rounding of a score is as wide as the gap between the classes.
// Small whole weights on those values round least, and each multiple of a direction rounds in its own way.
func (j *Judge) roundToSeparator(ctx context.Context, rows []int32, direction []float64) (*linear.Hyperplane, error) {
	const multiples = 128
	sizes, lead := j.columnMaxAbs(j.support), 0
	for f, v := range direction {
		if math.Abs(v)*sizes[f] > math.Abs(direction[lead])*sizes[lead] {
			lead = f
		}
	}
	// This power of two keeps scores clear of overflow and underflow.
	_, exponent := math.Frexp(sizes[lead])
	unit := math.Ldexp(1, -exponent/512*512)
	w := linear.Hyperplane{W: make([]float64, len(direction))}
	for _, whole := range []bool{true, false} {
		for multiple := 1.0; multiple <= multiples; multiple++ {
			for f, v := range direction {
				v = v / math.Abs(direction[lead]) * multiple
				if whole && sizes[f] > sizes[lead]/1024 && sizes[f] < sizes[lead]*1024 {
					v = math.Round(v)
				}
				w.W[f] = float64(v*unit) + 0 // Adding zero turns -0 into 0.
			}
			if ok, err := j.placeBias(ctx, rows, &w); err != nil {
				return nil, err
			} else if ok {
				return &w, nil
			}
		}
	}
	return nil, nil
}

// placeBias puts the boundary of w halfway between the classes, and reports whether it separates them.
func (j *Judge) placeBias(ctx context.Context, rows []int32, w *linear.Hyperplane) (bool, error) {
	w.B = 0
	negative, positive := math.Inf(-1), math.Inf(1) // the highest score of one class, and the lowest of the other
	// Most weights already fail on the support.
	for _, some := range [][]int32{j.support, rows} {
		for i := 0; i < len(some) && negative < positive && !j.frame.NoBias && ctx.Err() == nil; i++ {
			j.checkWork += int64(2 * j.frame.Dim)
			s := w.Score(j.x(some[i]))
			if j.y[some[i]] > 0 {
				positive = min(positive, s)
			} else {
				negative = max(negative, s)
			}
		}
	}
	if !(negative < positive) {
		return false, context.Cause(ctx)
	}
	if !j.frame.NoBias {
		w.B = 0 - (negative/2 + positive/2)
	}
	if ok, err := j.Separates(ctx, j.support, *w); !ok {
		return false, err
	}
	return j.Separates(ctx, rows, *w)
}

// columnMaxAbs returns the largest magnitude of each feature in rows.
func (j *Judge) columnMaxAbs(rows []int32) []float64 {
	sizes := make([]float64, j.frame.X.Features())
	for _, row := range rows {
		feature.RaiseMaxAbs(sizes, j.x(row))
	}
	return sizes
}
