package server_test

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"hash"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var (
	recordedPath  = flag.String("recorded", "testdata/recorded.txt", "the file of recorded streams")
	recordedCases = flag.Int("recorded.cases", 400, "how many requests the file holds")
	record        = flag.Bool("record", false, "write the file again")
)

// The streams of a wide spread of seeded requests must keep every byte. The file has a digest of each, and is written
// again with -record only when the API gains a field.
func TestRecordedStreamsAreUnchanged(t *testing.T) {
	c := start(t)
	var lines []string
	for seed := range *recordedCases {
		s := &sample{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, client: c, hash: sha256.New()}
		s.run()
		lines = append(lines, fmt.Sprintf("%d %x %d events\n", seed, s.hash.Sum(nil)[:8], s.events))
	}
	if *record {
		require.NoError(t, os.WriteFile(*recordedPath, []byte(strings.Join(lines, "")), 0o600))
	}
	recorded, err := os.ReadFile(*recordedPath)
	require.NoError(t, err)
	require.Equal(t, slices.Collect(strings.Lines(string(recorded))), lines)
}

// sample is a run, a second one that goes on from its model, and the predictions of that.
type sample struct {
	*rand.Rand
	t      *testing.T
	client *client.Client
	hash   hash.Hash
	events int

	x       [][]float64
	class   []int
	classes int
}

func oneOf[T any](s *sample, values ...T) T { return values[s.IntN(len(values))] }

func (s *sample) sometimes() bool { return s.IntN(3) == 0 }

func (s *sample) run() {
	s.classes = oneOf(s, 2, 2, 2, 3, 5)
	features, scale := oneOf(s, 1, 2, 3, 4, 9, 33), oneOf(s, 10, 10, 10, 1, 1000, 1e-152)
	offset, noise := oneOf(s, 0, 0, 0, 50, 1e9), oneOf(s, 0, 2, 8)
	for i := range oneOf(s, 5, 12, 70, 300) {
		x := make([]float64, features)
		class := i % s.classes
		for j := range x {
			x[j] = float64(s.IntN(5+4*noise)+5*(class*(j+1)%s.classes)-8)/scale + offset
		}
		s.x, s.class = append(s.x, x), append(s.class, class)
	}
	model := s.call(nil)
	if model == nil {
		return
	}
	model = cmp.Or(s.call(model), model)
	predictions, err := s.client.Predict(s.t.Context(), model, rows[int](s.t, s.x, nil))
	s.note(&pb.PredictResponse{Predictions: predictions}, err)
}

func (s *sample) settings(rpc string) *pb.Settings {
	r := &pb.Settings{
		Rate: oneOf(s, nil, new(0.1), new(3.0)), Schedule: oneOf[pb.Schedule](s, 0, 0, 1, 2), Seed: new(s.Uint64N(5)),
		NoBias: s.IntN(5) == 0, Init: oneOf[pb.Init](s, 0, 0, 1, 2), Average: rpc != "pocket" && s.sometimes(),
	}
	if s.classes == 2 {
		r.Rule = oneOf[pb.Rule](s, 0, 1, 2, 3, 4)
	}
	if r.GetRule() != pb.Rule_RULE_ERROR_CORRECTION && s.sometimes() {
		r.MinScore = 0.5
	}
	if len(s.x[0]) < 5 && s.sometimes() {
		r.Degree = new(oneOf[int32](s, 2, 3))
	}
	if rpc == "learn" {
		return r
	}
	r.MaxEpochs, r.MaxUpdates = new(oneOf[int64](s, 1, 4, 20)), oneOf(s, nil, nil, new(int64(7)), new(int64(150)))
	r.Standardize = s.sometimes()
	if r.GetRule() != pb.Rule_RULE_BATCH {
		r.Order, r.Ratchet = oneOf[pb.Order](s, 0, 1, 2, 3), rpc == "pocket" && s.sometimes()
	}
	return r
}

// call returns the model of a run, or nil if it fails.
func (s *sample) call(from *pb.Model) *pb.Model {
	rpc := oneOf(s, "train", "train", "pocket", "pocket", "learn")
	settings, stream := s.settings(rpc), &pb.StreamOptions{Every: new(oneOf[int64](s, 1, 1, 0, 7))}
	if from != nil {
		settings = &pb.Settings{MaxEpochs: settings.MaxEpochs, Rate: settings.Rate, Standardize: settings.GetStandardize()}
		settings.Overrides = oneOf(s, nil, nil, []string{"average"}, []string{"standardize"})
	}
	if rpc == "learn" {
		var feed []*pb.Row
		for i, x := range s.x {
			feed = append(feed, &pb.Row{X: x, Class: &pb.Row_Y{Y: float64(s.class[i])}})
		}
		setup := &pb.LearnSetup{Settings: settings, Stream: stream, Model: from, Classes: strings.Fields("0 1 2 3 4")[:s.classes]}
		return s.follow(s.client.LearnEvents(s.t.Context(), setup, fed(feed...)))
	}
	stream.Curve, stream.FromUpdate = stream.GetEvery() > 0 && s.sometimes(), oneOf(s, nil, nil, nil, new(int64(5)))
	data, test := rows(s.t, s.x, s.class), rows(s.t, s.x[:3], s.class[:3])
	holdout := oneOf(s, nil, nil, &pb.Holdout{Test: test}, &pb.Holdout{Fraction: new(0.3)})
	if rpc == "pocket" {
		request := &pb.PocketRequest{Dataset: data, Settings: settings, Stream: stream, Model: from, Holdout: holdout}
		return s.follow(s.client.PocketEvents(s.t.Context(), request))
	}
	request := &pb.TrainRequest{Dataset: data, Settings: settings, Stream: stream, Model: from, Holdout: holdout}
	return s.follow(s.client.TrainEvents(s.t.Context(), request))
}

func (s *sample) follow(events iter.Seq2[*pb.Event, error]) (model *pb.Model) {
	for event, err := range events {
		if event.GetCheckpoint() == nil && event.GetTally() == nil { // Those depend on the clock.
			s.note(event, err)
			model = event.GetResult().GetModel()
		}
	}
	return model
}

func (s *sample) note(message proto.Message, failure error) {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	require.NoError(s.t, err)
	fmt.Fprintf(s.hash, "%v %v%s", encoded, status.Code(failure), status.Convert(failure).Message())
	s.events++
}
