package client_test

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// csr is sparse rows with their labels.
type csr struct {
	starts   []int64
	indices  []int32
	values   []float64
	features int
	y        []int
}

// randomCSR returns rows of up to most unsorted values each, some of them empty, with random labels.
func randomCSR(rows, features, most, classes int) csr {
	rng := rand.New(rand.NewPCG(3, 4))
	x := csr{starts: []int64{0}, features: features}
	for i := range rows {
		listed := map[int32]bool{}
		for range rng.IntN(most + 1) {
			if j := rng.Int32N(int32(features)); !listed[j] {
				listed[j], x.indices, x.values = true, append(x.indices, j), append(x.values, rng.Float64()-0.3)
			}
		}
		x.starts, x.y = append(x.starts, int64(len(x.values))), append(x.y, (i+rng.IntN(2))%classes)
	}
	return x
}

func (x csr) packed(t *testing.T) *pb.Dataset {
	data, err := client.FromCSR(x.starts, x.indices, x.values, x.features, x.y)
	require.NoError(t, err)
	return data
}

func (x csr) slice(first, end int) csr {
	from, to := x.starts[first], x.starts[end]
	return csr{x.starts[first : end+1], x.indices[from:to], x.values[from:to], x.features, x.y[first:end]}
}

func (x csr) row(i int) *pb.Sparse {
	one := x.slice(i, i+1)
	return &pb.Sparse{Indices: one.indices, Values: one.values}
}

func (x csr) readable() *pb.Dataset {
	data := &pb.Dataset{Features: int32(x.features)}
	for i, y := range x.y {
		data.Rows = append(data.Rows, &pb.Row{Sparse: x.row(i), Class: &pb.Row_Y{Y: float64(y)}})
	}
	return data
}

// score sums in the order of the features, as the definition does.
func (x csr) score(i int, weights []float64, bias float64) (s float64) {
	row := x.row(i)
	for _, j := range slices.Sorted(slices.Values(row.Indices)) {
		s += float64(weights[j] * row.Values[slices.Index(row.Indices, j)])
	}
	return s + bias
}

// plainEpoch returns the weights after one epoch over two classes, in which row i counts rowWeights[i].
func (x csr) plainEpoch(rowWeights []float64) (weights []float64, bias float64) {
	weights = make([]float64, x.features)
	for i, class := range x.y {
		if y := float64(2*class - 1); y*x.score(i, weights, bias) <= 0 {
			row, step := x.row(i), y*rowWeights[i]
			for n, j := range row.Indices {
				weights[j] += float64(step * row.Values[n])
			}
			bias += step
		}
	}
	return weights, bias
}

func epochs(n int64) *pb.Settings { return &pb.Settings{MaxEpochs: &n} }

func denseWeights(t *testing.T, model *pb.Model) ([][]float64, []float64) {
	weights, biases, err := client.DenseWeights(model)
	require.NoError(t, err)
	return weights, biases
}

func partsOf(data ...*pb.Dataset) <-chan *pb.Dataset {
	parts := make(chan *pb.Dataset, len(data))
	for _, part := range data {
		parts <- part
	}
	close(parts)
	return parts
}

func lastResult(events iter.Seq2[*pb.Event, error]) (result *pb.Result, _ error) {
	for event, err := range events {
		if err != nil {
			return result, err
		}
		result = event.GetResult()
	}
	return result, nil
}

func TestSparseRowsInManyPartsGiveThePlainLoopsBits(t *testing.T) {
	x := randomCSR(12_000, 1<<17, 80, 2) // 5.8 MB
	rowWeights, packed, readable := make([]float64, len(x.y)), x.packed(t), x.readable()
	for i := range rowWeights {
		rowWeights[i] = float64(i%4) / 2
		readable.Rows[i].Weight = &rowWeights[i]
	}
	client.SetWeights(packed, rowWeights)
	want, bias := x.plainEpoch(rowWeights)
	check := func(result *pb.Result, err error) {
		require.NoError(t, err)
		weights, biases := denseWeights(t, result.GetModel())
		require.True(t, slices.Equal(want, weights[0][:x.features]))
		assert.Equal(t, []float64{bias}, biases)
	}
	uploadedParts := 0
	c := start(t, client.OnUpload(func(int, int) { uploadedParts++ }))
	for _, data := range []*pb.Dataset{packed, readable} {
		uploadedParts = 0
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: epochs(1)})
		check(result, err)
		assert.Greater(t, uploadedParts, 10)

		setup := &pb.LearnSetup{Classes: []string{"0", "1"}, Stream: &pb.StreamOptions{Every: new(int64(0))}}
		check(lastResult(c.LearnParts(t.Context(), setup, partsOf(data))))

		predictions, err := c.Predict(t.Context(), result.GetModel(), data)
		require.NoError(t, err)
		require.Len(t, predictions, len(x.y))
		for i, p := range predictions {
			require.Equal(t, x.score(i, want, bias), p.GetScore(), "row %d", i)
		}
	}
}

func TestABadSparseRowKeepsItsNumber(t *testing.T) {
	const bad = 9000
	c := startWithoutRetries(t)
	good, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: randomCSR(10, 1<<17, 80, 2).packed(t)})
	require.NoError(t, err)
	for name, spoil := range map[string]func(csr){
		"a negative index":        func(x csr) { x.row(bad).Indices[0] = -1 },
		"a repeated index":        func(x csr) { x.row(bad).Indices[0] = x.row(bad).Indices[1] },
		"too large an index":      func(x csr) { x.row(bad).Indices[0] = 1 << 17 },
		"an end before its start": func(x csr) { x.starts[bad+1] = 7 },
		"an end past the values":  func(x csr) { x.starts[bad+1] = 1 << 62 },
	} {
		x := randomCSR(12_000, 1<<17, 80, 2)
		spoil(x)
		_, trainErr := c.Train(t.Context(), &pb.TrainRequest{Dataset: x.packed(t)})
		_, predictErr := c.Predict(t.Context(), good.GetModel(), x.packed(t))
		for _, err := range []error{trainErr, predictErr} {
			assert.Equal(t, codes.InvalidArgument, status.Code(err), name)
			assert.ErrorContains(t, err, "row "+strconv.Itoa(bad), name)
		}
	}
}

func TestARowPastOneMessageIsRefusedByItsNumber(t *testing.T) {
	const values = 400_000
	x := csr{[]int64{0, 1, 1 + values}, make([]int32, 1+values), slices.Repeat([]float64{1}, 1+values), 1 << 20, []int{0, 1}}
	for j := range x.indices {
		x.indices[j] = int32(j)
	}
	c := startWithoutRetries(t)
	_, trainErr := c.Train(t.Context(), &pb.TrainRequest{Dataset: x.packed(t)})
	result, learnErr := lastResult(c.LearnParts(t.Context(), &pb.LearnSetup{Positive: "1"}, partsOf(x.readable())))
	assert.EqualValues(t, 1, result.GetTally().GetRows(), "the rows before it are learned")
	predictions, predictErr := c.Predict(t.Context(), result.GetModel(), x.packed(t))
	assert.Len(t, predictions, 1)
	for _, err := range []error{trainErr, learnErr, predictErr} {
		assert.ErrorContains(t, err, "row 1: it takes")
		assert.ErrorContains(t, err, "must fit a message of 4 MiB")
	}
}

func TestSlicesOfOneMatrixLearnLikeTheWhole(t *testing.T) {
	x, c := randomCSR(300, 50, 8, 2), start(t)
	parts := partsOf(x.slice(0, 100).packed(t), x.slice(100, 300).packed(t))
	result, err := lastResult(c.LearnParts(t.Context(), &pb.LearnSetup{Classes: []string{"0", "1"}}, parts))
	require.NoError(t, err)
	want, _ := x.plainEpoch(slices.Repeat([]float64{1}, 300))
	assert.Equal(t, want, result.GetWeights())
}

func TestCSRArraysThatDoNotFitTogetherAreRefused(t *testing.T) {
	refused := func(starts []int64, indices []int32, features int, y []int) string {
		_, err := client.FromCSR(starts, indices, []float64{1, 2}, features, y)
		require.Equal(t, codes.InvalidArgument, status.Code(err))
		return status.Convert(err).Message()
	}
	assert.Contains(t, refused(nil, []int32{0, 1}, 0, nil), "starts: it is empty")
	assert.Equal(t, "indices: 1 indices for 2 values", refused([]int64{0, 2}, []int32{0}, 0, nil))
	assert.Equal(t, "starts: the rows span 3 values, but there are 2", refused([]int64{4, 7}, []int32{0, 1}, 0, nil))
	assert.Equal(t, "features: -1 is not a number of features", refused([]int64{0, 2}, []int32{0, 1}, -1, nil))
	assert.Equal(t, "y: 2 labels for 1 rows", refused([]int64{0, 2}, []int32{0, 1}, 0, []int{0, 1}))
}
