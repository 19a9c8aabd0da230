package server_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func classSizes(e *pb.Evaluation) (sizes []int64) {
	for _, class := range e.GetByClass() {
		sizes = append(sizes, class.GetRows())
	}
	return sizes
}

func TestLabelCaseHoldsInTheTestRowsAndInTheModel(t *testing.T) {
	c, x := start(t), [][]float64{{1}, {2}, {3}}
	for labelCase, want := range map[pb.LabelCase][]int64{
		pb.LabelCase_LABEL_CASE_UNSPECIFIED: {1, 2},
		pb.LabelCase_LABEL_CASE_FOLD:        {1, 2},
		pb.LabelCase_LABEL_CASE_KEEP:        {3, 0},
	} {
		data, later := rows(t, x, []string{"a", "b", "c"}), rows(t, x, []string{"A", "a.", "b"})
		data.Positive, data.LabelCase = "a", labelCase
		result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Holdout: &pb.Holdout{Test: later}})
		require.NoError(t, err)
		assert.Equal(t, want, classSizes(result.GetHeldOut()), labelCase)

		model := result.GetModel()
		result, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: later, Model: model})
		require.NoError(t, err)
		assert.Equal(t, want, classSizes(result.GetTraining()), labelCase)

		later.LabelCase = pb.LabelCase_LABEL_CASE_FOLD
		result, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: later, Model: model})
		require.NoError(t, err)
		assert.Equal(t, []int64{1, 2}, classSizes(result.GetTraining()), labelCase)
	}
}

func TestLearnHonoursLabelCase(t *testing.T) {
	c := start(t)
	for labelCase, sign := range map[pb.LabelCase]float64{pb.LabelCase_LABEL_CASE_FOLD: 1, pb.LabelCase_LABEL_CASE_KEEP: -1} {
		row := &pb.Row{X: []float64{2}, Class: &pb.Row_Label{Label: "A"}}
		result, err := c.Learn(t.Context(), &pb.LearnSetup{Positive: "a", LabelCase: labelCase}, fed(row))
		require.NoError(t, err)
		assert.Equal(t, []float64{2 * sign}, result.GetWeights())
		assert.Equal(t, labelCase, result.GetModel().GetLabelCase())
	}
}

func TestFoldingMergesTheClassesOfDataThatIsUploaded(t *testing.T) {
	const copies = 20_000 // too many for one message
	data := rows(t, slices.Repeat([][]float64{{1}, {2}, {-1}}, copies), slices.Repeat([]string{"Yes", "yes.", "no"}, copies))
	data.LabelCase = pb.LabelCase_LABEL_CASE_FOLD
	result, err := start(t).Train(t.Context(), &pb.TrainRequest{Dataset: data})
	require.NoError(t, err)
	assert.Equal(t, []string{"no", "Yes"}, result.GetModel().GetClasses())
	assert.Equal(t, []int64{copies, 2 * copies}, classSizes(result.GetTraining()))
}

func TestIntLabelsKeepAllTheirDigits(t *testing.T) {
	data := rows(t, [][]float64{{1}, {2}, {3}}, []int{math.MaxInt, math.MaxInt - 1, 5})
	result, err := start(t).Train(t.Context(), &pb.TrainRequest{Dataset: data})
	require.NoError(t, err)
	assert.Equal(t, []string{"5", strconv.Itoa(math.MaxInt - 1), strconv.Itoa(math.MaxInt)}, result.GetModel().GetClasses())
}

func TestAFewRowsOfAMeasurementAreRefusedAndAFewRowsOfClassesAreNot(t *testing.T) {
	c := start(t)
	for _, tc := range []struct {
		y       []float64
		refused bool
	}{
		{[]float64{0.25, 1, 1.75}, true},
		{[]float64{1, 1, 1.2, 1.2, 1.3, 1.3, 1.5, 1.5, 1.8, 1.8, 2, 2}, true},
		{[]float64{250, 410, 180, 990, 320, 505}, true},
		{[]float64{-0.5, 0.5}, false},
		{[]float64{0, 0, 0.5, 0.5, 1, 1}, false},
		{[]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, false},
		{[]float64{200, 404, 500}, false},
	} {
		_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, slices.Repeat([][]float64{{1}}, len(tc.y)), tc.y)})
		if tc.refused {
			assert.ErrorContains(t, err, "looks like a measurement", tc.y)
		} else {
			assert.NoError(t, err, tc.y)
		}
	}
}

func TestALabelCaseThatIsUnknownOrMisplacedIsRefused(t *testing.T) {
	c := start(t)
	for request, want := range map[string]string{
		`{"dataset":{"example":"and","label_case":9}}`:                                     "dataset.label_case: 9 is not a known value",
		`{"dataset":{"example":"and"},"holdout":{"test":{"example":"or","label_case":1}}}`: "the test rows follow dataset.label_case",
	} {
		_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, request))
		assert.ErrorContains(t, err, want)
	}
	_, err := c.Learn(t.Context(), &pb.LearnSetup{Positive: "a", FeatureNames: []string{"x"}, LabelCase: 9}, fed())
	assert.ErrorContains(t, err, "setup.label_case: 9 is not a known value")
}
