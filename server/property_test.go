package server_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func pick[T any](t *rapid.T, name string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, name)
}

// drawSettings draws the settings that go with any rule and any classes.
func drawSettings(t *rapid.T) *pb.Settings {
	return &pb.Settings{
		Rate:       new(pick(t, "rate", 1, 0.1, 0.37)),
		MaxEpochs:  new(pick[int64](t, "epochs", 25, 1, 4)),
		MaxUpdates: pick(t, "updates", nil, nil, new(int64(7))),
		Order:      pick(t, "order", pb.Order_ORDER_CYCLIC, pb.Order_ORDER_SHUFFLE, pb.Order_ORDER_RANDOM, pb.Order_ORDER_SHUFFLE_ONCE),
		Init:       pick(t, "init", pb.Init_INIT_ZERO, pb.Init_INIT_RANDOM),
		Seed:       new(rapid.Uint64().Draw(t, "seed")),
		NoBias:     rapid.Bool().Draw(t, "no bias"),
	}
}

// drawReference draws a run on x, for Train or for Pocket.
func drawReference(t *rapid.T, x [][]float64, classes int) *reference {
	r := &reference{x: x, classes: classes, s: drawSettings(t), pocket: rapid.Bool().Draw(t, "pocket")}
	r.class = rapid.SliceOfN(rapid.IntRange(0, classes-1), len(x), len(x)).Draw(t, "classes")
	for k := 0; classes > 2 && k < classes; k++ {
		r.x, r.class = append(r.x, x[k%len(x)]), append(r.class, k)
	}
	return r
}

// ordinaryRows draws rows on which plain formulas neither overflow nor underflow.
func ordinaryRows(t *rapid.T, maxFeatures int) [][]float64 {
	features := rapid.IntRange(1, maxFeatures).Draw(t, "features")
	tenths := rapid.Map(rapid.IntRange(-30, 30), func(n int) float64 { return float64(n) / 10 })
	return rapid.SliceOfN(rapid.SliceOfN(tenths, features, features), 1, 12).Draw(t, "rows")
}

func (r *reference) serverEvents(t *rapid.T, c *client.Client, every int64, visits bool) ([]*pb.Event, error) {
	data, stream := rows(t, r.x, r.class), &pb.StreamOptions{Every: &every, Visits: visits}
	client.SetWeights(data, r.weights)
	if r.pocket {
		return collect(c.PocketEvents(context.Background(), &pb.PocketRequest{Dataset: data, Settings: r.s, Stream: stream}))
	}
	return collect(c.TrainEvents(context.Background(), &pb.TrainRequest{Dataset: data, Settings: r.s, Stream: stream}))
}

// checkAgainstReference holds a whole stream equal to the reference's, and the same for thinned ones, whose
// updates take a shorter path.
func checkAgainstReference(t *rapid.T, c *client.Client, r *reference) {
	own := *r // Its run lifts its rows.
	want, failure := own.stream()
	if failure == "" {
		checkStream(t, c, r, 1, want, failure)
	}
	want = slices.DeleteFunc(want, func(e *pb.Event) bool { return e.GetVisit() != nil })
	checkStream(t, c, r, 1, want, failure)
	if r.classes == 2 {
		want = slices.DeleteFunc(want, func(e *pb.Event) bool { return e.GetUpdate().GetUpdate()%5 != 0 })
		checkStream(t, c, r, 5, want, failure)
	}
	checkStream(t, c, r, 0, slices.DeleteFunc(want, func(e *pb.Event) bool { return e.GetUpdate() != nil || e.GetEpoch() != nil }), failure)
}

func checkStream(t *rapid.T, c *client.Client, r *reference, every int64, want []*pb.Event, failure string) {
	got, err := r.serverEvents(t, c, every, only(want, (*pb.Event).GetVisit) != nil)
	if failure != "" {
		require.Equal(t, codes.OutOfRange, status.Code(err), "%v", err)
		require.ErrorContains(t, err, failure)
	} else {
		require.NoError(t, err)
		result := resultOf(got)
		result.Margin, result.Model, result.Training, result.BadlyScaled, result.RoundingRow = nil, nil, nil, false, nil
	}
	got = slices.DeleteFunc(got, func(e *pb.Event) bool { return e.GetStarted() != nil })
	for i := range min(len(want), len(got)) {
		if u, e := got[i].GetUpdate(), got[i].GetEpoch(); u != nil {
			u.Digest = 0
		} else if e != nil {
			e.Digest = 0
		} else if v := got[i].GetVisit(); v != nil {
			v.X, v.Prediction = nil, strings.Replace(v.GetPrediction(), "-1", "0", 1) // The lone class 1 has that for its other.
		}
		requireSame(t, want[i], got[i])
	}
	require.Len(t, got, len(want))
}

func TestStreamsEqualTheReferenceLoop(t *testing.T) {
	c := start(t)
	awkward := func(t *rapid.T) *reference { return drawReference(t, testenv.Rows(t, 14, 40), 2) }
	giveStart := func(t *rapid.T, r *reference) {
		r.s.Init = pb.Init_INIT_GIVEN
		r.s.Weights = rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.1, -0.3, 2}), len(r.x[0]), len(r.x[0])).Draw(t, "weights")
		if !r.s.GetNoBias() {
			r.s.Bias = new(pick(t, "bias", 0, 0.2, -1))
		}
	}
	for name, draw := range map[string]func(*rapid.T) *reference{
		"fixed": awkward,
		"given start": func(t *rapid.T) *reference {
			r := awkward(t)
			giveStart(t, r)
			return r
		},
		"error correction": func(t *rapid.T) *reference {
			r := awkward(t)
			r.s.Rule = pb.Rule_RULE_ERROR_CORRECTION
			return r
		},
		"batch": func(t *rapid.T) *reference {
			r := awkward(t)
			r.s.Rule, r.s.Order = pb.Rule_RULE_BATCH, pb.Order_ORDER_CYCLIC
			return r
		},
		"absolute": func(t *rapid.T) *reference {
			r := drawReference(t, ordinaryRows(t, 9), 2)
			r.s.Rule = pb.Rule_RULE_ABSOLUTE
			return r
		},
		"schedule and margin": func(t *rapid.T) *reference {
			r := awkward(t)
			r.s.Schedule, r.s.MinScore = pb.Schedule_SCHEDULE_INVERSE, pick(t, "min score", 0, 0.3, 1)
			return r
		},
		"ratchet": func(t *rapid.T) *reference {
			r := awkward(t)
			r.pocket, r.s.Ratchet = true, true
			return r
		},
		"degree": func(t *rapid.T) *reference {
			r := drawReference(t, testenv.Rows(t, 10, 4), 2)
			r.s.Degree = new(pick[int32](t, "degree", 2, 3))
			return r
		},
		"standardize": func(t *rapid.T) *reference {
			r := drawReference(t, ordinaryRows(t, 9), 2)
			if r.s.Standardize = true; rapid.Bool().Draw(t, "given") {
				giveStart(t, r)
			}
			return r
		},
		"many classes": func(t *rapid.T) *reference {
			return drawReference(t, testenv.Rows(t, 14, 20), rapid.IntRange(3, 5).Draw(t, "number of classes"))
		},
		"a pocket of many rows": func(t *rapid.T) *reference {
			x := testenv.Rows(t, 40, 20)
			r := drawReference(t, slices.Repeat(x, 1+100/len(x)), 2)
			r.pocket, r.s.MaxEpochs, r.s.MaxUpdates = true, new(int64(3)), pick(t, "updates", nil, new(int64(70)))
			return r
		},
		"all together": func(t *rapid.T) *reference {
			r := drawReference(t, ordinaryRows(t, 3), pick(t, "number of classes", 2, 2, 2, 3))
			s := r.s
			if r.classes == 2 {
				s.Rule = pb.Rule(rapid.Int32Range(1, 4).Draw(t, "rule"))
			}
			s.Schedule, s.Degree = pb.Schedule(rapid.Int32Range(1, 2).Draw(t, "schedule")), new(pick[int32](t, "degree", 1, 2, 3))
			if s.Standardize = rapid.Bool().Draw(t, "standardize"); s.GetRule() != pb.Rule_RULE_ERROR_CORRECTION {
				s.MinScore = pick(t, "min score", 0, 0.5)
			}
			if s.Ratchet = r.pocket && rapid.Bool().Draw(t, "ratchet"); s.GetRule() == pb.Rule_RULE_BATCH {
				s.Order, s.Ratchet = pb.Order_ORDER_CYCLIC, false
			}
			return r
		},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			r := draw(t)
			if pick(t, "weighted", false, false, true) {
				r.weights = rapid.SliceOfN(rapid.SampledFrom([]float64{1, 0.375, 3}), len(r.x), len(r.x)).Draw(t, "row weights")
			}
			checkAgainstReference(t, c, r)
		}))
	}
}

func TestTheAverageEqualsTheReferenceSummedAtEveryVisit(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 6), pick(t, "number of classes", 2, 3))
		r.pocket, r.s.Average, r.s.Standardize = false, true, rapid.Bool().Draw(t, "standardize")
		if r.classes == 2 && rapid.Bool().Draw(t, "batch") {
			r.s.Rule, r.s.Order = pb.Rule_RULE_BATCH, pb.Order_ORDER_CYCLIC
		}
		events, err := r.serverEvents(t, c, 1, false)
		require.NoError(t, err)
		got := resultOf(events)
		want, _ := r.stream()
		last := resultOf(want)
		requireSame(t, &pb.Running{Errors: last.Errors, Weights: last.GetWeights(), Bias: last.Bias, ClassWeights: last.GetClassWeights()}, got.GetRunning())
		planes := got.GetClassWeights()
		if r.classes == 2 {
			planes = []*pb.ClassWeights{{Weights: got.GetWeights(), Bias: got.Bias}}
		}
		for k, sum := range r.sum {
			mean := r.fold(plus(make([]float64, len(sum)), 1/float64(r.visits), sum))
			r.w[k] = append(slices.Clone(planes[k].GetWeights()), planes[k].GetBias())
			require.InDeltaSlice(t, mean, r.w[k], 1e-9)
		}
		errors, _ := r.measure()
		require.Equal(t, *errors, got.GetErrors())
	})
}
