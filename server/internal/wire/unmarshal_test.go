package wire_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// Messages that follow one another merge, so the same field may come short, long and more than once.
func TestUnmarshalAgreesWithProtobuf(t *testing.T) {
	field := rapid.Custom(func(t *rapid.T) []byte {
		return bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 1, 3).Draw(t, "bytes"), rapid.SampledFrom([]int{0, 1, 2000, 5000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		var encoded []byte
		for range rapid.IntRange(1, 3).Draw(t, "messages") {
			packed := &pb.Packed{
				Features: rapid.Int32().Draw(t, "features"), X: field.Draw(t, "x"), Y: field.Draw(t, "y"), Indices: field.Draw(t, "indices"),
				Labels: []string{string(bytes.Repeat([]byte("a"), len(field.Draw(t, "label"))))},
			}
			part := &pb.Dataset{Packed: packed, Rows: []*pb.Row{{X: make([]float64, len(field.Draw(t, "row")))}}}
			encoded, _ = proto.MarshalOptions{}.MarshalAppend(encoded, &pb.LearnRequest{Part: part, Checkpoint: rapid.Bool().Draw(t, "checkpoint")})
		}
		switch at := rapid.IntRange(0, len(encoded)-1).Draw(t, "at"); rapid.IntRange(0, 3).Draw(t, "harm") {
		case 1:
			encoded = encoded[:at]
		case 2:
			encoded[at%16%len(encoded)] = rapid.Byte().Draw(t, "byte")
		}
		want, got := &pb.LearnRequest{}, &pb.LearnRequest{Setup: &pb.LearnSetup{}}
		wantErr := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(encoded, want)
		shares, err := wire.Unmarshal(encoded, got)
		if require.Equal(t, wantErr == nil, err == nil); err != nil {
			return
		}
		require.True(t, proto.Equal(want, got))
		for i := range encoded {
			encoded[i]++
		}
		require.True(t, shares || proto.Equal(want, got))
		// Nothing but packed rows may share.
		for _, request := range []*pb.LearnRequest{want, got} {
			if p := request.GetPart().GetPacked(); p != nil {
				p.X, p.Y, p.Indices, p.Groups, p.Weights, p.Starts = nil, nil, nil, nil, nil, nil
			}
		}
		require.True(t, proto.Equal(want, got))
	})
}

func TestLongPackedRowsAreNotCopied(t *testing.T) {
	x := bytes.Repeat([]byte{7}, 1<<16)
	encoded, err := proto.Marshal(&pb.TrainRequest{Dataset: &pb.Dataset{Packed: &pb.Packed{X: x}}})
	require.NoError(t, err)
	var request pb.TrainRequest
	shares, err := wire.Unmarshal(encoded, &request)
	require.NoError(t, err)
	require.True(t, shares)
	require.Same(t, &encoded[slices.Index(encoded, 7)], &request.GetDataset().GetPacked().GetX()[0])
}
