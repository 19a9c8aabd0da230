package server_test

import (
	"context"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// unpacked returns a stream with an update event for each snapshot.
func unpacked(events []*pb.Event) (all []*pb.Event) {
	for _, event := range events {
		snapshots := event.GetSnapshots()
		for i := range snapshots.Len() {
			all = append(all, &pb.Event{Kind: &pb.Event_Update{Update: snapshots.Update(i, events[0].GetStarted().GetClasses())}})
		}
		if snapshots == nil {
			all = append(all, event)
		}
	}
	return all
}

func TestSnapshotsAreTheUpdatesInTheirPlaces(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		r := drawReference(t, ordinaryRows(t, 2), pick(t, "number of classes", 2, 3))
		request := &pb.TrainRequest{Dataset: rows(t, r.x, r.class), Settings: r.s, Stream: &pb.StreamOptions{Every: new(pick[int64](t, "every", 1, 3))}}
		want, err := collect(c.TrainEvents(context.Background(), request))
		require.NoError(t, err)
		request.Stream.Packed = true
		packed, err := collect(c.TrainEvents(context.Background(), request))
		require.NoError(t, err)
		require.Empty(t, only(packed, (*pb.Event).GetUpdate))
		got := unpacked(packed)
		require.Len(t, got, len(want))
		var latest client.Latest
		for i, event := range want {
			if latest.Observe(event); event.GetUpdate() != nil {
				u, m := event.GetUpdate(), latest.Model()
				event = &pb.Event{Kind: &pb.Event_Update{Update: &pb.Update{
					Update: u.Update, Epoch: u.Epoch, Row: u.Row, Weights: m.Weights, Bias: m.Bias, ClassWeights: m.ClassWeights,
				}}}
			}
			requireSame(t, event, got[i])
		}
	})
}

func TestAPackedStreamResumesAndLeavesAModel(t *testing.T) {
	c, replace := replaceable(t)
	x, y := cloud(1, 2000, 50, false)
	request := &pb.TrainRequest{Dataset: rows(t, x, y), Settings: &pb.Settings{MaxEpochs: new(int64(12))}, Stream: &pb.StreamOptions{Packed: true}}
	whole, err := collect(c.TrainEvents(t.Context(), request))
	require.NoError(t, err)
	resumed := disturbed(t, c.TrainEvents(t.Context(), request), len(whole), replace)
	requireSame(t, &pb.TrainResponse{Events: unpacked(whole)}, &pb.TrainResponse{Events: unpacked(resumed)})

	var latest client.Latest
	for _, event := range whole[:len(whole)-1] {
		latest.Observe(event)
	}
	assert.Equal(t, resultOf(whole).GetWeights(), latest.Model().GetWeights())
	assert.Equal(t, resultOf(whole).GetUpdates(), latest.Update())

	last := whole[1].GetSnapshots().Last()
	last.Records = slices.Clone(last.Records)
	last.Records[len(last.Records)-1]++
	request.Resume = &pb.Resume{LastWeights: &pb.Event{Kind: &pb.Event_Snapshots{Snapshots: last}}}
	_, err = collect(c.TrainEvents(t.Context(), request))
	requireRefusal(t, err, codes.FailedPrecondition, "another run")
}

func TestWhatSnapshotsCannotCarryIsRefused(t *testing.T) {
	c := start(t)
	for more, message := range map[string]string{
		`"stream":{"packed":true,"changes":true}`:                                    "goes with neither stream.changes nor stream.bounds",
		`"stream":{"packed":true,"bounds":true}`:                                     "goes with neither stream.changes nor stream.bounds",
		`"resume":{"last_weights":{"snapshots":{"hyperplanes":1,"features":2}}}`:     "or one snapshot",
		`"resume":{"last_weights":{"snapshots":{"hyperplanes":1,"features":-9}}}`:    "the shape that it came with",
		`"resume":{"last_weights":{"snapshots":{"hyperplanes":2e9,"features":2e9}}}`: "or one snapshot",
	} {
		_, err := collect(c.TrainEvents(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},`+more+`}`)))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}

func TestPackedPredictionsWorkedByHand(t *testing.T) {
	rpc := pb.NewPerceptronServiceClient(listen(t))
	const request = `{"dataset":{"rows":[{"x":[2]},{"x":[-1]},{"x":[0]}]},"model":{"version":1,"degree":1,"feature_names":["a"],`
	for model, want := range map[string]struct {
		classes []int32
		scores  []float64
	}{
		`"classes":["no","yes"],"weights":[3],"bias":0}`: {[]int32{1, 0, 1}, []float64{6, -3, 0}},
		`"classes":["a","b","c"],"class_weights":[{"label":"a","weights":[0],"bias":0},{"label":"b","weights":[1],"bias":0},` +
			`{"label":"c","weights":[-2],"bias":-1}]}`: {[]int32{1, 2, 0}, []float64{0, 2, -5, 0, -1, 1, 0, 0, -1}},
	} {
		r := parse[pb.PredictRequest](t, request+model+`,"packed":true,"scores":true}`)
		response, err := rpc.Predict(t.Context(), r)
		require.NoError(t, err)
		classes, _ := binary.Append(nil, binary.LittleEndian, want.classes)
		scores, _ := binary.Append(nil, binary.LittleEndian, want.scores)
		requireSame(t, &pb.PredictResponse{Packed: &pb.PackedPredictions{Labels: r.Model.Classes, Classes: classes, Scores: scores}}, response)

		r.Packed = false
		_, err = rpc.Predict(t.Context(), r)
		requireRefusal(t, err, codes.InvalidArgument, "scores: it goes with packed")
	}
}
