package run_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func newSet(t *testing.T, rows []data.Row, names ...string) *data.Set {
	var b data.Builder
	b.Reserve(len(rows), len(rows[0].X))
	for _, row := range rows {
		require.NoError(t, b.Add(row))
	}
	set, err := b.Finish(names)
	require.NoError(t, err)
	return set
}

func example(t *testing.T, name string) ([]data.Row, []string) {
	rows, names, err := data.Example(name)
	require.NoError(t, err)
	return rows, names
}

func newSpec(t *testing.T, degree int, rows []data.Row, names []string) run.Spec {
	spec := run.Spec{Data: newSet(t, rows, names...), Settings: train.Settings{Rate: 1, MaxEpochs: 100}, Workers: 1}
	var labelErr, mapErr error
	spec.Labeling, labelErr = spec.Data.Labeling("", label.CaseUnset)
	spec.Map, mapErr = feature.NewMap(names, degree)
	require.NoError(t, errors.Join(labelErr, mapErr))
	spec.Lift.Degree = degree
	return spec
}

// boundless is a budget that grants everything.
type boundless struct{}

func (boundless) Take(fault.Place, float64) error            { return nil }
func (boundless) Spare(float64) bool                         { return true }
func (boundless) TakeMatrix(fault.Place, int, int) error     { return nil }
func (boundless) CheckFeatures(fault.Place, float64) error   { return nil }
func (boundless) CheckSparseFeatures(fault.Place, int) error { return nil }

func start(t *testing.T, spec run.Spec) *run.Run {
	require.NoError(t, spec.Fit(t.Context(), boundless{}))
	r, err := run.New(t.Context(), spec)
	require.NoError(t, err)
	return r
}

// finish returns the result of a run, and the kinds of its remaining events.
func finish(t *testing.T, r *run.Run) (result run.Result, kinds []train.Kind) {
	for !slices.Contains(kinds, train.Stopped) {
		event, err := r.Advance(t.Context(), math.MaxInt64)
		require.NoError(t, err)
		kinds = append(kinds, event.Kind)
	}
	result, err := r.Result(t.Context())
	require.NoError(t, err)
	return result, kinds
}

func TestARunGoesFromASpecificationToAModelThatPredicts(t *testing.T) {
	rows, names := example(t, "xor")
	spec := newSpec(t, 2, rows, names)
	result, _ := finish(t, start(t, spec))
	assert.Equal(t, train.Converged, result.Stop)
	assert.Zero(t, result.Training.Errors)
	var classes []int
	require.NoError(t, result.Model.Predict(t.Context(), evaluate.NewPredictor(result.Model.Weights), spec.Data, 1, 4, func(p *run.Prediction) bool {
		classes = append(classes, p.Scores.Predict())
		return true
	}))
	assert.Equal(t, []int{1, 1, 0}, classes)
}

func TestHeldOutRowsShapeNeitherTheCentreNorTheScaling(t *testing.T) {
	rows, names := example(t, "iris")
	prepare := func() *run.Run {
		spec := newSpec(t, 2, rows, names)
		spec.Standardize, spec.Holdout = true, 0.2
		return start(t, spec)
	}
	first := prepare()
	want, _ := finish(t, first)
	require.Len(t, first.HeldOut.Rows, 30)
	for _, row := range first.HeldOut.Rows {
		rows[row].X[0] = 1e12
	}
	got, _ := finish(t, prepare())
	assert.Equal(t, want.Model, got.Model)
	assert.Greater(t, got.HeldOut.Errors, want.HeldOut.Errors)
}

func TestARefinedPocketEndsWithItsProof(t *testing.T) {
	rows, names := example(t, "xor")
	spec := newSpec(t, 1, rows, names)
	spec.Pocket, spec.Effort = true, 1 // In file order from zero, the pocket alone never finds the best.
	result, kinds := finish(t, start(t, spec))
	assert.Equal(t, []train.Kind{train.Refined, train.Stopped}, kinds[len(kinds)-2:])
	assert.Equal(t, []int64{1, 1}, []int64{result.Training.Errors, *result.LowerBound})
	assert.Nil(t, result.PocketUpdate)
}

func TestARunWhoseTimeIsUpAtOnceStillHasAResult(t *testing.T) {
	rows, names := example(t, "xor")
	for _, ratchet := range []bool{false, true} {
		spec := newSpec(t, 1, rows, names)
		spec.Pocket, spec.Ratchet, spec.Effort = true, ratchet, 1
		r := start(t, spec)
		timed, cancel := context.WithTimeout(t.Context(), 0)
		_, err := r.Advance(timed, 1)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		r.TimeUp()
		result, kinds := finish(t, r)
		assert.Equal(t, []train.Kind{train.Improved, train.Stopped}, kinds)
		assert.Equal(t, train.TimeLimit, result.Stop)
		assert.Equal(t, []int64{2, 0, 0}, []int64{result.Training.Errors, *result.PocketUpdate, *result.LowerBound})
	}
}

func TestAFaultHasItsPlaceAndItsRow(t *testing.T) {
	rows, names := example(t, "and")
	spec := newSpec(t, 2, rows, names)
	rows[2].X[0] = 1e200
	spec.Test = newSet(t, rows)
	require.NoError(t, spec.Fit(t.Context(), boundless{}))
	_, err := run.New(t.Context(), spec)
	f, ok := errors.AsType[*fault.Error](err)
	require.True(t, ok)
	assert.Equal(t, []any{fault.KindNotFinite, fault.Test, 2}, []any{f.Kind, f.Place, f.Row})
}

func TestOnlineStandsBeforeTheRowThatOverflowed(t *testing.T) {
	rows, names := example(t, "and")
	spec := newSpec(t, 1, rows, names)
	spec.Data, spec.Settings, spec.Average = nil, train.Settings{Rate: 1e10}, true
	learn := func(parts ...[][]float64) (run.Result, error) {
		online, err := run.NewOnline(spec, nil)
		require.NoError(t, err)
		for _, x := range parts {
			online.Feed(t.Context(), testenv.Problem(x, []int32{1, 0, 1}[:len(x)], 2), nil)
			for event := new(train.Event); err == nil && event.Kind == train.Updated; {
				event, err = online.Advance(t.Context())
			}
		}
		result, failure := online.Result()
		require.NoError(t, failure)
		return result, err
	}
	want, err := learn([][]float64{{1, 0}}, [][]float64{{2, 0}, {3, 0}})
	require.NoError(t, err)
	got, err := learn([][]float64{{1, 0}}, [][]float64{{2, 0}, {3, 0}, {0, 1e300}})
	require.EqualError(t, err, "row 3: a weight is not finite; try smaller features or a lower spec.rate")
	assert.Equal(t, want, got)
}
