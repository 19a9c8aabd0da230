package client_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

// sharedCase is one of testdata/cases.json, which says what its fields mean.
type sharedCase struct {
	Name, Call, Model         string
	X                         [][]float64
	Y, Classes                []string
	Made                      struct{ Rows, Features, Classes int }
	Epochs, Points, Dimension int64
	LoseServer                bool `json:"lose_server"`
	Want                      json.RawMessage
}

func TestTheCasesThatAllTheLibrariesShare(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.json")
	require.NoError(t, err)
	var file struct{ Cases []sharedCase }
	require.NoError(t, json.Unmarshal(text, &file))
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			c.makeRows()
			got, err := json.Marshal(c.answer(t))
			require.NoError(t, err)
			require.JSONEq(t, string(c.Want), string(got))
		})
	}
}

func (c *sharedCase) makeRows() {
	s := int64(1)
	next := func(modulus int) int64 {
		s = s * 48271 % (1<<31 - 1)
		return s % int64(modulus)
	}
	for range c.Made.Rows {
		row := make([]float64, c.Made.Features)
		for j := range row {
			row[j] = float64(next(19) - 9)
		}
		c.X, c.Y = append(c.X, row), append(c.Y, fmt.Sprint("class ", next(c.Made.Classes)))
	}
}

// restartable returns a client, and a function that stops its server and starts another at the same address.
func restartable(t *testing.T) (c *client.Client, restart func()) {
	address, stop := "127.0.0.1:0", func() {}
	restart = func() {
		stop()
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		require.NoError(t, err)
		s := server.New(server.DefaultConfig())
		go func() { _ = s.Serve(listener) }()
		address, stop = listener.Addr().String(), s.Stop
		t.Cleanup(s.Stop)
	}
	restart()
	c, err := client.New(address, client.WithDialOptions(grpc.WithStaticStreamWindowSize(1<<16)))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c, restart
}

func (c *sharedCase) answer(t *testing.T) map[string]any {
	service, restart := restartable(t)
	if c.Call == "capacity" {
		points, _, err := service.Capacity(t.Context(), &pb.CapacityRequest{Points: []int64{c.Points}, Dimensions: []int64{c.Dimension}})
		require.NoError(t, err)
		return map[string]any{"count": points[0].GetCount()}
	}
	data, err := client.FromRows(c.X, c.Y)
	require.NoError(t, err)
	predict := func(path string) (classes []string) {
		model, err := client.LoadModel(path)
		require.NoError(t, err)
		predictions, err := service.Predict(t.Context(), model, data)
		require.NoError(t, err)
		for _, p := range predictions {
			classes = append(classes, p.GetLabel())
		}
		return classes
	}
	var events iter.Seq2[*pb.Event, error]
	switch stream := (&pb.StreamOptions{Packed: true}); c.Call {
	case "predict":
		return map[string]any{"classes": predict("testdata/" + c.Model)}
	case "separate":
		response, err := service.Separate(t.Context(), &pb.SeparateRequest{Dataset: data})
		require.NoError(t, err)
		got := map[string]any{"verdict": strings.ToLower(strings.ReplaceAll(response.GetVerdict().String()[len("VERDICT_"):], "_", " "))}
		if response.Witness != nil {
			got["witness"] = response.GetWitness().GetRows()
		}
		return got
	case "learn":
		parts := make(chan *pb.Dataset, 1)
		parts <- data
		close(parts)
		events = service.LearnParts(t.Context(), &pb.LearnSetup{Classes: c.Classes, Stream: stream}, parts)
	default:
		events = service.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: &c.Epochs}, Stream: stream})
	}
	var updates, rows, errors int64
	var squares float64
	var biases []float64
	path := filepath.Join(t.TempDir(), "model.json")
	for event, err := range events {
		if err != nil {
			info := status.Convert(err).Details()[0].(*errdetails.ErrorInfo)
			return map[string]any{"reason": info.GetReason(), "field": info.GetMetadata()["field"]}
		}
		for i := range event.GetSnapshots().Len() {
			u := event.GetSnapshots().Update(i, nil)
			updates, rows, biases = updates+1, rows+u.GetRow(), nil
			planes := u.GetClassWeights()
			if planes == nil {
				planes = []*pb.ClassWeights{{Weights: u.Weights, Bias: u.Bias}}
			}
			for _, plane := range planes {
				for _, w := range append(plane.Weights, plane.GetBias()) {
					squares += w * w
				}
				biases = append(biases, plane.GetBias())
			}
			if c.LoseServer && (updates == 1 || updates == 20_000) {
				restart()
			}
		}
		if result := event.GetResult(); result != nil {
			require.NoError(t, client.SaveModel(path, result.GetModel()))
		}
	}
	for i, class := range predict(path) {
		if class != c.Y[i] {
			errors++
		}
	}
	return map[string]any{"updates": updates, "sum_of_rows": rows, "sum_of_squares": squares, "biases": biases, "errors": errors}
}
