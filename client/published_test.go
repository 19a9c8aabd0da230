package client_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/local"
)

// publishedProblems gives the fewest errors known on each published data set.
var publishedProblems = []struct {
	file    string
	options table.Options
	fewest  int64
}{
	{file: "sonar.csv"},
	{file: "agaricus.txt.test"},
	{file: "banknote_authentication.csv", fewest: 7},
	{file: "ionosphere.csv", fewest: 6},
	{"breast-cancer-wisconsin.data", table.Options{Ignore: []string{"1"}, DropMissing: true}, 11},
	{file: "heart_scale", fewest: 24},
	{"penguins.csv", table.Options{Label: "sex", Features: []string{"3-6"}, DropMissing: true}, 25},
	{file: "haberman.csv", fewest: 66},
	{file: "pima-indians-diabetes.csv", fewest: 148},
	{file: "spambase.data", fewest: 201},
}

// published loads one of the published data files.
func published(t testing.TB, name string, options table.Options) *pb.Dataset {
	file, err := os.Open(testenv.DataFile(t, name))
	require.NoError(t, err)
	defer file.Close()
	loaded, err := table.Load(name, file, options)
	require.NoError(t, err)
	data, err := client.FromRows(loaded.Dense(), loaded.Labels())
	require.NoError(t, err)
	return data
}

func start(t *testing.T, options ...client.Option) *client.Client {
	c, err := local.New(options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c.Client
}

func TestPublishedVerdicts(t *testing.T) {
	c := start(t)
	for _, problem := range publishedProblems {
		r, err := c.Separate(t.Context(), &pb.SeparateRequest{Dataset: published(t, problem.file, problem.options)})
		require.NoError(t, err)
		assert.True(t, r.GetExact(), problem.file)
		assert.Equal(t, problem.fewest == 0, r.GetVerdict() == pb.Verdict_VERDICT_SEPARABLE, problem.file)
		if problem.file == "sonar.csv" {
			assert.InDelta(t, 14_104_539, r.GetUpdateBound(), 1)
		}
	}
}

func TestReferenceRunsOfScikitLearnAgreeBitForBit(t *testing.T) {
	c := start(t)
	lines, err := os.ReadFile(testenv.DataFile(t, "train-reference.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, lines)
	for line := range strings.Lines(string(lines)) {
		var want struct {
			File, Positive, Stop    string
			Rate, Bias              float64
			MaxEpochs               int64 `json:"max_epochs"`
			Epochs, Updates, Errors int64
			Weights                 []float64
		}
		require.NoError(t, json.Unmarshal([]byte(line), &want))
		data := published(t, want.File, table.Options{})
		data.Positive = want.Positive
		got, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{Rate: &want.Rate, MaxEpochs: &want.MaxEpochs}})
		require.NoError(t, err)
		assert.Equal(t,
			[]any{"STOP_" + strings.ToUpper(want.Stop), want.Epochs, want.Updates, want.Errors, want.Weights, want.Bias},
			[]any{got.GetStop().String(), got.GetEpochs(), got.GetUpdates(), got.GetErrors(), got.GetWeights(), got.GetBias()}, want.File)
	}
}

func TestSonarConvergesAndSoonerWhenStandardized(t *testing.T) {
	for standardize, want := range map[bool][]int64{false: {275_227, 2_729_231}, true: {2617, 37_336}} {
		settings := &pb.Settings{MaxEpochs: new(int64(300_000)), Standardize: standardize}
		result, err := start(t).Train(t.Context(), &pb.TrainRequest{Dataset: published(t, "sonar.csv", table.Options{}), Settings: settings})
		require.NoError(t, err)
		assert.Equal(t, pb.Stop_STOP_CONVERGED, result.GetStop())
		assert.Equal(t, want, []int64{result.GetEpochs(), result.GetUpdates()})
		assert.Zero(t, result.GetErrors())
	}
}

func TestRefineProvesTheFewestErrorsOnPublishedData(t *testing.T) {
	for file, fewest := range map[string]int64{"sonar.csv": 0, "banknote_authentication.csv": 7} {
		request := &pb.PocketRequest{Dataset: published(t, file, table.Options{}), Settings: &pb.Settings{Refine: true}}
		result, err := start(t).Pocket(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, []any{fewest, fewest, true}, []any{result.GetErrors(), result.GetLowerBound(), result.GetOptimal()}, file)
	}
}
