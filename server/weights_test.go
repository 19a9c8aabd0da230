package server_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func byLabel(label string, weight float64) *pb.ClassWeighting {
	return &pb.ClassWeighting{ByLabel: []*pb.LabelWeight{{Label: label, Weight: &weight}}}
}

func (r *reference) rows() (rows []*pb.Row) {
	for i, x := range r.x {
		rows = append(rows, &pb.Row{X: x, Class: &pb.Row_Y{Y: float64(r.class[i])}})
	}
	return rows
}

func TestARowOfWeightZeroIsAbsent(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 3), 3)
		r.s.Standardize, r.s.ClassWeight = rapid.Bool().Draw(t, "standardize"), &pb.ClassWeighting{Balanced: true}
		byClass, holdout := rapid.Bool().Draw(t, "by class"), pick(t, "holdout", nil, &pb.Holdout{Fraction: new(0.3)})
		var padded []*pb.Row
		for _, row := range r.rows() {
			if extra := (&pb.Row{X: r.x[0], Class: &pb.Row_Label{Label: "other"}, Weight: new(0.0)}); byClass || rapid.Bool().Draw(t, "pad") {
				padded = append(padded, extra)
				if byClass {
					extra.Weight, r.s.ClassWeight = nil, nil
				}
			}
			padded = append(padded, row)
		}
		want, wantErr := c.Pocket(context.Background(), &pb.PocketRequest{Dataset: &pb.Dataset{Rows: r.rows()}, Settings: r.s, Holdout: holdout})
		if byClass {
			r.s.ClassWeight = byLabel("Other", 0)
		}
		got, err := c.Pocket(context.Background(), &pb.PocketRequest{Dataset: &pb.Dataset{Rows: padded}, Settings: r.s, Holdout: holdout})
		if wantErr != nil {
			require.EqualError(t, err, wantErr.Error())
			return
		}
		require.NoError(t, err)
		got.Model.Training.Settings = want.GetModel().GetTraining().GetSettings()
		requireSame(t, want.GetModel(), got.GetModel())
		require.Equal(t, want.GetHeldOut().GetErrors(), got.GetHeldOut().GetErrors())
		require.Equal(t, want.GetTraining().GetRows(), got.GetTraining().GetRows())
	})
}

func TestWeightedLearnEqualsOneEpochOfTrain(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 3), 3)
		rows, total := r.rows(), 0.0
		for i, row := range rows {
			if row.Weight = new(2.0); i < len(rows)-3 {
				row.Weight = new(pick(t, "weight", 0, 0.5, 3))
			}
			total += row.GetWeight() * []float64{1, 4, 1}[r.class[i]]
		}
		s := &pb.Settings{ClassWeight: byLabel("1", 4), Average: rapid.Bool().Draw(t, "average")}
		got, err := collect(c.LearnEvents(context.Background(), &pb.LearnSetup{Settings: s, Classes: []string{"0", "1", "2"}}, fed(rows...)))
		require.NoError(t, err)
		s.MaxEpochs = new(int64(1))
		want, err := collect(c.TrainEvents(context.Background(), &pb.TrainRequest{Dataset: &pb.Dataset{Rows: rows}, Settings: s}))
		require.NoError(t, err)
		requireSame(t, resultOf(want).GetModel(), resultOf(got).GetModel())
		require.Equal(t, total, resultOf(got).GetTally().GetWeight())
		require.Equal(t, resultOf(want).GetTraining().GetRows(), resultOf(got).GetTally().GetRows())
		for i, u := range only(got, (*pb.Event).GetUpdate) {
			u.Tally = nil
			requireSame(t, only(want, (*pb.Event).GetUpdate)[i], u)
		}
	})
}

func TestBalancedWeightsAreReportedAndKept(t *testing.T) {
	c := start(t)
	const rows = `"dataset":{"rows":[{"x":[1],"y":0},{"x":[1],"y":0},{"x":[1],"y":0},{"x":[9],"y":0,"weight":0},{"x":[1],"y":1,"weight":2}]}`
	events, err := collect(c.PocketEvents(t.Context(), parse[pb.PocketRequest](t, `{`+rows+`,"settings":{"class_weight":{"balanced":true}}}`)))
	require.NoError(t, err)
	requireFields(t, `{"rows":4,"absent_rows":1,"weighted":true}`, events[0].GetStarted())
	result := resultOf(events)
	requireFields(t, `{"rows":4,"errors":3,"weight":6,"weighted_errors":2}`, result.GetTraining())
	requireFields(t, `{"class_weight":{"by_label":[{"label":"0","weight":0.6666666666666666},{"label":"1","weight":2}]}}`,
		result.GetModel().GetTraining().GetSettings())

	setup, row := &pb.LearnSetup{Model: result.GetModel()}, &pb.Row{X: []float64{1}, Class: &pb.Row_Y{Y: 1}}
	learned, err := c.Learn(t.Context(), setup, fed(row))
	require.NoError(t, err)
	assert.Equal(t, 2.0, learned.GetTally().GetWeight())
	setup.Settings = &pb.Settings{ClassWeight: &pb.ClassWeighting{}}
	learned, err = c.Learn(t.Context(), setup, fed(row))
	require.NoError(t, err)
	assert.Nil(t, learned.GetTally().Weight)
}

func TestProofsHonourWeightsOfZero(t *testing.T) {
	c := start(t)
	data := parse[pb.Dataset](t, `{"rows":[{"x":[0],"y":0},{"x":[3],"y":0,"weight":0},{"x":[1],"y":1},{"x":[2],"y":1}]}`)
	refined, err := c.Pocket(t.Context(), &pb.PocketRequest{Dataset: data, Settings: &pb.Settings{Refine: true, MaxUpdates: new(int64(1))}})
	require.NoError(t, err)
	requireFields(t, `{"errors":0,"optimal":true}`, refined)
	data = proto.CloneOf(data)
	data.Rows[0].Weight = new(7.0)
	answer, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_SEPARABLE","rows":3}`, answer)
	assert.InDelta(t, 0.5, answer.GetMargin(), 1e-9)
	data.Rows[1].Weight, data.Rows[2].Weight = new(1.0), new(0.0)
	answer, err = c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 1, 3}, answer.GetWitness().GetRows())
}

func TestBadWeightsAreRefused(t *testing.T) {
	c := start(t)
	weighing := func(w string) string { return `"dataset":{"example":"iris"},"settings":{"class_weight":` + w + `}` }
	second := func(weight string) string {
		return `"dataset":{"rows":[{"x":[1],"y":0,"weight":1e308},{"x":[2],"y":1,"weight":` + weight + `}]}`
	}
	for request, message := range map[string]string{
		second("-1"):    "dataset.rows: row 1: the weight is -1",
		second(`"NaN"`): "row 1: the weight is NaN",
		second("1e308"): "the sum of the rows' weights is not finite",
		second("2.5") + `,"settings":{"refine":true}`:                                          "settings.refine: its proof counts in whole numbers, and a row has the weight 2.5",
		second("2") + `,"settings":{"init":"INIT_ZERO"},"stream":{"bounds":true}`:              "stream.bounds: the theorem",
		second("1") + `,"settings":{"class_weight":{"by_label":[{"label":"0","weight":9}]}}`:   "row 0: its weight times",
		`"dataset":{"rows":[{"x":[1],"y":0,"weight":0}]}`:                                      "every row has the weight 0",
		weighing(`{"by_label":[{"label":"rose","weight":2}]}`):                                 `settings.class_weight: the label "rose" is not one of`,
		weighing(`{"by_label":[{"label":"rose","weight":0}]}`):                                 `settings.class_weight: the label "rose" is not one of`,
		weighing(`{"by_label":[{"label":"setosa"}]}`):                                          "has no weight",
		weighing(`{"by_label":[{"label":"setosa","weight":"Infinity"}]}`):                      "it must be finite",
		weighing(`{"by_label":[{"label":"setosa","weight":2},{"label":"Setosa","weight":3}]}`): "has two weights",
		weighing(`{"balanced":true,"by_label":[{"label":"setosa","weight":2}]}`):               "leave out by_label",
	} {
		_, err := collect(c.PocketEvents(t.Context(), parse[pb.PocketRequest](t, "{"+request+"}")))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
	_, err := c.Learn(t.Context(), parse[pb.LearnSetup](t, `{"positive":"1","feature_names":["a"],"settings":{"class_weight":{"balanced":true}}}`), fed())
	requireRefusal(t, err, codes.InvalidArgument, "balanced needs all the rows")
	_, err = collect(c.CapacityEvents(t.Context(), parse[pb.CapacityRequest](t, "{"+second("1")+"}")))
	requireRefusal(t, err, codes.InvalidArgument, "the rows have weights")
}
