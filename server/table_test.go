package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

const orders = `{"table": {"columns": [
	{"name": "key", "text": ["k1", "k2", "k3", "k4", "k5"]},
	{"name": "size", "numbers": [1, "NaN", 10, 3, 99]},
	{"name": "colour", "text": ["red", "Red", "blue", "?", "green"]},
	{"name": "note", "text": ["a Gift for me", "gift, gift and wrap", "wrong size for me", "", "wrap it up now"]},
	{"name": "day", "text": ["13/01/2024", "14/01/2024", "01/02/2024", "NA", "01/01/2024"]}
], "labels": ["no", "no", "yes", "yes", ""]}}`

func TestATableWorkedByHand(t *testing.T) {
	c := start(t)
	events := trainEvents(t, c, `{"dataset": `+orders+`}`)
	requireFields(t, `{"rows": 4, "absent_rows": 1, "input_names": ["size", "colour", "note", "day"],
		"feature_names": ["size", "size=(missing)", "colour=blue", "colour=red", "colour=(missing)",
			"note:for", "note:gift", "note:me", "day", "day=(missing)"],
		"columns": [{"name": "key", "kind": "COLUMN_KIND_IDS"},
			{"name": "size", "kind": "COLUMN_KIND_NUMBERS", "features": 2, "gaps": 1},
			{"name": "colour", "kind": "COLUMN_KIND_CATEGORIES", "features": 3, "gaps": 1, "merged": 1},
			{"name": "note", "kind": "COLUMN_KIND_WORDS", "features": 3, "gaps": 1},
			{"name": "day", "kind": "COLUMN_KIND_TIMES", "features": 2, "gaps": 1}]}`, events[0].GetStarted())
	requireFields(t, `{"row": 0, "weights": [-1, 0, 0, -1, 0, -1, -1, -1, 1, 0], "bias": -1}`, events[1].GetUpdate())

	model := resultOf(events).GetModel()
	requireFields(t, `{"version": 4, "feature_names": ["size", "colour", "note", "day"], "encodings": [
		{"kind": "COLUMN_KIND_NUMBERS", "median": 3, "gaps": true},
		{"kind": "COLUMN_KIND_CATEGORIES", "vocabulary": ["blue", "red"], "gaps": true},
		{"kind": "COLUMN_KIND_WORDS", "vocabulary": ["for", "gift", "me"]},
		{"kind": "COLUMN_KIND_TIMES", "median": 19736, "gaps": true, "date_order": "DATE_ORDER_DAY_FIRST"}]}`, model)
	var latest client.Latest
	for _, event := range events[:2] {
		latest.Observe(event)
	}
	requireFields(t, `{"version": 4, "feature_names": ["size", "colour", "note", "day"]}`, latest.Model())
	for j, name := range events[0].GetStarted().GetFeatureNames() {
		assert.Equal(t, name, client.FeatureNamer(model.GetFeatureNames(), model.GetEncodings())(j))
	}

	model.Training, model.Bias, model.Weights = nil, new(0.0), []float64{1, 10, 100, 200, 400, 1e3, 2e3, 4e3, 1e4, 1e6}
	got, err := c.Predict(t.Context(), model, parse[pb.Dataset](t, `{"table": {"columns": [
		{"name": "day", "text": ["2024-01-15", "02/01/2024"]}, {"name": "note", "text": ["GIFT gift card", "other"]},
		{"name": "colour", "text": ["BLUE", "green"]}, {"name": "size", "text": ["", "7"]}]}}`))
	require.NoError(t, err)
	requireFields(t, `{"score": 12113}`, got[0])
	requireFields(t, `{"score": -119993, "unseen": [1]}`, got[1])
}

// shop is a table with a number that has gaps, a number that has zeros, a category and words; and the same rows, encoded.
type shop struct {
	columns []*pb.Column
	x       [][]float64
	y       []int
}

func newShop(rows, categories, classes int) (s shop) {
	rng := rand.New(rand.NewPCG(uint64(rows), 1))
	price, count, kind, note := make([]float64, rows), make([]float64, rows), make([]string, rows), make([]string, rows)
	for i := range rows {
		x, k := make([]float64, 3+categories+20), i%categories
		price[i], count[i], kind[i] = float64(100+i%3*50), float64(rng.IntN(3))*rng.Float64(), fmt.Sprintf("k%06d", k)
		x[0], x[2], x[3+k] = price[i], count[i], 1
		if i%7 == 0 {
			price[i], x[0], x[1] = math.NaN(), 150, 1
		}
		for range 4 {
			word := rng.IntN(20)
			note[i], x[3+categories+word] = note[i]+fmt.Sprintf(" w%02d", word), 1
		}
		s.x, s.y = append(s.x, x), append(s.y, (k+rng.IntN(2))%classes)
	}
	s.columns = []*pb.Column{client.Numbers("price", price...), client.Numbers("count", count...), client.Text("kind", kind...), client.Text("note", note...)}
	return s
}

// part returns some of the rows in the readable form.
func (s shop) part(first, end int) *pb.Dataset {
	table := &pb.Table{}
	for _, c := range s.columns {
		c = proto.CloneOf(c)
		if c.Numbers != nil {
			c.Numbers = c.Numbers[first:end]
		} else {
			c.Text = c.Text[first:end]
		}
		table.Columns = append(table.Columns, c)
	}
	for _, y := range s.y[first:end] {
		table.Labels = append(table.Labels, fmt.Sprint(y))
	}
	return &pb.Dataset{Table: table}
}

func (s shop) packed(t *testing.T) *pb.Dataset {
	data, err := client.FromColumns(s.columns, s.y)
	require.NoError(t, err)
	return data
}

func weightsOf(t *testing.T, model *pb.Model) []float64 {
	weights, biases, err := client.DenseWeights(model)
	require.NoError(t, err)
	return append(slices.Concat(weights...), biases...)
}

func TestATableRunsAsItsEncodedRowsDo(t *testing.T) {
	c := start(t)
	for _, tc := range []struct {
		rows, categories, classes int
		settings                  string
	}{
		{200, 5, 2, `{}`}, {200, 5, 3, `{"order": "ORDER_SHUFFLE"}`}, {200, 5, 2, `{"degree": 2}`},
		{600, 200, 2, `{"rule": "RULE_ABSOLUTE"}`}, {600, 200, 3, `{"class_weight": {"balanced": true}}`},
		{40_000, 7, 2, `{}`}, // in several parts
	} {
		s, settings := newShop(tc.rows, tc.categories, tc.classes), parse[pb.Settings](t, tc.settings)
		settings.MaxEpochs = new(int64(3))
		want, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, s.x, s.y), Settings: settings})
		require.NoError(t, err)
		wantScores, err := c.Predict(t.Context(), want.GetModel(), rows(t, s.x, s.y))
		require.NoError(t, err)
		for _, data := range []*pb.Dataset{s.packed(t), s.part(0, tc.rows)} {
			got, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: settings})
			require.NoError(t, err, tc)
			require.Equal(t, weightsOf(t, want.GetModel()), weightsOf(t, got.GetModel()), tc)
			scores, err := c.Predict(t.Context(), got.GetModel(), data)
			require.NoError(t, err)
			require.True(t, slices.EqualFunc(wantScores, scores, func(a, b *pb.Prediction) bool { return a.GetScore() == b.GetScore() }), tc)
		}
	}
}

func TestStandardizingATableCentresItsNumbersAndLeavesItsIndicators(t *testing.T) {
	c := start(t)
	for _, categories := range []int{5, 200} { // dense, and sparse
		for _, rule := range []string{"FIXED", "BATCH", "ABSOLUTE"} {
			s := newShop(600, categories, 2)
			settings := parse[pb.Settings](t, `{"max_epochs": 2, "average": true, "rule": "RULE_`+rule+`", "standardize": true}`)
			got, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: s.packed(t), Settings: settings})
			require.NoError(t, err)
			scaling := got.GetModel().GetTraining().GetScaling()
			for j, centre := range scaling.GetCentre() {
				if j != 0 && j != 2 {
					require.Equal(t, []float64{0, 0, 1}, []float64{float64(scaling.Exponent[j]), centre, scaling.Spread[j]})
				}
			}
			// The same run on rows that are scaled beforehand gives the same scores.
			for _, j := range []int{0, 2} {
				mean, squares := 0.0, 0.0
				for _, x := range s.x {
					mean, squares = mean+x[j]/600, squares+x[j]*x[j]/600
				}
				for _, x := range s.x {
					x[j] = (x[j] - mean) / math.Sqrt(squares-mean*mean)
				}
			}
			settings.Standardize = false
			want, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, s.x, s.y), Settings: settings})
			require.NoError(t, err)
			assert.Equal(t, want.GetUpdates(), got.GetUpdates())
			assert.InEpsilon(t, want.GetLoss(), got.GetLoss(), 1e-9)
		}
	}
}

func TestAHoldoutShapesNoEncoding(t *testing.T) {
	c, s := start(t), newShop(40, 4, 2)
	request := &pb.TrainRequest{Dataset: s.part(0, 40), Holdout: &pb.Holdout{Fraction: new(0.5)}, Settings: &pb.Settings{MaxEpochs: new(int64(5))}}
	before, err := c.Train(t.Context(), request)
	require.NoError(t, err)
	// A row is held out if a wild number in it changes no weight.
	columns, held := request.Dataset.Table.Columns, 0
	for i := range 40 {
		was := columns[1].Numbers[i]
		columns[1].Numbers[i] = 1e9
		after, err := c.Train(t.Context(), request)
		require.NoError(t, err)
		if after.GetMargin() != before.GetMargin() || after.GetLoss() != before.GetLoss() || after.GetUpdates() != before.GetUpdates() {
			columns[1].Numbers[i] = was
			continue
		}
		held++
		columns[0].Numbers[i], columns[1].Numbers[i], columns[2].Text[i], columns[3].Text[i] = 1e9, math.NaN(), "new", "some new words"
	}
	require.Equal(t, 20, held)
	events, err := collect(c.TrainEvents(t.Context(), request))
	require.NoError(t, err)
	requireSame(t, before.GetModel(), resultOf(events).GetModel())
	assert.EqualValues(t, 20, events[0].GetStarted().GetColumns()[2].GetUnseen())
}

func TestAWideTableIsSavedAndGoesOn(t *testing.T) {
	const rows, categories = 140_000, 70_000
	kinds, y := make([]string, rows), make([]int, rows)
	prices := make([]float64, rows)
	for i := range rows {
		kinds[i], prices[i], y[i] = fmt.Sprintf(`"k]%d`, i%categories), float64(i%5), i%2
	}
	data, err := client.FromColumns([]*pb.Column{client.Text("kind", kinds...), client.Numbers("price", prices...)}, y)
	require.NoError(t, err)
	c, path := start(t), filepath.Join(t.TempDir(), "model.json")
	train := func(epochs int64, from *pb.Model) *pb.Model {
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Model: from, Settings: &pb.Settings{MaxEpochs: &epochs, Standardize: true}})
		require.NoError(t, err)
		return result.GetModel()
	}
	require.NoError(t, client.SaveModel(path, train(1, nil)))
	saved, err := client.LoadModel(path)
	require.NoError(t, err)
	requireFields(t, `{"version": 4, "features": 70001, "feature_names": ["kind", "price"]}`, saved)
	require.Equal(t, weightsOf(t, train(2, nil)), weightsOf(t, train(1, saved)))

	learned, err := learnParts(t, c, &pb.LearnSetup{Model: saved}, data)
	require.NoError(t, err)
	require.Equal(t, weightsOf(t, train(2, nil)), weightsOf(t, learned.GetModel()))
}

func learnParts(t *testing.T, c *client.Client, setup *pb.LearnSetup, parts ...*pb.Dataset) (*pb.Result, error) {
	queue := make(chan *pb.Dataset, len(parts))
	for _, part := range parts {
		queue <- part
	}
	close(queue)
	setup.Stream = &pb.StreamOptions{Every: new(int64(0))}
	events, err := collect(c.LearnParts(t.Context(), setup, queue))
	if len(events) == 0 {
		return nil, err
	}
	return resultOf(events), err
}

func TestLearnHashesATableAndGoesOnFromIt(t *testing.T) {
	c, s := start(t), newShop(300, 6, 2)
	setup := func() *pb.LearnSetup { return &pb.LearnSetup{Classes: []string{"0", "1"}} }
	whole, err := learnParts(t, c, setup(), s.packed(t))
	require.NoError(t, err)
	first, err := learnParts(t, c, setup(), s.part(0, 50), s.part(50, 51))
	require.NoError(t, err)
	rest, err := learnParts(t, c, &pb.LearnSetup{Model: first.GetModel()}, s.part(51, 300))
	require.NoError(t, err)
	requireSame(t, whole.GetModel(), rest.GetModel())

	// With no two values in one bucket, it is an epoch on the encoded rows, with 0 for a gap.
	for _, x := range s.x {
		x[0] *= 1 - x[1]
	}
	want, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, s.x, s.y), Settings: &pb.Settings{MaxEpochs: new(int64(1))}})
	require.NoError(t, err)
	model, named := whole.GetModel(), map[string]float64{}
	for n, j := range model.GetSparse().GetIndices() {
		named[client.FeatureNamer(model.GetFeatureNames(), model.GetEncodings())(int(j))] = model.Sparse.Values[n]
	}
	w := want.GetWeights()
	assert.Equal(t, []float64{w[0], w[1], w[4], w[9+7]}, []float64{named["price"], named["price=(missing)"], named["kind=k000001"], named["note:w07"]})
	wantScores, _ := c.Predict(t.Context(), want.GetModel(), rows(t, s.x, s.y))
	scores, err := c.Predict(t.Context(), model, s.packed(t))
	require.NoError(t, err)
	for i, want := range wantScores {
		require.InDelta(t, want.GetScore(), scores[i].GetScore(), 1e-9) // The words are summed in another order.
	}
}

func TestLearnKeepsEndlessNewValuesInBoundedMemory(t *testing.T) {
	c := start(t, func(config *server.Config) { config.MaxMemory = 256 << 20 })
	var parts []*pb.Dataset
	for part := range 30 {
		values, y := make([]string, 10_000), make([]int, 10_000)
		for i := range values {
			values[i], y[i] = fmt.Sprint(strings.Repeat("v", 50), part, "-", i), i%2
		}
		column := client.Text("value", values...)
		column.Kind = pb.ColumnKind_COLUMN_KIND_CATEGORIES
		data, err := client.FromColumns([]*pb.Column{column}, y)
		require.NoError(t, err)
		parts = append(parts, data)
	}
	result, err := learnParts(t, c, &pb.LearnSetup{Classes: []string{"0", "1"}}, parts...)
	require.NoError(t, err)
	assert.EqualValues(t, 300_000, result.GetTally().GetRows())
	assert.Less(t, len(result.GetModel().GetEncodings()[0].GetVocabulary()), 60_000)
}

func TestLearnPassesOverRowsWithNoLabelAndStopsAtABadCell(t *testing.T) {
	part := func(cells, labels string) *pb.Dataset {
		return parse[pb.Dataset](t, `{"table": {"columns": [{"name": "a", "text": [`+cells+`]}], "labels": [`+labels+`]}}`)
	}
	result, err := learnParts(t, start(t), &pb.LearnSetup{Classes: []string{"no", "yes"}},
		part(`"1", "5", "2"`, `"no", "", "yes"`), part(`"9", "", "x", "4"`, `"", "no", "no", "no"`))
	requireRefusal(t, err, codes.InvalidArgument, `row 5: column "a" is "x", which is not a number`)
	requireFields(t, `{"rows": 3}`, result.GetTally())
	requireFields(t, `{"weights": [1, -1], "bias": -1}`, result)
}

func TestTablesThatAreRefused(t *testing.T) {
	c := start(t)
	for columns, message := range map[string]string{
		``:                                "dataset.table.columns: there are none",
		`{"text": ["1.5", "2.5", "4.O"]}`: `row 2: column "x1" is "4.O", which is not a number`,
		`{"text": ["01/02/2024", "02/02/2024", "1/3/24"]}`:  "none shows whether the day or the month comes first; say which with column.date_order",
		`{"text": ["a b c", "d e f", "g h i"]}`:             `no column makes a feature: "x1" has no word that is in two rows`,
		`{"numbers": [1, 2, "Infinity"]}`:                   "row 2: column 0 is +Inf",
		`{"numbers": [1, 2, 3]}, {"numbers": [1, 2]}`:       "column 1 has 2 cells, but column 0 has 3",
		`{"numbers": [1, 2, 3], "text": ["a", "a", "b"]}`:   "both numbers and text",
		`{"numbers": [1, 2]}`:                               "dataset.table.labels: there are 3, for 2 rows",
		`{"name": "a", "numbers": [1, 2, 3]}, {"text": []}`: "name them all, or none",
	} {
		_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset": {"table": {"labels": ["0", "1", "1"], "columns": [`+columns+`]}}}`))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
	plain := resultOf(trainEvents(t, c, `{"dataset": {"example": "and"}}`)).GetModel()
	_, err := c.Predict(t.Context(), plain, parse[pb.Dataset](t, `{"table": {"columns": [{"numbers": [1]}, {"numbers": ["NaN"]}]}}`))
	requireRefusal(t, err, codes.InvalidArgument, "the model has no median")

	model := resultOf(trainEvents(t, c, `{"dataset": `+orders+`}`)).GetModel()
	for message, spoil := range map[string]func(*pb.Model){
		"there are 3, for 4 columns": func(m *pb.Model) { m.Encodings = m.Encodings[1:] },
		"but the model takes 4":      func(m *pb.Model) { m.Version = 1 },
		"10 weights for 9 features":  func(m *pb.Model) { m.Encodings[0].Gaps = false },
		"does not go with its kind":  func(m *pb.Model) { m.Encodings[0].Buckets = 5 },
	} {
		spoilt := proto.CloneOf(model)
		spoil(spoilt)
		_, err := c.Predict(t.Context(), spoilt, parse[pb.Dataset](t, orders))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}
