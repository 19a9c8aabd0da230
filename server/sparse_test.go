package server_test

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// sparseRun is a run on rows with too few values for the server to make them dense.
type sparseRun struct {
	*reference
	order [][]int // in which each row lists its features
}

const (
	sparseFeatures = 48
	// spread takes the features of a sparseRun to those of a wide set.
	spread = 1 << 12
)

func drawSparseRun(t *rapid.T) sparseRun {
	var x [][]float64
	values := rapid.SampledFrom([]float64{1, 2, -1, 0.1, -0.3, 0.7, 0, 1e-3})
	for range rapid.IntRange(2, 14).Draw(t, "rows") {
		row := make([]float64, sparseFeatures)
		for _, j := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 5, 6, 20, 33, 47}), 0, 4).Draw(t, "indices") {
			row[j] = values.Draw(t, "value")
		}
		x = append(x, row)
	}
	r := sparseRun{reference: drawReference(t, x, pick(t, "number of classes", 2, 2, 3, 5))}
	for _, row := range r.x {
		listed := []int{47}
		for j, v := range row[:47] {
			if v != 0 {
				listed = append(listed, j)
			}
		}
		r.order = append(r.order, rapid.Permutation(listed).Draw(t, "order of the indices"))
	}
	s := r.s
	if r.classes == 2 {
		s.Rule = pb.Rule(rapid.Int32Range(1, 4).Draw(t, "rule"))
	}
	if s.Schedule = pb.Schedule(rapid.Int32Range(1, 2).Draw(t, "schedule")); s.GetRule() != pb.Rule_RULE_ERROR_CORRECTION {
		s.MinScore = pick(t, "min score", 0, 0.5)
	}
	if s.Ratchet = r.pocket && rapid.Bool().Draw(t, "ratchet"); s.GetRule() == pb.Rule_RULE_BATCH {
		s.Order, s.Ratchet = pb.Order_ORDER_CYCLIC, false
	}
	s.ClassWeight = pick(t, "class weights", nil, nil, &pb.ClassWeighting{Balanced: true})
	return r
}

// sparse returns the rows with feature j at the index j*stride.
func (r sparseRun) sparse(stride int) *pb.Dataset {
	d := &pb.Dataset{Rows: r.rows()}
	for i, row := range d.GetRows() {
		row.Sparse = &pb.Sparse{}
		for _, j := range r.order[i] {
			row.Sparse.Indices, row.Sparse.Values = append(row.Sparse.Indices, int32(j*stride)), append(row.Sparse.Values, row.GetX()[j])
		}
		row.X = nil
	}
	return d
}

// packed returns the same rows as sparse, in CSR form.
func (r sparseRun) packed(t *rapid.T, stride int) *pb.Dataset {
	starts, all := []int64{0}, &pb.Sparse{}
	for _, row := range r.sparse(stride).GetRows() {
		proto.Merge(all, row.GetSparse())
		starts = append(starts, int64(len(all.GetIndices())))
	}
	d, err := client.FromCSR(starts, all.GetIndices(), all.GetValues(), 0, r.class)
	require.NoError(t, err)
	return d
}

func (r sparseRun) events(c *client.Client, q *pb.TrainRequest) ([]*pb.Event, error) {
	if q.Settings = r.s; !r.pocket {
		return collect(c.TrainEvents(context.Background(), q))
	}
	return collect(c.PocketEvents(context.Background(), &pb.PocketRequest{
		Dataset: q.GetDataset(), Settings: r.s, Stream: q.GetStream(), Model: q.GetModel(), Holdout: q.GetHoldout(), Resume: q.GetResume(),
	}))
}

func (r sparseRun) mustRun(t *rapid.T, c *client.Client, q *pb.TrainRequest) []*pb.Event {
	events, err := r.events(c, q)
	require.NoError(t, err)
	return events
}

// cell is the place of a weight. The bias has the index -1.
type cell struct {
	class string
	index int32
}

// held is the weights that are not 0, as a client keeps them.
type held map[cell]float64

type withWeights interface {
	GetWeights() []float64
	GetBias() float64
}

// take writes the weights of a message over h, with each index divided by stride.
func (h held) take(m withWeights, stride int32) held {
	class := ""
	if c, ok := m.(*pb.ClassWeights); ok {
		class = c.GetLabel()
	} else {
		for _, c := range m.(interface{ GetClassWeights() []*pb.ClassWeights }).GetClassWeights() {
			h.take(c, stride)
		}
	}
	h[cell{class, -1}] = m.GetBias()
	for j, w := range m.GetWeights() {
		h[cell{class, int32(j)}] = w
	}
	listed := &pb.Sparse{}
	if s, ok := m.(interface{ GetSparse() *pb.Sparse }); ok {
		proto.Merge(listed, s.GetSparse())
	}
	if s, ok := m.(interface{ GetChanges() *pb.Sparse }); ok {
		proto.Merge(listed, s.GetChanges())
	}
	for i, j := range listed.GetIndices() {
		h[cell{class, j / stride}] = listed.GetValues()[i]
	}
	maps.DeleteFunc(h, func(_ cell, w float64) bool { return w == 0 })
	return h
}

// history returns the weights after each update and each improvement of a stream, and at its end.
func history(events []*pb.Event, stride int32) (all []held) {
	running, pocket := held{}.take(events[0].GetStarted(), stride), held{}.take(events[0].GetStarted(), stride)
	for _, event := range events {
		if u := event.GetUpdate(); u != nil {
			all = append(all, maps.Clone(running.take(u, stride)))
		} else if p := event.GetPocket(); p != nil {
			all = append(all, maps.Clone(pocket.take(p, stride)))
		}
	}
	return append(all, held{}.take(resultOf(events).GetModel(), stride))
}

func requireNear(t *rapid.T, want, got held) {
	for _, h := range []held{want, got} {
		for at := range h {
			require.InDelta(t, want[at], got[at], 1e-9*max(1, want[at], -want[at]), "%v", at)
		}
	}
}

func TestASparseRunHasTheBitsOfTheDenseOne(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawSparseRun(t)
		switch pick(t, "option", "", "", "standardize", "degree", "refine") {
		case "standardize":
			r.s.Standardize = true
		case "degree":
			r.s.Degree = new(int32(2))
		case "refine":
			if r.s.Refine = r.pocket && r.classes == 2; r.s.GetRefine() {
				r.s.Effort, r.s.ClassWeight = new(1e-4), nil
			}
		}
		holdout := pick(t, "holdout", nil, &pb.Holdout{Fraction: new(0.3)})
		want, wantErr := r.events(c, &pb.TrainRequest{Dataset: &pb.Dataset{Rows: r.rows()}, Holdout: holdout})
		got, err := r.events(c, &pb.TrainRequest{Dataset: pick(t, "form", r.sparse(1), r.packed(t, 1)), Holdout: holdout})
		if wantErr != nil {
			require.EqualError(t, err, wantErr.Error())
			return
		}
		require.NoError(t, err)
		for _, result := range []*pb.Result{resultOf(want), resultOf(got)} {
			result.RoundingRow = nil
		}
		requireSame(t, &pb.TrainResponse{Events: want}, &pb.TrainResponse{Events: got})
	})
}

func TestAWideRunHasTheWeightsOfTheNarrowOne(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawSparseRun(t)
		r.s.Init, r.s.Average = pb.Init_INIT_ZERO, !r.pocket && rapid.Bool().Draw(t, "average")
		stream := &pb.StreamOptions{Every: new(pick[int64](t, "every", 1, 3))}
		dense, wide := &pb.Dataset{Rows: r.rows()}, r.packed(t, spread)
		want := r.mustRun(t, c, &pb.TrainRequest{Dataset: dense, Stream: stream, Holdout: &pb.Holdout{Test: dense}})
		got := r.mustRun(t, c, &pb.TrainRequest{Dataset: wide, Stream: stream, Holdout: &pb.Holdout{Test: r.sparse(spread)}})
		wanted, rebuilt := history(want, 1), history(got, spread)
		last := len(wanted) - 1
		require.Equal(t, wanted[:last], rebuilt[:len(rebuilt)-1])
		if requireNear(t, wanted[last], rebuilt[last]); r.s.GetAverage() {
			return
		}
		requireSame(t, resultOf(want).GetHeldOut(), resultOf(got).GetHeldOut())
		require.Equal(t, resultOf(want).Margin, resultOf(got).Margin)

		wantAnswers, err := c.Predict(context.Background(), resultOf(want).GetModel(), dense)
		require.NoError(t, err)
		for _, q := range []*pb.PredictRequest{
			{Model: resultOf(got).GetModel(), Dataset: wide}, {Model: resultOf(want).GetModel(), Dataset: r.sparse(1)},
		} {
			answers, err := c.Predict(context.Background(), q.GetModel(), q.GetDataset())
			require.NoError(t, err)
			requireSame(t, &pb.PredictResponse{Predictions: wantAnswers}, &pb.PredictResponse{Predictions: answers})
		}
	})
}

func TestChangesStayExactUnderThinningAndResuming(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawSparseRun(t)
		data := pick(t, "form", r.sparse(1), &pb.Dataset{Rows: r.rows()})
		stream := &pb.StreamOptions{Every: new(pick[int64](t, "every", 1, 2, 5)), FromUpdate: pick(t, "window", nil, nil, new(int64(3)))}
		want := history(r.mustRun(t, c, &pb.TrainRequest{Dataset: data, Stream: stream}), 1)
		stream.Changes = true
		whole := r.mustRun(t, c, &pb.TrainRequest{Dataset: data, Stream: stream})
		require.Equal(t, want, history(whole, 1))

		seen, resume := rapid.IntRange(1, len(whole)-1).Draw(t, "seen"), &pb.Resume{}
		for _, event := range whole[1:seen] {
			if event.GetEpoch() != nil {
				resume.LastEpoch = event.GetEpoch()
			} else {
				resume.LastWeights = event
			}
		}
		rest := r.mustRun(t, c, &pb.TrainRequest{Dataset: data, Stream: stream, Resume: resume})
		require.Equal(t, want, history(slices.Concat(whole[:seen], rest[1:]), 1))

		if u := resume.GetLastWeights().GetUpdate(); u != nil {
			u.Digest++
			_, err := r.events(c, &pb.TrainRequest{Dataset: data, Stream: stream, Resume: resume})
			require.ErrorContains(t, err, "another run")
		}
	})
}

func TestSparseLearnEqualsOneEpochAndGoesOnFromItsModel(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r, stride := drawSparseRun(t), pick(t, "stride", 1, spread)
		s := &pb.Settings{Rule: r.s.GetRule(), Schedule: r.s.GetSchedule(), MinScore: r.s.GetMinScore(), Average: rapid.Bool().Draw(t, "average")}
		if s.GetRule() == pb.Rule_RULE_BATCH {
			s.Rule = pb.Rule_RULE_FIXED
		}
		r.pocket, r.s = false, proto.CloneOf(s)
		r.s.MaxEpochs = new(int64(1))
		data := r.sparse(stride)
		want := r.mustRun(t, c, &pb.TrainRequest{Dataset: data})

		setup := &pb.LearnSetup{Settings: s, Classes: want[0].GetStarted().GetClasses(), Features: want[0].GetStarted().GetFeatures()}
		parts := make(chan *pb.Dataset, len(r.x))
		for rows := range slices.Chunk(data.GetRows(), pick(t, "rows of a part", 1, 4)) {
			parts <- &pb.Dataset{Rows: rows}
		}
		close(parts)
		got, err := collect(c.LearnParts(context.Background(), setup, parts))
		require.NoError(t, err)
		require.Equal(t, history(want, int32(stride)), history(got, int32(stride)))
		requireSame(t, resultOf(want).GetModel(), resultOf(got).GetModel())

		cut := rapid.IntRange(1, len(r.x)-1).Draw(t, "rows of the first run")
		first, err := c.Learn(context.Background(), setup, fed(data.GetRows()[:cut]...))
		require.NoError(t, err)
		learned, err := c.Learn(context.Background(), &pb.LearnSetup{Model: first.GetModel(), Features: setup.GetFeatures()}, fed(data.GetRows()[cut:]...))
		require.NoError(t, err)
		requireSame(t, resultOf(want).GetModel(), learned.GetModel())
		trained := r.mustRun(t, c, &pb.TrainRequest{Dataset: &pb.Dataset{Rows: data.GetRows()[cut:]}, Model: first.GetModel()})
		// Train counts rows only once in the digest, if both halves are the same.
		resultOf(trained).GetModel().GetTraining().RowsDigest = learned.GetModel().GetTraining().RowsDigest
		requireSame(t, resultOf(want).GetModel(), resultOf(trained).GetModel())
	})
}

func TestWideRowsAreScaledAndNotCentred(t *testing.T) {
	c := start(t)
	const rows = `{"sparse":{"indices":[70000],"values":[4]},"y":1},{"sparse":{"indices":[5],"values":[1]},"y":0}`
	events := trainEvents(t, c, `{"dataset":{"rows":[`+rows+`]},"settings":{"standardize":true,"average":true}}`)
	// The deviations are 2 and 0.5, so both scaled values are 2.
	requireFields(t, `{"changes":{"indices":[70000],"values":[1]},"bias":1}`, events[1].GetUpdate())
	requireFields(t, `{"changes":{"indices":[5],"values":[-4]},"bias":0}`, events[2].GetUpdate())
	model := resultOf(events).GetModel()
	requireFields(t, `{"indices":[5,70000],"centre":[0,0]}`, model.GetTraining().GetScaling())

	row := parse[pb.Row](t, `{"sparse":{"indices":[9,5],"values":[3,1]},"y":1}`)
	learned, err := collect(c.LearnEvents(t.Context(), &pb.LearnSetup{Model: model}, fed(row)))
	require.NoError(t, err)
	trained, err := collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Model: model, Dataset: &pb.Dataset{Rows: []*pb.Row{row}}}))
	require.NoError(t, err)
	for _, events := range [][]*pb.Event{learned, trained} {
		requireFields(t, `{"changes":{"indices":[5,9],"values":[0,3]}}`, events[1].GetUpdate())
	}
}

func TestLearnKeepsItsSparseModelWhenAWeightOverflows(t *testing.T) {
	row := func(value string) *pb.Row {
		return parse[pb.Row](t, `{"sparse":{"indices":[7,90000],"values":[1,`+value+`]},"y":1}`)
	}
	c, setup := start(t), parse[pb.LearnSetup](t, `{"positive":"1","settings":{"rate":1e10,"average":true}}`)
	first := parse[pb.Row](t, `{"sparse":{"indices":[7],"values":[1]},"y":0}`)
	want, err := c.Learn(t.Context(), setup, fed(first))
	require.NoError(t, err)
	got, err := c.Learn(t.Context(), setup, fed(first, row("1e300")))
	requireRefusal(t, err, codes.OutOfRange, "row 1")
	requireSame(t, want.GetModel(), got.GetModel())
}

func TestProofsUseTheFeaturesThatOccur(t *testing.T) {
	c := start(t)
	const xor = `{"sparse":{},"y":0},{"sparse":{"indices":[3],"values":[1]},"y":1},{"sparse":{"indices":[9000000],"values":[1]},"y":1}`
	data := parse[pb.Dataset](t, `{"rows":[`+xor+`]}`)
	answer, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_SEPARABLE","indices":[3,9000000]}`, answer)
	requireSame(t, &pb.Sparse{Indices: answer.GetIndices(), Values: answer.GetWeights()}, answer.GetModel().GetSparse())

	data.Rows = append(data.Rows, parse[pb.Row](t, `{"sparse":{"indices":[3,9000000],"values":[1,1]},"y":0}`))
	answer, err = c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
	require.NoError(t, err)
	assert.Equal(t, []float64{0.5, 0.5}, answer.GetWitness().GetPoint())
	refined, err := c.Pocket(t.Context(), &pb.PocketRequest{Dataset: data, Settings: &pb.Settings{Refine: true, MaxUpdates: new(int64(1))}})
	require.NoError(t, err)
	requireFields(t, `{"errors":1,"optimal":true}`, refined)

	for j := range int32(70_000) {
		data.Rows[0].Sparse.Indices, data.Rows[0].Sparse.Values = append(data.Rows[0].Sparse.Indices, j), append(data.Rows[0].Sparse.Values, 1)
	}
	data.Rows = append(data.Rows, &pb.Row{Sparse: data.Rows[3].GetSparse(), Class: &pb.Row_Y{Y: 1}})
	_, err = c.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
	requireRefusal(t, err, codes.ResourceExhausted, "not separated the rows, and a proof works on dense rows of the 70001 features that occur")
}

func TestRowsBeyondTheSolverAreSeparatedByThePerceptron(t *testing.T) {
	c := start(t)
	// Each row has features of its own, so a step on it leaves it a lead of their number. That is least for the first.
	disjoint := func(rows int) *pb.SeparateRequest {
		starts, y := []int64{0}, []int(nil)
		for i := range rows {
			starts, y = append(starts, starts[i]+int64(100+min(i, 1))), append(y, i%2)
		}
		values := int(starts[rows])
		data, err := client.FromCSR(starts, linear.InOrder(values), slices.Repeat([]float64{1}, values), 0, y)
		require.NoError(t, err)
		return &pb.SeparateRequest{Dataset: data, NoBias: true}
	}
	request := disjoint(700)
	answer, err := c.Separate(t.Context(), request)
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_SEPARABLE","exact":true,"widest":false}`, answer)
	assert.InEpsilon(t, 100/math.Sqrt(101*700-1), answer.GetMargin(), 1e-15)
	predictions, err := c.Predict(t.Context(), answer.GetModel(), request.GetDataset())
	require.NoError(t, err)
	require.Len(t, predictions, 700)
	for i, p := range predictions {
		require.Equal(t, strconv.Itoa(i%2), p.GetLabel())
	}

	request.TimeLimit = durationpb.New(time.Hour)
	again, err := c.Separate(t.Context(), request)
	require.NoError(t, err, "the solver has no room, which leaves the answer")
	requireSame(t, answer, again)

	_, err = c.Separate(t.Context(), disjoint(2500))
	requireRefusal(t, err, codes.ResourceExhausted, "the rows are separable, which has been checked, but the weights of 252499 features")
}

func TestBadSparseRowsAreRefused(t *testing.T) {
	c := start(t)
	for row, message := range map[string]string{
		`"sparse":{"indices":[4,2,4],"values":[1,0,1]}}]`:      "row 1: the index 4 is repeated",
		`"sparse":{"indices":[-1],"values":[1]}}]`:             "row 1: the index -1 is not from 0",
		`"sparse":{"indices":[2000000000],"values":[1]}}]`:     "row 1: the index 2000000000 is not from 0 to 67108863",
		`"sparse":{"indices":[5],"values":[1]}}],"features":5`: "row 1: the index 5 is not from 0 to 4",
		`"sparse":{"indices":[5]}}]`:                           "row 1: 1 indices for 0 values",
		`"sparse":{"indices":[8,5],"values":["NaN",1]}}]`:      "row 1: x[8] is NaN",
		`"x":[1]}]`:             "row 1: the rows must be all sparse or all dense",
		`"x":[1],"sparse":{}}]`: "row 1: x and sparse are set",
	} {
		_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"rows":[{"y":0,"sparse":{}},{"y":1,`+row+`}}`))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
	for _, starts := range [][]int64{{0, 2, 1}, {0, 1, 1}, {0, 1, 3}, {5, 4, 7}} {
		data, err := client.FromCSR([]int64{0, 1, 2}, []int32{0, 1}, []float64{1, 1}, 2, []int{0, 1})
		require.NoError(t, err)
		data.Packed.Starts, err = binary.Append(nil, binary.LittleEndian, starts)
		require.NoError(t, err)
		_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: data})
		requireRefusal(t, err, codes.InvalidArgument, "dataset.packed.starts")
	}
}

func TestLearnInBulkEqualsTrainAsTheIndicesGrow(t *testing.T) {
	c, rng := start(t), rand.New(rand.NewPCG(3, 4))
	data := &pb.Dataset{Features: 1 << 26}
	for _, span := range []int{20_000, 100_000, 1 << 26, 1000} {
		for range 400 {
			row := &pb.Row{Sparse: &pb.Sparse{}, Class: &pb.Row_Y{Y: float64(rng.IntN(2))}}
			for j := range 100 {
				row.Sparse.Indices = append(row.Sparse.Indices, int32(j*(span/100)+rng.IntN(span/100)))
				row.Sparse.Values = append(row.Sparse.Values, rng.NormFloat64())
			}
			data.Rows = append(data.Rows, row)
		}
		want, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(1)), Average: true}})
		require.NoError(t, err)
		setup := &pb.LearnSetup{Classes: []string{"0", "1"}, Settings: &pb.Settings{Average: true}}
		got, err := c.Learn(t.Context(), setup, fed(data.GetRows()...))
		require.NoError(t, err)
		require.True(t, proto.Equal(want.GetModel(), got.GetModel()), "indices below %d", span)
	}
}

func TestAnAbsentRowBringsNoFeatures(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r, stride := drawSparseRun(t), pick(t, "stride", 1, spread)
		r.s.Standardize, r.s.ClassWeight = rapid.Bool().Draw(t, "standardize"), nil
		data := r.sparse(stride)
		want := resultOf(r.mustRun(t, c, &pb.TrainRequest{Dataset: data})).GetModel()
		extra := parse[pb.Row](t, `{"sparse":{"indices":[2,900000],"values":[1,1]},"label":"other","weight":0}`)
		if rapid.Bool().Draw(t, "by class") {
			extra.Weight, r.s.ClassWeight = nil, byLabel("other", 0)
		}
		data.Rows = slices.Insert(data.Rows, 1, extra)
		got := resultOf(r.mustRun(t, c, &pb.TrainRequest{Dataset: data})).GetModel()
		got.Training.Settings.ClassWeight = nil
		requireSame(t, want, got)
	})
}
