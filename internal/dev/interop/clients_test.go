//go:build interop

package interop_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const root = "../../../"

func startDaemon(t *testing.T) *harness.Daemon {
	d, err := harness.Start(t.Context(), root+"bin/perceptrond")
	require.NoError(t, err)
	t.Cleanup(d.Kill)
	return d
}

func output(t *testing.T, stdin io.Reader, program string, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = stdin, os.Stderr
	out, err := cmd.Output()
	require.NoError(t, err)
	return out
}

func decodeAll[T any](t *testing.T, text []byte) (values []T) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var v T
		require.NoError(t, decoder.Decode(&v))
		values = append(values, v)
	}
	return values
}

type weights struct {
	Weights []float64
	Bias    float64
}

const epochs = 10

// plainLoop returns the weights after each update, and then the last again, as the result.
func plainLoop(d harness.Data) (all []weights) {
	w := weights{Weights: make([]float64, d.Features)}
	for visit := range epochs * len(d.Y) {
		x, y, s := d.X[visit%len(d.Y)*d.Features:][:d.Features], d.Y[visit%len(d.Y)], 0.0
		for j := range x {
			s += float64(w.Weights[j] * x[j])
		}
		if y*(s+w.Bias) <= 0 {
			w = weights{slices.Clone(w.Weights), w.Bias + y}
			floats.AddScaled(w.Weights, y, x)
			all = append(all, w)
		}
	}
	return append(all, w)
}

func grpcurl(t *testing.T, address, method, request string) []byte {
	return output(t, strings.NewReader(request), root+".cache/grpcurl", "-plaintext", "-d", "@", address, "perceptron.v1.PerceptronService/"+method)
}

func trainWithGrpcurl(t *testing.T, address string, d harness.Data) (all []weights) {
	var parts strings.Builder
	for first := 0; first < len(d.Y); first += 1000 {
		end := min(first+1000, len(d.Y))
		part := harness.Data{Features: d.Features, X: d.X[first*d.Features : end*d.Features], Y: d.Y[first:end]}
		parts.WriteString(protojson.Format(&pb.UploadDatasetRequest{Part: part.Dataset()}))
	}
	id := decodeAll[struct{ ID string }](t, grpcurl(t, address, "UploadDataset", parts.String()))[0].ID
	type response struct {
		Events []struct{ Update, Result *weights }
	}
	request := fmt.Sprintf(`{"dataset":{"id":%q},"settings":{"max_epochs":%d}}`, id, epochs)
	for _, r := range decodeAll[response](t, grpcurl(t, address, "Train", request)) {
		for _, event := range r.Events {
			if w := cmp.Or(event.Update, event.Result); w != nil {
				all = append(all, *w)
			}
		}
	}
	return all
}

// checkClients holds every weight that grpcurl and the Go library receive equal to the plain loop's.
func checkClients(t *testing.T, address string, d harness.Data) {
	c, err := client.New(address)
	require.NoError(t, err)
	defer c.Close()
	var inGo []weights
	for event, err := range c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: d.Dataset(), Settings: &pb.Settings{MaxEpochs: new(int64(epochs))}}) {
		require.NoError(t, err)
		if u := event.GetUpdate(); u != nil {
			inGo = append(inGo, weights{u.GetWeights(), u.GetBias()})
		} else if r := event.GetResult(); r != nil {
			inGo = append(inGo, weights{r.GetWeights(), r.GetBias()})
		}
	}
	want := plainLoop(d)
	for name, got := range map[string][]weights{"Go": inGo, "grpcurl": trainWithGrpcurl(t, address, d)} {
		require.Len(t, got, len(want), name)
		for i := range want {
			require.Equal(t, want[i], got[i], "%s, update %d", name, i+1)
		}
	}
}

func TestClientsOnAND(t *testing.T) {
	and := harness.Data{Features: 2, X: []float64{0, 0, 0, 1, 1, 0, 1, 1}, Y: []float64{-1, -1, -1, 1}}
	require.Equal(t, weights{[]float64{3, 2}, -4}, plainLoop(and)[18])
	checkClients(t, startDaemon(t).Address, and)
}

func TestClientsOnMoreThanOneMessage(t *testing.T) {
	checkClients(t, startDaemon(t).Address, harness.NewData(6000, 100, 0))
}

// TestGrpcurlRecipes runs each block of commands in the page on other languages.
func TestGrpcurlRecipes(t *testing.T) {
	page, err := os.ReadFile(root + "docs/clients.md")
	require.NoError(t, err)
	folder, err := filepath.Abs(root)
	require.NoError(t, err)
	t.Setenv("PATH", folder+"/bin:"+folder+"/.cache:"+os.Getenv("PATH"))
	t.Chdir(t.TempDir())
	recipes := regexp.MustCompile("(?s)```sh\n((?:grpcurl|perceptron|id=).*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, recipes)
	d, err := harness.Start(t.Context(), "perceptrond")
	require.NoError(t, err)
	defer d.Kill()
	for _, recipe := range recipes {
		assert.NotEmpty(t, output(t, nil, "bash", "-eo", "pipefail", "-c", strings.ReplaceAll(string(recipe[1]), "localhost:50051", d.Address)))
	}
}
