package train_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/ml/train"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func and() *data.Problem {
	return testenv.Problem([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, []int32{0, 0, 0, 1}, 2)
}

func zero(p *data.Problem) train.State {
	return train.State{Weights: linear.NewClassifier(p.Classes, p.X.Features())}
}

func TestEachRuleOnANDWorkedByHand(t *testing.T) {
	for _, tc := range []struct {
		rule    train.Rule
		updates int64
		want    linear.Hyperplane
	}{
		// (0,0) and (1,1) are the mistakes of the first epoch, and then (0,0) again.
		{train.Fixed, 3, linear.Hyperplane{W: []float64{1, 1}, B: -1}},
		// Zero weights call (0,0) positive. After that only (1,1) is an error.
		{train.ErrorCorrection, 2, linear.Hyperplane{W: []float64{2, 2}}},
		// All four rows score 0, and their y*z add up to (0, 0, -2).
		{train.Batch, 1, linear.Hyperplane{W: []float64{0, 0}, B: -2}},
		// The second update leaves (0,0) at 0, and the fourth needs one step for (0,1) and no more.
		{train.Absolute, 4, linear.Hyperplane{W: []float64{1, 0}, B: -2}},
	} {
		trainer := train.New(and(), train.Settings{Rule: tc.rule, Rate: 1, MaxUpdates: tc.updates}, zero(and()))
		require.NoError(t, trainer.Finish(t.Context()))
		assert.Equal(t, train.MaxUpdates, trainer.Stop())
		assert.Equal(t, linear.Classifier{tc.want}, trainer.State().Weights, tc.rule)
	}
}

func TestANDConvergesAsInTheTextbook(t *testing.T) {
	trainer := train.New(and(), train.Settings{Rate: 1}, zero(and()))
	require.NoError(t, trainer.Finish(t.Context()))
	state := trainer.State()
	assert.Equal(t, train.Converged, trainer.Stop())
	assert.Equal(t, train.Counts{Epochs: 9, Updates: 18, Visits: 36}, state.Counts)
	assert.Equal(t, linear.Classifier{{W: []float64{3, 2}, B: -4}}, state.Weights)
}

// example is a problem with any settings and start that suit it.
type example struct {
	problem  *data.Problem
	settings train.Settings
	start    train.State
}

func drawExample(t *rapid.T) example {
	classes, features := rapid.SampledFrom([]int{2, 2, 3, 5}).Draw(t, "classes"), rapid.IntRange(1, 9).Draw(t, "features")
	tenths := rapid.Map(rapid.IntRange(-12, 12), func(n int) float64 { return float64(n) / 10 })
	x := rapid.SliceOfN(rapid.SliceOfN(tenths, features, features), 1, 12).Draw(t, "rows")
	x = slices.Repeat(x, rapid.SampledFrom([]int{1, 1, 20}).Draw(t, "copies"))
	class := rapid.SliceOfN(rapid.Int32Range(0, int32(classes-1)), len(x), len(x)).Draw(t, "class")
	e := example{problem: testenv.Problem(x, class, classes), settings: drawSettings(t, classes)}
	e.start = drawStart(t, e.problem, e.settings)
	return e
}

func (e example) trainer() *train.Trainer { return train.New(e.problem, e.settings, e.start) }

// events returns all that next yields, with weights of their own.
func events(t require.TestingT, next func(context.Context) (*train.Event, error)) (all []train.Event) {
	for len(all) == 0 || all[len(all)-1].Kind != train.Stopped {
		event, err := next(context.Background())
		require.NoError(t, err)
		all = append(all, *event)
		all[len(all)-1].Weights, all[len(all)-1].Since = event.Weights.Clone(), 0
		all[len(all)-1].Changed = nil
	}
	return all
}

func oneByOne(trainer *train.Trainer) func(context.Context) (*train.Event, error) {
	return func(ctx context.Context) (*train.Event, error) { return trainer.Advance(ctx, 1) }
}

func TestHowFarEachAdvanceGoesChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExample(t)
		slow, fast, stride := e.trainer(), e.trainer(), rapid.Int64Range(2, 30).Draw(t, "stride")
		all := events(t, oneByOne(slow))
		made := int64(0)
		for _, event := range events(t, func(ctx context.Context) (*train.Event, error) { return fast.Advance(ctx, stride) }) {
			require.Contains(t, all, event)
			if event.Kind == train.Updated {
				require.Equal(t, made+stride, event.Updates)
			}
			made = event.Updates
		}
		require.Equal(t, slow.State(), fast.State())
	})
}

// interrupted is a context that ends after so many looks at it.
type interrupted struct {
	context.Context
	looks int
}

func (c *interrupted) Err() error {
	if c.looks--; c.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestATrainerThatIsInterruptedOrStartedAgainFromItsStateGoesOnAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExample(t)
		whole, trainer := e.trainer(), e.trainer()
		want := events(t, oneByOne(whole))
		looks := rapid.IntRange(0, 5).Draw(t, "looks")
		got := events(t, func(ctx context.Context) (*train.Event, error) {
			event, err := trainer.Advance(&interrupted{ctx, looks}, 1)
			state := trainer.State()
			state.Result()
			trainer = train.New(e.problem, e.settings, state)
			if err != nil {
				return trainer.Advance(ctx, 1)
			}
			return event, nil
		})
		require.Equal(t, want, got)
		require.Equal(t, whole.State(), trainer.State())
	})
}

func TestThePocketKeepsTheFirstWeightsWithTheFewestErrors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExample(t)
		var want []train.Event
		fewest := math.MaxInt
		for i, event := range slices.Insert(events(t, oneByOne(e.trainer())), 0, train.Event{Weights: e.start.Weights}) {
			if i > 0 {
				want = append(want, event)
			}
			errors := 0
			for row, class := range e.problem.Class {
				if event.Weights.Score(nil, e.problem.X.Row(row)).Predict() != int(class) {
					errors++
				}
			}
			if event.Kind == train.Updated && errors < fewest {
				fewest = errors
				want = append(want, train.Event{Kind: train.Improved, Counts: event.Counts, Weights: event.Weights, Cost: scan.Cost{Errors: errors, Weight: float64(errors)}})
			}
		}
		pocket, looks := train.NewPocket(e.trainer()), rapid.IntRange(0, 50).Draw(t, "looks")
		require.Equal(t, want, events(t, func(ctx context.Context) (*train.Event, error) {
			event, err := pocket.Next(&interrupted{ctx, looks})
			for err != nil {
				event, err = pocket.Next(ctx)
			}
			return event, nil
		}))
	})
}

func TestAViewTrainsAsACopyOfItsRowsDoes(t *testing.T) {
	wider := testenv.Problem([][]float64{{9, 9}, {0, 0}, {0, 1}, {-9, 3}, {1, 0}, {1, 1}}, []int32{0, 0, 0, 1, 0, 1}, 2)
	settings := train.Settings{Rate: 1, Order: train.Shuffle}
	view, copied := train.New(wider.View([]int32{1, 2, 4, 5}), settings, zero(wider)), train.New(and(), settings, zero(wider))
	require.NoError(t, errors.Join(view.Finish(t.Context()), copied.Finish(t.Context())))
	assert.Equal(t, copied.State(), view.State())
}
