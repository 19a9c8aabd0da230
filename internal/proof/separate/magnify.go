package separate

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/hull"
)

// relations holds, for each feature that is a rounded combination of others, weights on x that nearly cancel.
type relations map[int][]float64

// magnifiedWitness is for rows in which some feature is a rounded combination of others, such as a total. The
// solver cannot see that rounding, and so finds too few rows for an exact witness. This shows the solver the
// rounding, at full size, in place of the feature. It returns nil if that leads to no proof.
func (j *Judge) magnifiedWitness(ctx context.Context, rows []int32) (*Witness, error) {
	found, err := j.roundedRelations(ctx, j.support)
	if len(found) == 0 {
		return nil, err
	}
	frame := j.spareFrame()
	if err := frame.zoom(ctx, rows, j.support); err != nil {
		return nil, err
	}
	for column, relation := range found {
		if err := j.magnify(ctx, rows, column, relation); err != nil {
			return nil, err
		}
	}
	nearest, err := j.solver.Solve(ctx, hull.Problem{Z: frame.Z, Y: j.y, Rows: rows, Likely: j.support, AnyMargin: true})
	if err != nil || len(nearest.Rows) == 0 {
		return nil, err
	}
	return j.prove(ctx, frame.candidates(nearest), found, j.frame.Decimals)
}

// roundedRelations finds the features that, on rows, are combinations of others only to within rounding. No feature
// that it returns has a part in the relation of another.
func (j *Judge) roundedRelations(ctx context.Context, rows []int32) (relations, error) {
	n := len(rows) - 1
	if n < 1 || n >= j.frame.Dim {
		return nil, nil
	}
	a, units := j.equations(rows)
	t, err := newTableau(ctx, a[:n])
	if t == nil {
		return nil, err
	}
	// Each relation adds a row to the witness.
	found, most := relations{}, min(len(j.y), j.frame.Dim+1)-len(rows)
	for column := range j.frame.X.Features() {
		if slices.Contains(t.pivots, column) || slices.Contains(j.frame.Redundant, column) {
			continue
		}
		exactly, err := j.isCombination(ctx, rows, column, t.sources(column), j.frame.Decimals)
		if err != nil {
			return nil, err
		}
		if exactly {
			continue
		}
		relation := t.relation(column, units)[:j.frame.X.Features()]
		if len(found) >= most || linear.FirstNotFinite(relation) >= 0 {
			return nil, nil
		}
		found[column] = relation
	}
	return found, nil
}

// relation returns weights, on the columns as they were before units scaled them, that make a column cancel with
// its sources.
func (t *tableau) relation(column int, units []float64) []float64 {
	weights := make([]float64, len(units))
	weights[column] = -units[column]
	for i, p := range t.pivots {
		weights[p] = t.rows[i][column] * units[p]
	}
	return weights
}

// magnify writes to a column of the spare frame what is left of the relation in each row.
func (j *Judge) magnify(ctx context.Context, rows []int32, column int, relation []float64) error {
	frame := j.spareFrame()
	var high, low float64 // With a bias, a constant may be taken off.
	if !frame.NoBias {
		high, low = compensatedDot(relation, j.x(j.support[0]))
	}
	left := func(row int32) float64 {
		sum, rest := compensatedDot(relation, j.x(row))
		return (sum - high) + (rest - low)
	}
	size := 0.0
	for _, row := range j.support {
		size = max(size, math.Abs(left(row)))
	}
	var pacer pace.Pacer
	for i := 0; i < len(rows) && size > 0; i++ {
		frame.Row(rows[i])[column] = clamped(left(rows[i]) / size / frame.lengths[rows[i]])
		j.checkWork += int64(16 * frame.Dim)
		if err := pacer.Step(ctx, 16*frame.Dim); err != nil {
			return err
		}
	}
	return nil
}
