package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// noisyRows have features of very different sizes. One in ten has no label, and the classes from the third on come late.
func noisyRows(n, classes int) (all []*pb.Row) {
	rng := rand.New(rand.NewPCG(uint64(n), 9))
	for i := range n {
		class := rng.IntN(min(classes, 2+4*i/n))
		row := &pb.Row{X: []float64{1000 + 50*(float64(class)+rng.NormFloat64()/2), rng.NormFloat64() / 100, float64(class%2) + rng.NormFloat64()}}
		if i%10 != 9 {
			row.Class = &pb.Row_Label{Label: string(rune('e' - class))}
		}
		all = append(all, row)
	}
	return all
}

// streamKinds are setups, and the form that their rows come in.
var streamKinds = map[string]struct {
	setup string
	form  func([]*pb.Row) *pb.Dataset
}{
	"plain":   {`"classes":["d","e"],"settings":{"schedule":"SCHEDULE_INVERSE","init":"INIT_RANDOM"}`, asRows},
	"scaled":  {`"classes":["d","e"],"new_classes":true,"settings":{"standardize":true,"average":true,"degree":2}`, asRows},
	"classes": {`"classes":["b","c","d","e"],"settings":{"class_weight":{"by_label":[{"label":"e","weight":2}]}}`, asRows},
	"wide":    {`"classes":["d","e"],"new_classes":true,"settings":{"average":true}`, asWide},
	"table":   {`"classes":["d","e"],"new_classes":true,"settings":{"standardize":true}`, asTable},
}

func streamOf(t *testing.T, kind, more string, n int) (*pb.LearnSetup, []*pb.Dataset) {
	classes := 4
	if kind == "plain" {
		classes = 2
	}
	var parts []*pb.Dataset
	for some := range slices.Chunk(noisyRows(n, classes), 50) {
		parts = append(parts, streamKinds[kind].form(some))
	}
	return parse[pb.LearnSetup](t, "{"+streamKinds[kind].setup+more+"}"), parts
}

func asRows(rows []*pb.Row) *pb.Dataset { return &pb.Dataset{Rows: rows} }

func asWide(rows []*pb.Row) *pb.Dataset {
	for _, row := range rows {
		row.Sparse, row.X = &pb.Sparse{Indices: []int32{int32(row.X[0] * 1000), 7, int32(row.X[0]/20) + 9}, Values: row.X}, nil
	}
	return asRows(rows)
}

func asTable(rows []*pb.Row) *pb.Dataset {
	t := &pb.Table{Columns: []*pb.Column{{Name: "kind", Kind: pb.ColumnKind_COLUMN_KIND_CATEGORIES}, {Name: "size"}}}
	for _, row := range rows {
		t.Columns[0].Text = append(t.Columns[0].Text, fmt.Sprint("k", int(4*row.X[2])))
		t.Columns[1].Numbers, t.Labels = append(t.Columns[1].Numbers, row.X[0]), append(t.Labels, row.GetLabel())
	}
	return &pb.Dataset{Table: t}
}

func fedParts(parts ...*pb.Dataset) chan *pb.Dataset {
	feed := make(chan *pb.Dataset, len(parts))
	for _, part := range parts {
		feed <- part
	}
	close(feed)
	return feed
}

func learnAll(t *testing.T, c *client.Client, setup *pb.LearnSetup, parts ...*pb.Dataset) []*pb.Event {
	t.Helper()
	events, err := collect(c.LearnParts(t.Context(), setup, fedParts(parts...)))
	require.NoError(t, err)
	return events
}

// runningWeights returns those after each update, by its number, as a client rebuilds them.
func runningWeights(events []*pb.Event) map[int64]*pb.Model {
	var latest client.Latest
	weights := map[int64]*pb.Model{}
	for _, event := range events {
		if event.GetStarted() != nil || event.GetUpdate() != nil {
			latest.Observe(event)
		}
		if event.GetUpdate() != nil {
			m := latest.Model()
			weights[latest.Update()] = &pb.Model{Weights: m.Weights, Sparse: m.Sparse, Bias: m.Bias, ClassWeights: m.ClassWeights}
		}
	}
	return weights
}

func requireSameWeights(t *testing.T, want, got map[int64]*pb.Model) {
	t.Helper()
	require.NotEmpty(t, got)
	for update, weights := range got {
		require.True(t, proto.Equal(want[update], weights), "update %d: want %v\n got %v", update, want[update], weights)
	}
}

func TestLearnLosesNothingWithItsServer(t *testing.T) {
	for kind := range streamKinds {
		for _, name := range []string{"", `,"name":"m"`} {
			t.Run(kind+name, func(t *testing.T) {
				t.Parallel()
				setup, parts := streamOf(t, kind, "", 600)
				want := learnAll(t, start(t), setup, parts...)
				setup, _ = streamOf(t, kind, name, 600)
				c, replace := replaceable(t, withStore(t))
				// Each checkpoint lets two parts come, and the server is lost when the first of their events does.
				feed, sent, losing := make(chan *pb.Dataset, len(parts)), 2, false
				feed <- parts[0]
				feed <- parts[1]
				var got []*pb.Event
				for event, err := range c.LearnParts(t.Context(), setup, feed) {
					require.NoError(t, err)
					switch got = append(got, event); {
					case event.GetCheckpoint().GetRows() == int64(50*sent) && sent < len(parts):
						feed <- parts[sent]
						feed <- parts[sent+1]
						if sent, losing = sent+2, sent%4 == 2; sent == len(parts) {
							close(feed)
						}
					case losing && event.GetUpdate() != nil:
						losing = false
						replace()
					}
				}
				requireSame(t, resultOf(want), resultOf(got))
				requireSameWeights(t, runningWeights(want), runningWeights(got))
				if name == "" {
					assert.Len(t, runningWeights(got), len(only(got, (*pb.Event).GetUpdate)), "each update comes once")
					assert.Len(t, runningWeights(got), len(runningWeights(want)))
					assert.Len(t, only(got, (*pb.Event).GetPrediction), 60)
				}
			})
		}
	}
}

func TestLearnKeepsItsRowsInBoundedMemory(t *testing.T) {
	const features, parts = 60_000, 300
	part, err := client.FromMatrix(make([]float64, features), features, []string{"a"})
	require.NoError(t, err)
	feed := fedParts(slices.Repeat([]*pb.Dataset{part}, parts)...)
	for event, err := range start(t).LearnParts(t.Context(), parse[pb.LearnSetup](t, `{"classes":["a","b"],"stream":{"every":0}}`), feed) {
		require.NoError(t, err)
		if checkpoint := event.GetCheckpoint(); checkpoint != nil {
			require.Less(t, 8*features*(parts-int64(len(feed))-checkpoint.GetRows()), int64(66<<20))
		}
		if event.GetResult() != nil {
			require.EqualValues(t, parts, event.GetResult().GetTally().GetRows())
		}
	}
}

// The reference standardizes each row by all so far, itself included, and predicts it with the mean.
func TestRunningStatisticsAndTheMeanEqualTheReference(t *testing.T) {
	all := noisyRows(1500, 2)
	events := learnAll(t, start(t), parse[pb.LearnSetup](t, `{"classes":["d","e"],"settings":{"standardize":true,"average":true}}`), asRows(all))
	var w, sum [4]float64
	var seen [][]float64
	var wrong []float64
	scaled := func(x []float64) (z [4]float64) {
		for j := range x {
			var mean, squares float64
			for _, row := range seen {
				mean += row[j] / float64(len(seen))
			}
			for _, row := range seen {
				squares += (row[j] - mean) * (row[j] - mean) / float64(len(seen))
			}
			if squares > 0 {
				z[j] = (x[j] - mean) / math.Sqrt(squares)
			}
		}
		z[3] = 1
		return z
	}
	dot := func(a, b [4]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }
	predictions := only(events, (*pb.Event).GetPrediction)
	for i, row := range all {
		if row.GetLabel() == "" {
			require.EqualValues(t, i, predictions[i/10].GetRow())
			require.InDelta(t, dot(sum, scaled(row.X))/float64(len(seen)), predictions[i/10].GetScore(), 1e-8)
			continue
		}
		seen = append(seen, row.X)
		z, y := scaled(row.X), map[string]float64{"d": -1, "e": 1}[row.GetLabel()]
		if wrong = append(wrong, 0); dot(sum, z) >= 0 != (y > 0) {
			wrong[len(wrong)-1] = 1
		}
		for j, mistake := 0, y*dot(w, z) <= 0; j < len(w); j++ {
			if mistake {
				w[j] += y * z[j]
			}
			sum[j] += w[j]
		}
	}
	tally := resultOf(events).GetTally()
	assert.Equal(t, []float64{floats.Sum(wrong), floats.Sum(wrong[len(wrong)-1000:]) / 1000, 150},
		[]float64{float64(tally.GetErrors()), tally.GetRecentErrorRate(), float64(tally.GetUnlabelled())})
	assert.Less(t, tally.GetErrorRate(), 0.2)
}

func TestAnUnlabelledRowGetsThePredictionOfTheModelSoFar(t *testing.T) {
	c := start(t)
	for kind := range streamKinds {
		setup, parts := streamOf(t, kind, "", 500) // whose last row has no label
		events := learnAll(t, c, setup, parts...)
		want, err := c.Predict(t.Context(), resultOf(events).GetModel(), parts[len(parts)-1])
		require.NoError(t, err)
		got := only(events, (*pb.Event).GetPrediction)[49]
		assert.Equal(t, []any{want[49].GetLabel(), want[49].GetScore()}, []any{got.GetLabel(), got.GetScore()}, kind)
	}
}

func TestATallyComesWithoutUpdates(t *testing.T) {
	feed := make(chan *pb.Row, 3)
	for range 3 {
		feed <- parse[pb.Row](t, `{"x":[1],"y":1}`)
	}
	for event, err := range start(t).LearnEvents(t.Context(), parse[pb.LearnSetup](t, `{"classes":["0","1"],"settings":{"weights":[1]}}`), feed) {
		require.NoError(t, err)
		require.Nil(t, event.GetUpdate())
		if event.GetTally() != nil {
			requireFields(t, `{"rows":3,"errors":0,"recent_error_rate":0}`, event.GetTally())
			break
		}
	}
}

func TestSkippedRowsLeaveTheModelOfTheOthers(t *testing.T) {
	c := start(t)
	good := noisyRows(40, 2)
	for _, settings := range []string{`{}`, `{"standardize":true,"average":true}`} {
		setup := parse[pb.LearnSetup](t, `{"classes":["d","e"],"skip_bad":true,"settings":`+settings+`}`)
		mixed := slices.Clone(good)
		for i, bad := range []string{`{"x":[1],"label":"d"}`, `{"x":[1,"NaN",1],"label":"d"}`, `{"x":[1,1,1],"label":"z"}`, `{"x":[1e308,1,1e308],"label":"d"}`} {
			mixed = slices.Insert(mixed, 5+i*i, parse[pb.Row](t, bad))
		}
		got := resultOf(learnAll(t, c, setup, asRows(mixed)))
		requireSame(t, resultOf(learnAll(t, c, setup, asRows(good))).GetModel(), got.GetModel())
		assert.EqualValues(t, 4, got.GetTally().GetSkipped())
	}
	table := parse[pb.Dataset](t, `{"table":{"columns":[{"text":["1","2","x","4"],"kind":"COLUMN_KIND_NUMBERS"}],"labels":["d","e","d","e"],"weights":[1,0,1,1]}}`)
	requireFields(t, `{"rows":2,"skipped":1}`, resultOf(learnAll(t, c, parse[pb.LearnSetup](t, `{"classes":["d","e"],"skip_bad":true}`), table)).GetTally())
}

func TestANewClassStartsAtZeroAndMovesNoOther(t *testing.T) {
	c := start(t)
	rows := parse[pb.Dataset](t, `{"rows":[{"x":[2],"label":"z"},{"x":[-1],"label":"m"},{"x":[1],"label":"a"}]}`)
	events := learnAll(t, c, parse[pb.LearnSetup](t, `{"classes":["a","z"],"new_classes":true}`), rows)
	requireFields(t, `{"updates":1,"classes":["a","m","z"],"class_weights":[{"label":"a","weights":[0],"bias":0},
		{"label":"m","weights":[0],"bias":0},{"label":"z","weights":[2],"bias":1}]}`, only(events, (*pb.Event).GetStarted)[1])
	requireFields(t, `{"updates":3,"class_weights":[{"label":"a","weights":[2],"bias":0},
		{"label":"m","weights":[-1],"bias":1},{"label":"z","weights":[1],"bias":0}]}`, resultOf(events))
	for setup, message := range map[string]string{
		`{"positive":"a","new_classes":true}`:                                     "setup.new_classes",
		`{"classes":["a","z"],"features":100000,"settings":{"standardize":true}}`: "cannot scale wide rows",
		`{"classes":["a","z"],"settings":{"standardize":true,"weights":[1]}}`:     "would spoil them",
		`{"classes":["a","z"],"first_row":1}`:                                     "some would be missing", `{"classes":["a","z"],"producer":"p"}`: "goes with name",
		`{"classes":["a","z"],"call_id":"c"}`: "goes with name", `{"classes":["a","z"],"origin":{}}`: "goes with name",
	} {
		_, err := collect(c.LearnParts(t.Context(), parse[pb.LearnSetup](t, setup), fedParts(rows)))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}
