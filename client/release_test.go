package client_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// answers is a line of answers.jsonl: what a release made of a model file that it had saved.
type answers struct {
	Model       string
	Rows        [][]float64
	Predictions []prediction
	// NextWeights is each class's weights and then its bias, after three more epochs on Rows with NextLabels.
	NextLabels  []string  `json:"next_labels"`
	NextWeights []float64 `json:"next_weights"`
}

type prediction struct {
	Label           string
	Score, Distance float64
}

// bits spells each number exactly, and tells 0 from -0.
func bits(v any) string { return fmt.Sprintf("%#v", v) }

// The files under testdata/release-* were written by those releases' binaries, and must never change.
func TestReleasedModelsGiveTheReleasedBits(t *testing.T) {
	c, _ := startWatchingUploads(t)
	folders, err := filepath.Glob("testdata/release-*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		models, err := filepath.Glob(filepath.Join(folder, "*.json"))
		require.NoError(t, err)
		var checked []string
		for line := range strings.Lines(contents(t, filepath.Join(folder, "answers.jsonl"))) {
			var want answers
			require.NoError(t, json.Unmarshal([]byte(line), &want))
			path := filepath.Join(folder, want.Model)
			checked = append(checked, path)
			t.Run(path, func(t *testing.T) {
				model, err := client.LoadModel(path)
				require.NoError(t, err)
				data, err := client.FromRows(want.Rows, want.NextLabels)
				require.NoError(t, err)
				assert.Equal(t, bits(want.Predictions), bits(predictionsOf(t, c, model, data)))
				assert.Equal(t, bits(want.NextWeights), bits(weightsAfterGoingOn(t, c, model, data)))

				saved := filepath.Join(t.TempDir(), "model.json")
				require.NoError(t, client.SaveModel(saved, model))
				assert.JSONEq(t, contents(t, path), contents(t, saved))
			})
		}
		assert.ElementsMatch(t, models, checked)
	}
}

func predictionsOf(t *testing.T, c *client.Client, model *pb.Model, data *pb.Dataset) (all []prediction) {
	predictions, err := c.Predict(t.Context(), model, data)
	require.NoError(t, err)
	for _, p := range predictions {
		all = append(all, prediction{p.GetLabel(), p.GetScore(), p.GetDistance()})
	}
	return all
}

func weightsAfterGoingOn(t *testing.T, c *client.Client, model *pb.Model, data *pb.Dataset) (all []float64) {
	request := &pb.TrainRequest{Dataset: data, Model: model, Settings: &pb.Settings{MaxEpochs: new(int64(3))}}
	result, err := c.Train(t.Context(), request)
	require.NoError(t, err)
	next := result.GetModel()
	assert.Equal(t, model.GetClasses(), next.GetClasses())
	if len(next.GetClassWeights()) == 0 {
		return append(next.GetWeights(), next.GetBias())
	}
	for _, class := range next.GetClassWeights() {
		all = append(append(all, class.GetWeights()...), class.GetBias())
	}
	return all
}
