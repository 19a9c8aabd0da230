package client_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// The fixtures are files as users have saved them, and must never change.
func TestVersion1FilesOpenWhole(t *testing.T) {
	c, _ := startWatchingUploads(t)
	for _, tc := range []struct {
		file  string
		x     [][]float64
		label []string
	}{
		{"testdata/model-v1.json", [][]float64{{1, 1}, {1, 4}}, []string{"not Adelie", "Adelie"}},
		{"testdata/model-v1-classes.json", [][]float64{{9}, {3}, {1}}, []string{"long", "medium", "short"}},
	} {
		model, err := client.LoadModel(tc.file)
		require.NoError(t, err)
		data, err := client.FromRows[int](tc.x, nil)
		require.NoError(t, err)
		predictions, err := c.Predict(t.Context(), model, data)
		require.NoError(t, err)
		for i, label := range tc.label {
			assert.Equal(t, label, predictions[i].GetLabel())
		}
		path := filepath.Join(t.TempDir(), "model.json")
		require.NoError(t, client.SaveModel(path, model))
		assert.JSONEq(t, contents(t, tc.file), contents(t, path))
	}
}

func contents(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestAModelLoadsBackBitForBit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	rapid.Check(t, func(t *rapid.T) {
		model := &pb.Model{
			Version: 1, FeatureNames: rapid.SliceOfN(rapid.String(), 1, 3).Draw(t, "names"), Classes: []string{"a", "b"},
			Weights: rapid.SliceOf(rapid.Float64()).Draw(t, "weights"), Bias: new(math.Copysign(0, -1)),
		}
		require.NoError(t, client.SaveModel(path, model))
		loaded, err := client.LoadModel(path)
		require.NoError(t, err)
		want, _ := proto.Marshal(model)
		got, _ := proto.Marshal(loaded)
		require.Equal(t, want, got)
	})
}

func TestDamagedAndNewerFilesAreRefused(t *testing.T) {
	good, path := contents(t, "testdata/model-v1.json"), filepath.Join(t.TempDir(), "model.json")
	for text, message := range map[string]string{
		"":                 "damaged",
		"{}":               "are missing",
		good[:len(good)/2]: "damaged",
		strings.Replace(good, `"degree"`, `"degre"`, 1):                    "degre",
		strings.Replace(good, `"version": 1`, `"version": 4, "new": 1`, 1): "format version 4, and this program reads up to 3",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := client.LoadModel(path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, message)
	}
}
