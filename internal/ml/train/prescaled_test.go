package train_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// Small whole numbers put many rows on the boundary, where only the folded weights can decide.
func TestPrescaledRowsChangeNoBitOnThisBackend(t *testing.T) {
	ctx := context.Background()
	rapid.Check(t, func(t *rapid.T) {
		classes, degree := rapid.IntRange(2, 4).Draw(t, "classes"), rapid.IntRange(1, 3).Draw(t, "degree")
		sparse := rapid.Bool().Draw(t, "sparse")
		if sparse {
			classes, degree = 2, 1
		}
		offset := rapid.SampledFrom([]float64{0, 0.1, 1000}).Draw(t, "offset")
		value := rapid.Map(rapid.IntRange(-2, 2), func(v int) float64 { return float64(v) + offset })
		x := rapid.SliceOfN(rapid.SliceOfN(value, 2, 2), 2, 12).Draw(t, "x")
		p := testenv.Problem(x, rapid.SliceOfN(rapid.Int32Range(0, int32(classes-1)), len(x), len(x)).Draw(t, "class"), classes)
		m, err := feature.NewMap([]string{"a", "b"}, degree)
		require.NoError(t, err)
		p.X, err = m.Matrix(ctx, p.X)
		require.NoError(t, err)
		scaler, err := feature.NewScaler(ctx, p.X, p.Rows, true)
		if degree > 1 {
			scaler, err = feature.NewShiftedScaler(ctx, p.X, p.Rows, m.Shift([]float64{offset, offset}))
		}
		require.NoError(t, err)
		if sparse {
			p.X = asSparse(p.X, func(v float64) float64 { return v })
		}
		start := train.StartAt(linear.NewClassifier(classes, m.Len()), scaler)
		if rapid.Bool().Draw(t, "average") {
			start = start.Average()
		}
		settings := train.Settings{Rate: 1, MaxEpochs: 20, MinScore: float64(rapid.IntRange(0, 1).Draw(t, "least score"))}
		plain, quick := train.New(p, settings, start), train.New(p, settings, start)
		rows, err := train.Prescale(context.Background(), p.X, scaler)
		require.NoError(t, err)
		require.NotNil(t, rows)
		quick.ScanPrescaled(rows)
		for updates := rapid.Int64Range(1, 5).Draw(t, "updates"); plain.Stop() == train.NotStopped; {
			want, wantErr := plain.Advance(ctx, updates)
			got, err := quick.Advance(ctx, updates)
			require.NoError(t, errors.Join(wantErr, err))
			if sparse { // The copy does not list a value that is at its mean.
				require.Subset(t, want.Changed, got.Changed)
				want.Changed, got.Changed = nil, nil
			}
			require.Equal(t, want, got)
		}
		require.Equal(t, plain.State(), quick.State())
	})
}
