package train_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/ml/train"
)

// noisy returns Gaussian rows with the classes of random hyperplanes, and one in twenty of another class.
func noisy(seed uint64, rows, features, classes int) *data.Problem {
	rng, truth := rand.New(rand.NewPCG(seed, 0)), linear.NewClassifier(classes, features)
	gaussian := func(row []float64) []float64 {
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		return row
	}
	for _, h := range truth {
		gaussian(h.W)
	}
	x, class := make([][]float64, rows), make([]int32, rows)
	for i := range x {
		x[i] = gaussian(make([]float64, features))
		if class[i] = int32(truth.Score(nil, x[i]).Predict()); rng.IntN(20) == 0 {
			class[i] = (class[i] + 1 + rng.Int32N(int32(classes-1))) % int32(classes)
		}
	}
	return testenv.Problem(x, class, classes)
}

// A frugal run that is advanced an update at a time fuses none, and is held equal to the plain loop elsewhere.
func TestFusedUpdatesEqualTheReferenceAtEveryWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SampledFrom([]int{2, 2, 2, 3, 4, 5, 6, 7, 13}).Draw(t, "classes")
		for features := rapid.IntRange(1, 7).Draw(t, "features"); features < 80; features += 7 {
			p := noisy(rapid.Uint64().Draw(t, "seed"), 40, features, classes)
			if rapid.IntRange(0, 3).Draw(t, "awkward") == 0 {
				x := testenv.Rows(t, 12, features)
				p = testenv.Problem(x, p.Class[:len(x)], classes)
			}
			if rapid.Bool().Draw(t, "weighted") {
				p.Weight = rapid.SliceOfN(rapid.SampledFrom([]float64{0.3, 1, 7}), len(p.Y), len(p.Y)).Draw(t, "weights")
			}
			e := example{problem: p, settings: drawSettings(t, classes)}
			e.settings.MinScore = rapid.SampledFrom([]float64{0, 0, 0.3}).Draw(t, "min")
			if e.settings.Rule == train.ErrorCorrection {
				e.settings.MinScore = 0
			}
			if rapid.IntRange(0, 2).Draw(t, "sparse") == 0 {
				p.X = asSparse(p.X, math.Trunc)
			}
			e.start = drawStart(t, p, e.settings)
			fast := e.trainer()
			e.settings.Frugal = true
			slow := e.trainer()
			if e.start.Scaler != nil && (classes == 2 || !p.X.Sparse()) {
				if rows, _ := train.Prescale(context.Background(), p.X, e.start.Scaler); rows != nil {
					fast.ScanPrescaled(rows)
				}
			}
			var err error
			for err == nil && slow.Stop() == train.NotStopped {
				_, err = slow.Advance(context.Background(), 1)
			}
			require.Equal(t, err, fast.Finish(context.Background()))
			if err == nil {
				require.Equal(t, slow.State(), fast.State())
			}
		}
	})
}

// asSparse returns sparse rows of the values as change leaves them. Whole numbers make many zeros, and scores that tie.
func asSparse(dense *linear.Matrix, change func(float64) float64) *linear.Matrix {
	x := linear.NewSparseMatrix(dense.Features())
	for i := range dense.Rows() {
		row := linear.Vector{Indices: linear.InOrder(dense.Features())}
		for _, v := range dense.Row(i) {
			row.Values = append(row.Values, change(v))
		}
		x.AppendSparse(row)
	}
	return x
}

func TestPackedRowsGiveTheReferenceRun(t *testing.T) {
	for _, classes := range []int{2, 5} {
		p := noisy(1, 1200, 900, classes)
		p.X = asSparse(p.X, math.Trunc)
		require.Equal(t, scan.Backend() != "go", scan.PackedBytes(p.X, 900, classes) > 0)
		for _, rule := range []train.Rule{train.Fixed, train.ErrorCorrection, train.Batch} {
			if classes > 2 && rule != train.Fixed {
				continue
			}
			e := example{problem: p, settings: train.Settings{Rule: rule, Rate: 0.1, MaxEpochs: 8}, start: zero(p).Average()}
			if rule == train.ErrorCorrection {
				e.settings.MaxUpdates = math.MaxInt32 // The rows are then packed in their turn, and not ahead.
			}
			fast := e.trainer()
			e.settings.Frugal = true
			slow := e.trainer()
			for slow.Stop() == train.NotStopped {
				_, err := slow.Advance(t.Context(), 1)
				require.NoError(t, err)
			}
			require.NoError(t, fast.Finish(t.Context()))
			require.Equal(t, slow.State(), fast.State())
		}
	}
}

func drawSettings(t *rapid.T, classes int) train.Settings {
	s := train.Settings{
		Rate: 0.1, MaxEpochs: 4, NoBias: rapid.Bool().Draw(t, "no bias"), Order: train.Order(rapid.IntRange(0, 3).Draw(t, "order")),
		Schedule: train.Schedule(rapid.IntRange(0, 1).Draw(t, "schedule")),
	}
	if classes == 2 {
		s.Rule = train.Rule(rapid.IntRange(0, 3).Draw(t, "rule"))
	}
	return s
}

func drawStart(t *rapid.T, p *data.Problem, settings train.Settings) train.State {
	var scaler *feature.Scaler
	if rapid.Bool().Draw(t, "standardize") {
		x := p.X
		if rapid.Bool().Draw(t, "centre sparse rows") {
			x = x.Dense()
		}
		scaler, _ = feature.NewScaler(context.Background(), x, p.Rows, !settings.NoBias)
	}
	start := train.StartAt(train.RandomWeights(p.Classes, p.X.Features(), settings), scaler)
	if scaler == nil && rapid.Bool().Draw(t, "from zero") {
		start = zero(p)
	}
	if rapid.Bool().Draw(t, "average") {
		return start.Average()
	}
	return start
}

func BenchmarkVisit(b *testing.B) {
	for _, s := range [][3]int{{20_000, 3, 2}, {10_000, 20, 2}, {2000, 64, 2}, {1_000_000, 20, 2}, {6000, 11, 5}, {20_000, 16, 26}, {20_000, 50, 10}} {
		p := noisy(1, s[0], s[1], s[2])
		for _, name := range []string{"cyclic", "shuffle", "average", "batch"} {
			settings := train.Settings{Rate: 1, MaxEpochs: int64(max(20, 1_000_000/s[0]))}
			start := zero(p)
			switch name {
			case "shuffle":
				settings.Order = train.Shuffle
			case "average":
				start = start.Average()
			case "batch":
				settings.Rule = train.Batch
			}
			if name == "batch" && p.Classes > 2 {
				continue
			}
			b.Run(fmt.Sprintf("%dx%dx%d/%s", s[0], s[1], s[2], name), func(b *testing.B) {
				var at train.Position
				for b.Loop() {
					trainer := train.New(p, settings, start)
					require.NoError(b, trainer.Finish(b.Context()))
					at = trainer.Position()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(int64(b.N)*at.Visits), "ns/visit")
				b.ReportMetric(float64(at.Mistakes)/float64(len(p.Rows)), "mistakes/visit")
			})
		}
	}
}
