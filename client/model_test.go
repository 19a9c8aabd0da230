package client_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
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
		strings.Replace(good, `"version": 1`, `"version": 5, "new": 1`, 1): "format version 5, and this program reads up to 4",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := client.LoadModel(path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, message)
	}
}

func TestALargeModelIsSavedOnOneLineWithoutZeros(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, client.SaveModel(path, &pb.Model{
		Version: 3, Classes: []string{"no", `"values":[`}, Degree: 1, Bias: new(-1.0), Features: 70_000,
		Sparse: &pb.Sparse{Indices: []int32{0, 5, 9, 69_999}, Values: []float64{2, 0, math.Copysign(0, -1), 1e-7}},
	}))
	want := `{"version":3,"classes":["no","\"values\":["],"degree":1,"bias":-1,` +
		`"sparse":{"indices":[0,9,69999],"values":[2,-0,1e-07]},"features":70000}` + "\n"
	require.Equal(t, want, contents(t, path))

	// Any JSON form of the message will do.
	spaced := strings.NewReplacer("[0,9,", "[ 0.0 ,\n\"9\",", `"indices":`, `"\u0069ndices" : `).Replace(want)
	require.NoError(t, os.WriteFile(path, []byte(spaced), 0o600))
	model, err := client.LoadModel(path)
	require.NoError(t, err)
	require.NoError(t, client.SaveModel(path, model))
	assert.Equal(t, want, contents(t, path))

	for text, message := range map[string]string{
		strings.Replace(want, "0,9", "0,9.5", 1): "9.5 is not a whole number",
		strings.Replace(want, "2,-0", "2,,", 1):  `"" is not a number`,
		strings.Split(want, "69999")[0]:          "damaged",
		`{"id":"x"}`:                             "only the id of an upload",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := client.LoadModel(path)
		require.ErrorContains(t, err, message)
	}
	require.ErrorContains(t, client.SaveModel(path, &pb.Model{Id: "x"}), "only the id of an upload")
}

func TestALargeModelLoadsBackBitForBit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	weight := rapid.Float64().Filter(func(w float64) bool { return math.Float64bits(w) != 0 })
	sparse := rapid.Custom(func(t *rapid.T) *pb.Sparse {
		values := rapid.SliceOfN(weight, 0, 5).Draw(t, "values")
		return &pb.Sparse{Indices: rapid.SliceOfN(rapid.Int32(), len(values), len(values)).Draw(t, "indices"), Values: values}
	})
	rapid.Check(t, func(t *rapid.T) {
		scaling := sparse.Draw(t, "scaling")
		model := &pb.Model{
			Version: 3, Features: 1 << 20, Classes: rapid.SliceOfN(rapid.String(), 3, 3).Draw(t, "classes"),
			Centre: scaling.Values, Sparse: sparse.Draw(t, "weights"),
			ClassWeights: []*pb.ClassWeights{{Label: "a", Sparse: sparse.Draw(t, "a")}, {Sparse: sparse.Draw(t, "b")}},
			Training: &pb.Training{
				Settings: &pb.Settings{Rate: new(0.5)}, RowsDigest: new(uint64(1 << 63)),
				Running: []*pb.Hyperplane{{Sparse: sparse.Draw(t, "running")}},
				Sums:    []*pb.WeightSum{{Sum: &pb.Hyperplane{Sparse: sparse.Draw(t, "sum")}, Visits: 3}},
				Scaling: &pb.Scaling{Indices: scaling.Indices, Exponent: scaling.Indices, Centre: scaling.Values, Spread: scaling.Values},
			},
		}
		require.NoError(t, client.SaveModel(path, model))
		loaded, err := client.LoadModel(path)
		require.NoError(t, err)
		want, _ := proto.Marshal(model)
		got, _ := proto.Marshal(loaded)
		require.Equal(t, want, got)

		loaded.Reset()
		text, _ := os.ReadFile(path)
		require.NoError(t, protojson.Unmarshal(text, loaded), "it is the message's JSON form")
		require.True(t, proto.Equal(model, loaded))
	})
}
