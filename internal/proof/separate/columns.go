package separate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// Independent returns some features, of which on these rows each other one is exactly a combination, with the bias if there
// is one. So hyperplanes on them alone part the rows in all the same ways. A feature is left out only if that is proved.
func (f *Frame) Independent(ctx context.Context, rows []int32) (features []int, _ error) {
	const negligible = 1e-9
	sample := rows // It only suggests what to check.
	if most := 64 + 8*f.Dim; len(rows) > most {
		sample = make([]int32, most)
		for i := range sample {
			sample[i] = rows[i*len(rows)/most]
		}
	}
	// Each of basis is a unit vector, and the same of sources gives it as a combination of the columns.
	var basis, sources [][]float64
	var pacer pace.Pacer
	for k := range f.Dim {
		column := (k + f.X.Features()) % f.Dim // The bias comes first.
		v, source := make([]float64, len(sample)), make([]float64, f.Dim)
		for i, row := range sample {
			v[i] = f.Row(row)[column]
		}
		source[column] = 1
		size := floats.Norm(v, 2)
		for b, unit := range basis {
			part := floats.Dot(unit, v)
			floats.AddScaled(v, -part, unit)
			floats.AddScaled(source, -part, sources[b])
		}
		if err := pacer.Step(ctx, 2*len(basis)*len(v)); err != nil {
			return nil, err
		}
		if rest := floats.Norm(v, 2); rest > negligible*size {
			floats.Scale(1/rest, v)
			floats.Scale(1/rest, source)
			basis, sources = append(basis, v), append(sources, source)
		} else if dependent, err := f.isCombination(ctx, rows, column, slices.DeleteFunc(slices.Clone(features), func(j int) bool {
			return math.Abs(source[j]) <= negligible
		}), f.Decimals); err != nil {
			return nil, err
		} else if dependent {
			continue
		}
		if column < f.X.Features() {
			features = append(features, column)
		}
	}
	return features, nil
}

// isCombination reports whether, on rows, a column is exactly a combination of the sources and the bias.
func (f *Frame) isCombination(ctx context.Context, rows []int32, column int, sources []int, decimals bool) (bool, error) {
	if f.Origin == nil && f.isFlat(rows, column) {
		return true, nil
	}
	if bias := f.Dim - 1; !f.NoBias && !slices.Contains(sources, bias) {
		sources = append(sources, bias)
	}
	if !f.canBeExact(len(rows), len(sources)+1) {
		return false, nil
	}
	var vectors [][]exact.Number
	for _, j := range append(sources, column) {
		values := make([]exact.Number, len(rows))
		for i, row := range rows {
			values[i] = f.exactValue(row, j, decimals)
		}
		vectors = append(vectors, values)
	}
	dependence, err := exact.Dependence(ctx, vectors)
	return dependence != nil && dependence[len(sources)].Sign() != 0, err
}

// isFlat reports whether a feature is the same in all of rows, or without a bias whether it is zero.
func (f *Frame) isFlat(rows []int32, feature int) bool {
	level := 0.0
	if !f.NoBias {
		level = f.X.Row(int(rows[0]))[feature]
	}
	return !slices.ContainsFunc(rows, func(row int32) bool { return f.X.Row(int(row))[feature] != level })
}

// ReadAsTyped makes the frame's proofs ones about decimals, if the values of some rows are all short ones and that makes
// a difference.
func (f *Frame) ReadAsTyped(ctx context.Context, rows []int32) error {
	differ := false
	var pacer pace.Pacer
	for _, row := range rows {
		if err := pacer.Step(ctx, 1024*f.Dim); err != nil {
			return err
		}
		for _, v := range f.Inputs(row) {
			if v == math.Trunc(v) && math.Abs(v) < 1e15 {
				continue
			} else if !exact.IsShort(v) {
				return nil
			}
			differ = differ || !exact.Of(v).Equal(exact.Decimal(v))
		}
	}
	f.Decimals = differ
	return nil
}

// Inputs returns the values that a row's features are made of. Rows with the same inputs are the same point.
func (f *Frame) Inputs(row int32) []float64 {
	if f.Origin != nil {
		return f.Origin.X.Row(int(row))
	}
	return f.X.Row(int(row))
}

// Rounding returns r such that each value of some rows is within r * (its size + 2^-1022) of the one that proofs are about,
// or +Inf if that is not known. A monomial has a rounding for each product and for the centring of each factor, and a
// decimal has one for each factor.
func (f *Frame) Rounding(rows []int32, decimals bool) float64 {
	roundings := 0
	if o := f.Origin; o != nil {
		// Underflow, or centring a decimal, can leave a monomial's error large beside the monomial.
		if slices.ContainsFunc(rows, o.MayUnderflow) || decimals && o.Centre != nil {
			return math.Inf(1)
		}
		roundings = 2*f.degree() - 1
	}
	if decimals {
		roundings += f.degree()
	}
	return float64(roundings) * 0x1p-52
}
